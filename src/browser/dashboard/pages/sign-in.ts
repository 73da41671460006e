import { ApiError, request, session } from "../api.ts";
import type { Page } from "../navigation.ts";
import { field, form, input } from "../ui/controls.ts";
import { code, note } from "../ui/parts.ts";

const WRONG_KEY = "That key does not open the dashboard. It needs ADMIN_KEY or READ_KEY.";

async function signIn(typed: string): Promise<void> {
  const key = typed.trim();
  // A header cannot carry other characters, so no key has them.
  if (!/^[ -\xff]+$/.test(key)) throw new Error(WRONG_KEY);
  // Health answers even while storage is down, which is when an operator most needs to get in.
  await request("GET", "/admin/health", { headers: { authorization: `Bearer ${key}` } }).catch((error: unknown) => {
    throw error instanceof ApiError && error.status === 401 ? new Error(WRONG_KEY) : error;
  });
  session.set(key);
}

export function signInPage(): Page {
  const key = input("key", "", { type: "password", required: true, autofocus: true, autocomplete: "current-password" });
  return {
    title: "Sign in",
    about: "The key stays in this tab, until you close it or sign out.",
    content: [
      form("Sign in", [field("Admin key", key)], () => signIn(key.value), "stack"),
      note(
        "Running locally, it is ",
        code("ADMIN_KEY"),
        " in ",
        code(".dev.vars"),
        ". ",
        code("READ_KEY"),
        " can look, but not change anything.",
      ),
    ],
  };
}
