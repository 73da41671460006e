import { send } from "../../api.ts";
import { listed, plural } from "../../format.ts";
import { Button } from "../../ui/buttons.tsx";
import { toast } from "../../ui/toast.tsx";

async function startRecounts(days: string[]): Promise<void> {
  await send("POST", "/admin/recounts", days.length === 1 ? { day: days[0] } : { days });
  toast(`Recounting ${listed(days, 3)}. Follow it under Recounts.`);
}

/** Recounting is safe to repeat, so this button does not ask first. */
export const RecountDays = ({ days }: { days: string[] }) => (
  <Button changes onClick={() => startRecounts(days)}>
    {`Recount ${days.length === 1 ? days[0] : plural(days.length, "day")}`}
  </Button>
);
