// A user's own Worker, which reaches Tallygate through a service binding.
import { Hono } from "hono";
import { rateLimit } from "../../../src/middleware/hono.ts";

export default new Hono()
  .post("/rpc/:method", async (c) => {
    try {
      return c.json(await c.env.TALLYGATE[c.req.param("method")](...(await c.req.json())));
    } catch ({ code, message }) {
      return c.json({ code, message });
    }
  })
  .use(rateLimit({ limiter: (c) => c.env.TALLYGATE }))
  .all("*", (c) => fetch(new Request(c.env.ORIGIN + c.req.path, c.req.raw), { redirect: "manual" }));
