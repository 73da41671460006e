// Finding a caller, seeing what refuses them, and acting on it.
import { expect, test } from "vitest";
import { range } from "../support/lab.js";
import { SECRETS } from "../support/server.js";
import {
  accept,
  admin,
  audit,
  chooseFile,
  click,
  configure,
  downloaded,
  eventually,
  field,
  figuresOf,
  MARKUP,
  open,
  openDialog,
  policy,
  rowsOf,
  see,
  server,
  storedConfig,
  submit,
} from "./support.js";

async function call(times, request) {
  const statuses = [];
  for (const _ of range(times)) statuses.push((await server.api("POST", "/limit", request)).status);
  return statuses;
}

const remaining = async (key, policy) => (await server.api("POST", "/limit/peek", { key, policy })).json.remaining;

async function find(page, text) {
  await field(page, "Key, address or credential").fill(text);
  await page.keyboard.press("Enter");
}

export function callerTests() {
  test("opens a refused caller at whatever refuses them, and charts the refusals", async () => {
    await configure({ policies: { default: policy(100), search: policy(3) }, storage: { flushInterval: "1s" } });
    await server.api("POST", "/hits", { key: "home", count: 1200 });
    for (const id of range(5)) await server.api("POST", "/limit", { key: MARKUP, policy: "search", id: `${id}` });
    await eventually(async () => (await admin("GET", "/keys")).keys.map(({ denied }) => denied)).toEqual([0, 2]);

    const page = await open("keys");
    await eventually(() => rowsOf(page, "Busiest")).toEqual([
      ["home", "1,200", "0"],
      [MARKUP, "3", "3"],
    ]);
    expect(await rowsOf(page, "Most refused")).toEqual([[MARKUP, "2", "3"]]);
    await audit(page, "callers");
    await page.getByRole("link", { name: MARKUP }).last().click();
    await see(page, "Calls under search are refused: Over the limit for 10 d");
    expect(await rowsOf(page, "Budget")).toEqual([["search", "0 of 3", "in 30 d"]]);
    await see(page, "Refusals in the last 300 seconds: 2.");
    await server.api("POST", "/hits", { key: MARKUP, count: 4 });
    await see(page, "Hits in the last 300 seconds: 7.");
    await audit(page, "caller");

    await click(page, "link", "Usage by day");
    await eventually(async () => (await rowsOf(page, "Usage"))[0]?.slice(2)).toEqual(["7", "3", "2", "3 requests"]);
    await audit(page, "usage");
    expect((await downloaded(page, "Download CSV")).text).not.toContain("home");
  });

  test("resets the policy that was chosen, after saying what is lost", async () => {
    await configure({ policies: { monthly: policy(10), bursts: policy(2) } });
    await call(7, { key: "ida", policy: "monthly" });
    await call(1, { key: "ida", policy: "bursts" });
    const page = await open("key?key=ida");
    await field(page, "Policy").selectOption("bursts");
    const dialog = await openDialog(page, "Reset this policy");
    expect(await dialog.getByRole("listitem").allTextContents()).toEqual(["bursts: 1 of 2 requests used"]);
    await audit(page, "reset");
    await accept(page);
    await eventually(() => rowsOf(page, "Budget")).toEqual([["bursts", "2 of 2", "now"]]);
    expect(await remaining("ida", "monthly")).toBe(3);
  });

  test("finds an address that the gate locked out, keeps it out of URLs, and unlocks it", async () => {
    const rules = [
      { name: "login", path: "/login", policy: "sign-in" },
      { name: "api", path: "/api/*", key: ["bearer"] },
    ];
    await configure({
      policies: { "sign-in": policy(1, { penalties: ["15m"] }) },
      sites: [{ host: "shop.example", rules }],
    });
    const visit = async (uri, headers) => {
      const forwarded = {
        "x-forwarded-host": "shop.example",
        "x-forwarded-uri": uri,
        "x-forwarded-method": "GET",
        "x-forwarded-for": "203.0.113.7",
      };
      return (
        await server.call("GET", "/check", undefined, {
          headers: { "tallygate-key": SECRETS.API_KEY, ...forwarded, ...headers },
        })
      ).status;
    };
    expect([await visit("/login"), await visit("/login")]).toEqual([200, 429]);
    await visit("/api/cart", { authorization: "Bearer sk-live-1234" });

    const page = await open("keys", { secrets: ["203.0.113.7", "sk-live-1234"] });
    await find(page, "203.0.113.7");
    await see(page, "Calls under sign-in are refused: Locked out");
    expect(await page.locator("h1").textContent()).toBe("203.0.113.7");
    await audit(page, "locked out");
    await openDialog(page, "Reset this policy");
    await accept(page);
    await eventually(() => visit("/login")).toBe(200);

    await page.locator(".back a").click();
    await find(page, "sk-live-1234");
    await see(page, "Under the rule shop.example api.");
    expect(await page.content()).not.toContain("sk-live-1234");
  });

  test("says that a mistyped key was never seen, and forgives a trailing space", async () => {
    await call(1, { key: "real-key" });
    const page = await open("keys");
    await find(page, "reel-key");
    await see(page, "Never seen");
    await find(page, "real-key ");
    await page.getByRole("heading", { name: "Budget" }).waitFor();
    await page.goto(`${server.url}/dashboard#key?key=real-key%20`);
    await see(page, "It has a space at one end. Did you mean real-key?");
  });

  test("puts a caller on a plan without lifting their login limit", async () => {
    await configure({ policies: { pro: policy(5000), logins: policy(5) } });
    const page = await open("plans");
    const dialog = await openDialog(page, "Put a caller on a plan");
    await field(dialog, "Plan").selectOption("pro");
    await see(page, "That lifts a login limit too");
    expect(await dialog.getByLabel(/^logins/).isChecked()).toBe(true);
    await dialog.getByText("Their own calendar").click();
    await audit(page, "assign");
    await submit(page, { "Caller's key": "globex", "Day on which a month turns": "45" });
    await dialog.locator("[name=billingDay][aria-invalid]").waitFor();
    await accept(page, { "Day on which a month turns": "15" });
    expect([await remaining("globex", "default"), await remaining("globex", "logins")]).toEqual([5000, 5]);
    await eventually(() => rowsOf(page, "Callers on a plan")).toContainEqual([
      "globex",
      "pro",
      "months turn on day 15",
    ]);

    await chooseFile(
      await openDialog(page, "Import a file"),
      "plans.csv",
      "\uFEFFKey;Policy;Contact\r\ninitech;pro;Peter\r\n",
    );
    await accept(page);
    await see(page, "Saved the plans of 1 caller. These columns were left out: Contact.");
    await audit(page, "plans");
    await click(page, "link", "globex");
    await eventually(() => figuresOf(page)).toMatchObject({ Plan: "pro" });
    await openDialog(page, "Change plan");
    await accept(page, { Plan: "" });
    expect((await admin("GET", "/assignments?key=globex")).assignments).toEqual([]);
  });

  test("does not call a caller allowed whom a range blocked", async () => {
    await configure({ policies: { guarded: policy(5, { blocked: ["192.0.2.0/24"] }) } });
    await call(1, { key: "trudy", policy: "guarded", address: "192.0.2.9" });
    await eventually(
      async () => (await server.api("GET", "/hits?key=trudy&series=true")).json.lastRefusal,
    ).not.toBeNull();
    const page = await open("key?key=trudy");
    await see(page, /Last refused at .*, under guarded: blocked/);
    await page.getByRole("heading", { name: "Budget Last refused as blocked" }).waitFor();
  });

  test("blocks and unblocks a caller, and adds credit", async () => {
    await configure({ policies: { prepaid: { limits: [{ algorithm: "balance", name: "credit" }], timeout: "30s" } } });
    await call(1, { key: "mallory" });
    const page = await open("key?key=mallory");
    await openDialog(page, "Add credit");
    await accept(page, { Amount: "1,500" });
    expect(await remaining("mallory", "prepaid")).toBe(1500);

    const dialog = await openDialog(page, "Block");
    for (const box of await dialog.getByRole("checkbox").all()) await box.uncheck();
    await accept(page, { default: true });
    await see(page, "They are blocked under default.");
    expect(await call(1, { key: "mallory" })).toEqual([429]);
    await openDialog(page, "Unblock");
    await accept(page);
    expect((await storedConfig()).policies.default.blocked).toEqual([]);
  });
}
