// Policies, sites, rates and settings, and what happens when they are saved.
import { expect, test } from "vitest";
import {
  accept,
  admin,
  audit,
  click,
  configure,
  eventually,
  field,
  figuresOf,
  fill,
  focused,
  MARKUP,
  open,
  openDialog,
  policy,
  rowsOf,
  save,
  see,
  storedConfig,
  submit,
} from "./support.js";

const group = (page, name) => page.getByRole("group", { name, exact: true });

export function configurationTests() {
  test("builds a policy with no JSON, and refuses a name that is taken", async () => {
    const page = await open("policies");
    await openDialog(page, "Add a policy");
    await submit(page, { Name: "default", "What it limits": "guard" });
    await see(page, "is taken by a policy of 100 per minute");
    await accept(page, { Name: MARKUP });

    await fill(group(page, "limit 1"), {
      Kind: "fixed-window",
      Allows: "50,000",
      "In every: unit": "mo",
      Counts: "tokens",
      Name: "quota",
      "Time zone": "Asia/Tokyo",
    });
    await click(page, "button", "Add limit");
    await fill(group(page, "limit 2"), { Kind: "balance", Name: "credit" });
    await click(page, "button", "Add step");
    await fill(page, { "Always refuse": " 192.0.2.0/24 \r\n\r\nabuser\n", "If the limiter does not answer": "closed" });
    await audit(page, "policy");
    await save(page);
    expect((await storedConfig()).policies[MARKUP]).toMatchObject({
      limits: [
        {
          algorithm: "fixed-window",
          limit: 50_000,
          window: "1mo",
          unit: "tokens",
          name: "quota",
          timeZone: "Asia/Tokyo",
        },
        { algorithm: "balance", name: "credit" },
      ],
      penalties: ["1m"],
      blocked: ["192.0.2.0/24", "abuser"],
      onFailure: "closed",
      assignable: false,
    });
    await page.locator(".back a").click();
    await eventually(() => rowsOf(page, "Policies")).toContainEqual([
      MARKUP,
      expect.stringMatching(/^50,000 tokens per calendar month, prepaid credit “credit”.*2 blocked$/),
    ]);
    await audit(page, "policies");
  });

  test("builds a site with no JSON", async () => {
    const page = await open("sites");
    await openDialog(page, "Add a site");
    await accept(page, { Host: "Blog.Example", "Forward to": "https://origin.example" });
    await click(page, "button", "Add rule");
    await page.getByText("Methods, callers and cost").click();
    await fill(group(page, "rule 1"), {
      Path: "/login",
      Name: "login",
      POST: true,
      "Tell callers apart by": "header:",
      "Header name": "x-user",
      "together with the address": true,
      "With none of these identities": "skip",
      "Count only these statuses": "401, 403",
    });
    await audit(page, "site");
    await save(page);
    const rule = {
      name: "login",
      path: "/login",
      methods: ["POST"],
      policy: "default",
      key: ["header:x-user+ip"],
      ifAbsent: "skip",
      countStatuses: [401, 403],
    };
    expect((await storedConfig()).sites).toEqual([
      { host: "blog.example", origin: "https://origin.example", rules: [rule] },
    ]);

    await openDialog(page, "Delete this site");
    await accept(page);
    await save(page);
    expect((await storedConfig()).sites).toEqual([]);
  });

  test("shows a rate as money, and errors at their fields on whichever page they are", async () => {
    const before = await storedConfig();
    const page = await open("config");
    await field(page, "Split a video at").fill("lots");
    await click(page, "link", "Rates");
    await field(page, "USD for 1,000 views").fill("2,35");
    await click(page, "button", "Save");
    await see(page, "must be a number such as 2.5");
    await eventually(() => focused(page)).toBe("payouts.microsPerView");
    await audit(page, "errors");
    expect(await storedConfig()).toEqual(before);

    await field(page, "USD for 1,000 views").fill(" 2.35 ");
    await see(page, "0.00235 USD a view, or 2,350.00 USD for a million.");
    await click(page, "button", "Add rate");
    await fill(group(page, "rate 1"), { From: "2020-01-01", "USD for 1,000 views": "0.5", "Viewer's country": "in" });
    await see(page, "India");
    await audit(page, "rates");
    await click(page, "link", "Split a video at");
    await page.locator('[name="views.splitAt"][aria-invalid]').fill("");
    await save(page);
    const rates = [{ from: "2020-01-01", microsPerView: 500, country: "IN" }];
    expect(await storedConfig()).toEqual({ ...before, payouts: { ...before.payouts, microsPerView: 2350, rates } });
    await configure({ payouts: { microsPerView: null, rates: null } });
  });

  test("keeps two people's edits, and shows both values of a real conflict", async () => {
    const page = await open("config");
    await fill(page, { "Split a video at": "7", "Parts in a split video": "4" });
    await configure({ views: { shortVideos: true } });
    await save(page);
    expect((await storedConfig()).views).toMatchObject({ splitAt: 7, shards: 4, shortVideos: true });

    await fill(page, { "Split a video at": "300", "Parts in a split video": "16" });
    await configure({ views: { splitAt: 250 } });
    const dialog = await openDialog(page, "Save");
    expect(await figuresOf(dialog)).toEqual({ Mine: "300", Theirs: "250" });
    await audit(page, "conflict");
    await accept(page, { "Split a video at": "theirs" });
    await eventually(async () => (await storedConfig()).views).toMatchObject({ splitAt: 250, shards: 16 });
  });

  test("keeps what is typed during a save, and warns before the tab is left", async () => {
    const page = await open("config?section=bursts");
    await field(page, "Certain burst").fill("1500");
    await page.route("**/admin/config", async (route) => {
      if (route.request().method() === "PUT") await field(page, "Largest honest crowd").fill("444");
      await route.continue();
    });
    await click(page, "button", "Save");
    await see(page, "Saved, except for what you typed meanwhile.");
    expect((await storedConfig()).views.burst).toMatchObject({ sureViews: 1500, crowdViews: 400 });
    expect(await field(page, "Largest honest crowd").inputValue()).toBe("444");

    const warning = page.waitForEvent("dialog").then(async (dialog) => [dialog.type(), await dialog.dismiss()][0]);
    await page.evaluate(() => setTimeout(() => location.reload()));
    expect(await warning).toBe("beforeunload");
    await openDialog(page, "Discard");
    expect(await rowsOf(page, "Changes")).toEqual([["Largest honest crowd", "400", "444"]]);
    await accept(page);
    expect(await field(page, "Largest honest crowd").inputValue()).toBe("400");
    for (const section of ["Recounts", "Limits", "Storage", "JSON"]) {
      await page.locator(".tabs").getByRole("link", { name: section }).click();
      await page.locator(".tabs [aria-current]", { hasText: section }).waitFor();
      await audit(page, `settings ${section}`);
    }
  });

  test("says who is affected before a plan is deleted, and undoes that from the history", async () => {
    await configure({ policies: { gold: policy(9) } });
    await admin("PUT", "/assignments", { key: "acme", policy: "gold" });
    const page = await open("policy?name=gold", { name: "Zoë 李" });
    await openDialog(page, "Delete this policy");
    await see(page, "It is the plan of 1 caller: acme.");
    await accept(page);
    const warning = await openDialog(page, "Save");
    expect(await warning.textContent()).toContain("acme");
    expect((await storedConfig()).policies.gold).toBeDefined();
    await accept(page);
    await see(page, "Saved.");
    await configure({ views: { splitAt: 201 } });

    await click(page, "link", "History");
    await eventually(async () => (await rowsOf(page, "Changes"))[1]).toEqual([
      "Changed settings",
      expect.any(String),
      "Zoë 李",
      "Policies › gold",
    ]);
    await audit(page, "history");
    await page.getByRole("button", { name: "Undo" }).nth(1).click();
    await accept(page);
    expect(await storedConfig()).toMatchObject({ policies: { gold: policy(9) }, views: { splitAt: 201 } });
  });

  test("warns when two limits share a name but not a window", async () => {
    await configure({
      policies: { daily: { limits: [{ name: "calls", limit: 5, window: "1d" }] }, hourly: policy(5) },
    });
    const page = await open("policy?name=hourly");
    await fill(group(page, "limit 1"), { Name: "calls" });
    await see(page, "Shares what was used with daily.");
    const warning = await openDialog(page, "Save");
    expect(await warning.textContent()).toMatch(/calls.*daily/);
    await page.keyboard.press("Escape");
    await see(page, "1 unsaved change");
    expect((await storedConfig()).policies.hourly.limits).toEqual(policy(5).limits);
    await configure({ policies: { daily: null, hourly: null } });
  });

  test("finishes an upgrade, part by part", async () => {
    const page = await open("health");
    const upgrade = { poolingFrom: "2020-01-01T00:00:00.000Z", finished: false };
    const cursors = [];
    // This server has always had pools, so it is answered for as one that was upgraded.
    await page.route("**/admin/storage", (route) => route.fulfill({ json: { pools: 8, upgrade } }));
    await page.route("**/finish-upgrade", (route) =>
      cursors.push(route.request().postDataJSON().cursor) === 1
        ? route.fulfill({ json: { finished: false, cursor: "k" } })
        : route.continue(),
    );
    await page.evaluate(() => location.assign("#config?section=storage"));
    await openDialog(page, "Finish the upgrade");
    await accept(page);
    expect(cursors).toEqual([undefined, "k"]);
  });

  test("takes the whole document as JSON", async () => {
    const page = await open("config?section=json");
    await openDialog(page, "Edit as JSON");
    await submit(page, { "The whole configuration": "[{" });
    await see(page, "is not valid JSON");
    const document = { ...(await storedConfig()), counters: { home: { stripes: 2 } } };
    await accept(page, { "The whole configuration": JSON.stringify(document) });
    expect(await storedConfig()).toEqual(document);
  });
}
