// A user's own Worker, which reaches Tallygate through a service binding.
import { Hono } from "hono";
import { rateLimit } from "tallygate/hono";
import type { TallygateService } from "tallygate/worker";

type App = { Bindings: { TALLYGATE: Service<TallygateService> } };

const app = new Hono<App>();
app.use(rateLimit<App>({ limiter: (c) => c.env.TALLYGATE, key: () => "bound", policy: "hourly" }));
app.get("/", async (c) => {
  const { recorded } = await c.env.TALLYGATE.hit({ key: "bound-page", count: 2 });
  return c.text(recorded.toFixed());
});
// @ts-expect-error A key is required, which shows that the binding's types are not `any`.
app.get("/wrong", async (c) => c.json(await c.env.TALLYGATE.limit({})));

export default app;
