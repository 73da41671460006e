// Signing in, the menu, the verdict on health, and the read-only view.
import { expect, test } from "vitest";
import { SECRETS } from "../support/server.js";
import {
  admin,
  audit,
  click,
  configure,
  eventually,
  field,
  figuresOf,
  focused,
  MARKUP,
  open,
  policy,
  see,
  server,
} from "./support.js";

/** What each page of the menu says before anything has happened. */
const ADVICE = {
  Callers: "npm run demo",
  Plans: "Nobody is on a plan",
  Usage: "No usage on these days",
  Policies: "100 per minute",
  Sites: "No site is gated",
  Videos: '/player.js" defer>',
  Catalogue: "The catalogue is empty",
  Holds: "One opens when a video's views jump",
  Cases: "No cases",
  Bots: "No bots are listed",
  Statements: "There is no standard rate",
  Recounts: "No recounts yet",
  Rates: "If you pay nobody, enter 0",
  "View log": "Nothing has been imported",
  Settings: "Signed-out viewers",
  History: "Nothing has been changed yet",
  Overview: "No final recount yet",
};

export function emptyTests() {
  test("refuses a wrong key, keeps the right one for the tab only, and forgets it on signing out", async () => {
    const page = await open("health", { key: SECRETS.API_KEY });
    await see(page, "That key does not open the dashboard");
    await audit(page, "sign-in");
    const storage = () =>
      page.evaluate(() => [
        Object.values(sessionStorage).map((each) => JSON.parse(each).key),
        localStorage.length,
        document.cookie,
      ]);
    expect(await storage()).toEqual([[], 0, ""]);

    await page.getByLabel("Admin key").fill(` ${SECRETS.ADMIN_KEY} `);
    await page.keyboard.press("Enter");
    await see(page, "All is well");
    await page.reload();
    await see(page, "All is well");
    expect(await storage()).toEqual([[SECRETS.ADMIN_KEY], 0, ""]);
    await Promise.all([page.waitForEvent("load"), click(page, "button", "Sign out")]);
    await page.getByLabel("Admin key").waitFor();
    expect(await storage()).toEqual([[], 0, ""]);
  });

  test("says what to do on each page, and is walked by keyboard alone", async () => {
    const page = await open("nowhere");
    await see(page, "Nothing needed attention");
    for (const [name, words] of Object.entries(ADVICE)) {
      for (let presses = 0; presses < 25 && (await focused(page)) !== name; presses++)
        await page.keyboard.press("Shift+Tab");
      await page.keyboard.press("Enter");
      await see(page, words);
      expect(await page.locator("h1:focus").textContent()).toBe(name);
      await audit(page, `empty ${name}`);
    }
  });
}

export function frameTests() {
  test("folds the menu away on a phone", async () => {
    const page = await open("health", { viewport: { width: 360, height: 740 } });
    await click(page, "button", "Menu");
    await audit(page, "menu");
    await click(page, "link", "Bots");
    await page.getByRole("heading", { name: "Bots", exact: true }).waitFor();
    expect(await page.getByRole("navigation", { name: "Sections" }).isVisible()).toBe(false);
  });

  test("gives one verdict with the time of its reading, and is not green while the server is away", async () => {
    await configure({ policies: { doomed: policy(1) } });
    await admin("PUT", "/assignments", { key: "orphan", policy: "doomed" });
    await configure({ policies: { doomed: null } });
    const page = await open("health");
    const verdict = () => page.locator(".verdict").textContent();
    await eventually(verdict).toMatch(/^\d things? needs? attentionas of \d\d:\d\d:\d\d UTC$/);
    await page.locator(".notice", { hasText: "doomed" }).getByRole("link", { name: "See the plans" }).waitFor();
    await audit(page, "overview");

    await page.context().setOffline(true);
    await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
    await eventually(verdict).toMatch(/^Not answeringlast heard \d\d:/);
    await see(page, "Tallygate did not answer");
    expect(await figuresOf(page)).toMatchObject({ "This hour": "0" });
    await audit(page, "offline");
    await page.context().setOffline(false);
    await eventually(() => page.getByText("Tallygate did not answer").count()).toBe(0);
    await admin("PUT", "/assignments", { key: "orphan", policy: null });
  });

  test("explains a key that stopped working, and keeps the unsaved edits", async () => {
    const page = await open("config");
    await field(page, "Split a video at").fill("77");
    await page.route("**/admin/**", (route) => route.continue({ headers: { authorization: "Bearer rotated-out" } }));
    await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
    await see(page, "your key no longer works");
    expect(await page.evaluate(() => sessionStorage.length)).toBe(0);
    await page.unrouteAll();
    await page.getByLabel("Admin key").fill(SECRETS.ADMIN_KEY);
    await page.keyboard.press("Enter");
    expect(await field(page, "Split a video at").inputValue()).toBe("77");
  });

  test("gives the read key every page, with no error and no button that changes anything", async () => {
    await server.api("POST", "/limit", { key: MARKUP });
    await admin("PUT", `/videos/${encodeURIComponent(MARKUP)}`, { creator: MARKUP });
    const page = await open("health", { key: SECRETS.READ_KEY });
    await see(page, "Read-only");
    const refused = [];
    page.on("response", (response) => response.status() >= 400 && refused.push(response.url()));
    const name = encodeURIComponent(MARKUP);
    const menu = await page.locator("nav a").evaluateAll((links) => links.map(({ hash }) => hash));
    const month = new Date().toISOString().slice(0, 7);
    const buttons = new Set();
    for (const place of [
      `#key?key=${name}`,
      `#video?id=${name}`,
      `#creator?id=${name}`,
      `#statement?month=${month}`,
      "#policy?name=default",
      ...menu,
    ]) {
      const heading = await page.locator("h1").elementHandle();
      await page.goto(`${server.url}/dashboard${place}`);
      await heading.waitForElementState("hidden");
      await eventually(() => page.getByText("Loading…").count()).toBe(0);
      for (const text of await page.locator("main button").allTextContents()) buttons.add(text);
    }
    expect([...buttons].filter((text) => !/^(Show|Find|Open|Download|Refresh)/.test(text))).toEqual([]);
    expect(refused).toEqual([]);
    await click(page, "link", "Settings");
    expect(await field(page, "Split a video at").isDisabled()).toBe(true);
  });
}
