import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { hasBrowser, launchBrowser } from "./support/browser.js";
import { range } from "./support/lab.js";
import { avoidMidnight } from "./support/midnight.js";
import { SECRETS, startServer } from "./support/server.js";

const PATIENCE = { timeout: 60_000, interval: 200 };
/** Used as a key, a video, a creator and a policy. */
const MARKUP = `<img src=x onerror=alert(1)>&#?"${"w".repeat(60)}`;
const PAST = new Date(Date.now() - 35 * 86_400_000).toISOString();
const [DAY, MONTH] = [PAST.slice(0, 10), PAST.slice(0, 7)];

let server;
let browser;

const eventually = (read) => expect.poll(read, PATIENCE);
const videoPath = `/videos/${encodeURIComponent(MARKUP)}`;

/** Opens a place in the dashboard. The test fails on any script error, policy violation or call to another host. */
async function open(place, { key = SECRETS.ADMIN_KEY, ...options } = {}) {
  const page = await browser.newPage(options);
  const faults = [];
  page.setDefaultTimeout(PATIENCE.timeout);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on(
    "console",
    (message) => /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()),
  );
  page.on("request", (request) => {
    if (new URL(request.url()).origin !== server.url || request.url().includes(key)) faults.push(request.url());
  });
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(`${server.url}/dashboard#${place}`);
  await page.getByLabel("Admin key").fill(key);
  await page.keyboard.press("Enter");
  return page;
}

const click = (page, role, name) => page.getByRole(role, { name, exact: true }).click();
const see = (page, words) => page.getByText(words).first().waitFor();

/** A table's body as text, without its bars. */
const rowsOf = (page, name) =>
  page
    .getByRole("table", { name })
    .locator("tbody tr")
    .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent).filter(Boolean)));

const figuresOf = async (page) =>
  Object.fromEntries(
    await page
      .locator("dt")
      .evaluateAll((terms) => terms.map((term) => [term.textContent, term.nextSibling.firstChild?.textContent])),
  );

const focused = (page) => page.evaluate(() => document.activeElement.name || document.activeElement.textContent);

const storedConfig = async () => (await server.admin("GET", "/config")).json;

/** The tests share one server, and follow it from empty to busy. */
describe.skipIf(!hasBrowser)("the dashboard", () => {
  avoidMidnight();
  beforeAll(async () => {
    [browser, server] = await Promise.all([launchBrowser(), startServer()]);
  });
  afterAll(() => Promise.all([browser?.close(), server?.stop()]));

  test("refuses a wrong key, keeps the right one for the tab only, and forgets it on signing out", async () => {
    const page = await open("health", { key: SECRETS.API_KEY });
    await see(page, "That key does not open the dashboard");
    const storage = () => page.evaluate(() => [Object.values(sessionStorage), localStorage.length, document.cookie]);
    expect(await storage()).toEqual([[], 0, ""]);

    await page.getByLabel("Admin key").fill(` ${SECRETS.ADMIN_KEY} `);
    await page.keyboard.press("Enter");
    await see(page, "Keeping up");
    await page.reload();
    await see(page, "Keeping up");
    expect(await storage()).toEqual([[SECRETS.ADMIN_KEY], 0, ""]);
    await click(page, "button", "Sign out");
    await page.getByLabel("Admin key").waitFor();
    expect(await storage()).toEqual([[], 0, ""]);
  });

  test("asks for a key again when the one it has stops working", async () => {
    // This page does not refresh itself, so the click is the first call with the stale key.
    const page = await open("statements");
    await see(page, "No earlier months");
    await page.evaluate(() => sessionStorage.setItem(sessionStorage.key(0), "rotated-out"));
    await click(page, "link", "Holds");
    await page.getByLabel("Admin key").waitFor();
    expect(await page.evaluate(() => sessionStorage.length)).toBe(0);
  });

  test("says what to do on each empty page, and is walked by keyboard alone", async () => {
    const page = await open("nowhere");
    await see(page, "npm run demo");
    const advice = {
      Videos: `<script src="${server.url}/player.js" defer>`,
      Holds: "One opens when a video's views jump",
      Recounts: "choose the day above",
      Statements: "payouts.microsPerView",
      Health: "start one under Recounts",
    };
    for (const [name, words] of Object.entries(advice)) {
      for (let presses = 0; presses < 10 && (await focused(page)) !== name; presses++)
        await page.keyboard.press("Shift+Tab");
      await page.keyboard.press("Enter");
      await see(page, words);
      expect(await page.locator("h1:focus").textContent()).toBe(name);
      await page.keyboard.press("Shift+Tab");
    }
  });

  test("shows a configuration's errors at their fields, and saves it once they are mended", async () => {
    const page = await open("config");
    const control = (name) => page.locator(`[name="${name}"]`);
    const errorAt = (name) =>
      control(name).evaluate((input) => document.getElementById(input.getAttribute("aria-describedby")).textContent);
    const before = await storedConfig();

    await control("policies.default.limits.0.window").fill("1M");
    await control("payouts.microsPerView").fill("lots");
    await control("sites").fill('[{"host": "https://shop.example"}]');
    await click(page, "button", "Save");
    await see(page, "Not saved. Mend the marked fields.");
    expect(await errorAt("policies.default.limits.0.window")).toMatch(/^"1M" is ambiguous/);
    expect(await errorAt("payouts.microsPerView")).toBe("must be a whole number from 0 to 100000000");
    expect(await errorAt("sites")).toMatch(/^sites\.0\.host: must be a host name/);
    expect(await focused(page)).toBe("policies.default.limits.0.window");

    await control("policies.default.limits.0.window").fill("1h");
    await control("payouts.microsPerView").fill(" 2350 ");
    await control("sites").fill("[{");
    await click(page, "button", "Save");
    await eventually(() => errorAt("sites")).toMatch(/^is not valid JSON/);
    expect(await page.locator("[aria-invalid]").count()).toBe(1);
    expect(await storedConfig()).toEqual(before);

    await control("sites").fill("");
    await control("views.shortVideos").check();
    await click(page, "button", "Save");
    await see(page, "Saved. It holds everywhere");
    before.policies.default.limits[0].window = "1h";
    before.payouts.microsPerView = 2350;
    before.views.shortVideos = true;
    expect(await storedConfig()).toEqual(before);

    await click(page, "button", "Edit as JSON: Policies");
    // Later tests decide under both. With the usual timeout, a busy machine would make some of those degraded.
    const patient = { limits: [{ limit: 3, window: "30d" }], timeout: "30s" };
    await control("policies").fill(JSON.stringify({ default: patient, [MARKUP]: patient }));
    await click(page, "button", "Save");
    await page.getByRole("group", { name: MARKUP }).waitFor();
    expect((await storedConfig()).policies).toMatchObject({ default: patient, [MARKUP]: patient });
  });

  test("does not overwrite a change that someone else saved meanwhile", async () => {
    const page = await open("config");
    await page.locator('[name="views.splitAt"]').fill("7");
    const theirs = await server.admin("PATCH", "/config", { storage: { flushInterval: "1s" } });
    await click(page, "button", "Save");
    await see(page, "someone else has changed the configuration");
    expect(await storedConfig()).toEqual(theirs.json);
  });

  test("ranks keys, and shows one's live hits and budget, which it can reset", async () => {
    await server.api("POST", "/hits", { key: "home", count: 1200 });
    for (const id of range(5)) await server.api("POST", "/limit", { key: MARKUP, policy: MARKUP, id: `${id}` });
    const refused = async () => (await server.admin("GET", "/keys")).json.keys.map(({ denied }) => denied);
    await eventually(refused).toEqual([0, 2]);

    const page = await open("keys");
    await eventually(() => rowsOf(page, "Busiest keys")).toEqual([
      ["home", "1,200", "0"],
      [MARKUP, "3", "3"],
    ]);
    expect(await rowsOf(page, "Most refused keys")).toEqual([[MARKUP, "2", "3"]]);

    await page.getByRole("link", { name: MARKUP }).first().click();
    await see(page, "Its next call under default: Allowed");
    await page.getByLabel("Policy").selectOption(MARKUP);
    await click(page, "button", "Show");
    const budget = async () => (await rowsOf(page, "Budget"))[0]?.slice(1);
    await eventually(budget).toEqual(["30 d", "0 of 3", "in 30 d"]);
    await see(page, `Its next call under ${MARKUP}: Limited`);
    await see(page, "Hits in the last 300 seconds: 3.");
    await server.api("POST", "/hits", { key: MARKUP, count: 4 });
    await see(page, "Hits in the last 300 seconds: 7.");

    await click(page, "button", "Reset this policy");
    await eventually(budget).toEqual(["30 d", "3 of 3", "now"]);
  });

  test("explains a video's count, and lets an operator reject and then release its hold", async () => {
    await server.admin("PATCH", "/config", { views: { burst: { minViews: 20, holdSeconds: 240 } } });
    await server.admin("PUT", videoPath, { creator: MARKUP, duration: "1s" });
    const viewers = ["farm-0", ...range(50).map((index) => `farm-${index}`)];
    const plays = await Promise.all(viewers.map((viewer) => server.api("POST", `${videoPath}/plays`, { viewer })));
    await sleep(plays[0].json.reportAfterMs + 10);
    const headers = { "cf-connecting-ip": "203.0.113.9" };
    await Promise.all(
      plays.map(({ json: { token } }) => server.call("POST", `${videoPath}/views`, { token }, { headers })),
    );
    await eventually(async () => (await server.admin("GET", "/holds")).json.holds.map(({ views }) => views)).toEqual([
      50,
    ]);

    const page = await open("videos");
    await eventually(() => rowsOf(page, "Busiest videos")).toEqual([[MARKUP, MARKUP, "51", "1"]]);
    await click(page, "link", MARKUP);
    const reasons = async () =>
      Object.fromEntries((await rowsOf(page, "Why views")).map(([name, , views]) => [name, views]));
    await eventually(reasons).toMatchObject({ Reports: "51", Repeats: "-1", Held: "-50", "Public count": "0" });
    await see(page, "Accepted views in the last 300 seconds: 50.");

    await click(page, "link", "Holds on this video");
    await eventually(() => figuresOf(page)).toMatchObject({ "Suspect views": "50", "Its share": "100%" });
    await page.getByRole("button", { name: "Reject" }).click();
    await see(page, "An operator gave the verdict");
    expect((await server.admin("GET", "/holds")).json.holds).toMatchObject([{ status: "rejected" }]);
    await page.getByRole("button", { name: "Release" }).click();
    await page.getByRole("button", { name: "Reject" }).waitFor();
    await click(page, "link", MARKUP);
    await eventually(reasons).toMatchObject({ Held: "0", Rejected: "0", "Public count": "50" });
  });

  test("lets the read key look, and says why it cannot act", async () => {
    const page = await open("holds", { key: SECRETS.READ_KEY });
    await page.getByRole("button", { name: "Reject" }).click();
    await see(page, "This needs ADMIN_KEY");
    expect((await server.admin("GET", "/holds")).json.holds).toMatchObject([{ status: "released" }]);
  });

  test("runs a recount to its result, which health then shows", async () => {
    const lines = range(12).map((index) =>
      JSON.stringify({ id: `${index}`, video: MARKUP, viewer: `${index % 11}`, at: PAST }),
    );
    await server.admin("POST", "/log", lines.join("\n"));
    const page = await open(`statement?month=${MONTH}`);
    await click(page, "button", "Close month");
    await click(page, "button", "Close for good");
    await see(page, `no final recount has counted all the views of ${DAY}`);

    await click(page, "link", "Recounts");
    await page.getByLabel("Day").fill(DAY);
    await click(page, "button", "Recount");
    await eventually(() => figuresOf(page)).toEqual({ Logged: "12", Payable: "11", "Repeat in hour": "1" });
    await click(page, "link", "Health");
    await eventually(() => figuresOf(page)).toMatchObject({ Day: DAY, "This hour": "0" });
  });

  test("shows and downloads a statement, and closes its month only after asking", async () => {
    const page = await open("statements");
    await click(page, "link", MONTH);
    await eventually(() => rowsOf(page, "Creators")).toEqual([
      [MARKUP, "11", "0.02585", "0.00", "0.00", "0.02", "0.00585"],
    ]);

    const [download] = await Promise.all([page.waitForEvent("download"), click(page, "button", "Download CSV")]);
    expect(download.suggestedFilename()).toBe(`payouts-${MONTH}.csv`);
    expect(await text(await download.createReadStream())).toBe(
      (await server.admin("GET", `/payouts/${MONTH}?format=csv`)).text,
    );

    const isClosed = async () => (await server.admin("GET", `/payouts/${MONTH}`)).json.closed;
    await click(page, "button", "Close month");
    await page.keyboard.press("Enter");
    await page.locator("button:not([aria-disabled])", { hasText: "Close month" }).waitFor();
    expect(await isClosed()).toBe(false);
    await click(page, "button", "Close month");
    await click(page, "button", "Close for good");
    await eventually(() => figuresOf(page)).toMatchObject({ State: "Closed", "To pay": "0.02 USD" });
    expect(await isClosed()).toBe(true);
  });

  test("fits every page on a phone, in the dark, with users' markup shown as text", async () => {
    const page = await open("keys", { viewport: { width: 360, height: 740 }, colorScheme: "dark" });
    await see(page, "Busiest keys");
    const name = encodeURIComponent(MARKUP);
    const places = `key?key=${name} videos video?id=${name} holds recounts statements statement?month=${MONTH} config health keys`;
    for (const place of places.split(" ")) {
      const heading = await page.locator("h1").elementHandle();
      await page.goto(`${server.url}/dashboard#${place}`);
      await heading.waitForElementState("hidden");
      await eventually(() => page.getByText("Loading…").count()).toBe(0);
      const found = await page.evaluate(() => ({
        width: document.documentElement.scrollWidth,
        images: document.querySelectorAll("main img").length,
        alerts: document.querySelectorAll(".alert:not(:empty)").length,
        background: getComputedStyle(document.body).backgroundColor,
      }));
      expect(found, place).toEqual({ width: 360, images: 0, alerts: 0, background: "rgb(14, 18, 23)" });
    }
  });

  test("shows a running recount's progress, follows a list's cursor, and keeps its data through an outage", async () => {
    const [done] = (await server.admin("GET", "/recounts")).json.recounts;
    const running = { ...done, status: "running", progress: { stage: "count", done: 3, total: 8 } };
    const page = await open("health");
    await page.route("**/admin/recounts", (route) => route.fulfill({ json: { recounts: [running], cursor: "1000" } }));
    await click(page, "link", "Recounts");
    await see(page, "Counting: 3 of 8 tasks");

    const [request] = await Promise.all([page.waitForRequest("**/admin/recounts?*"), click(page, "link", "Next page")]);
    expect(new URL(request.url()).search).toBe("?cursor=1000");
    await see(page, "First page");
    await page.context().setOffline(true);
    await see(page, "Tallygate did not answer");
    expect(await figuresOf(page)).toMatchObject({ Logged: "12" });
    await page.context().setOffline(false);
    await eventually(() => page.getByText("Tallygate did not answer").count()).toBe(0);
  });
});
