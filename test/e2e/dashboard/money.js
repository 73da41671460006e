// One month, from an imported log to its payments file. Each test carries on from the one before.
import { expect, test } from "vitest";
import { range } from "../support/lab.js";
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
  rowsOf,
  save,
  see,
  server,
  submit,
} from "./support.js";

const PAST = new Date(Date.now() - 35 * 86_400_000).toISOString();
const [DAY, MONTH] = [PAST.slice(0, 10), PAST.slice(0, 7)];

const statement = () => admin("GET", `/payouts/${MONTH}`);
const visit = (page, place) => page.goto(`${server.url}/dashboard#${place}`);

async function recount() {
  const { id } = await admin("POST", "/recounts", { day: DAY });
  await eventually(async () => (await admin("GET", `/recounts/${id}`)).status).toBe("complete");
}

export function moneyTests() {
  test("imports a day, and says at each step what it waits for", async () => {
    await admin("POST", "/catalogue", [
      { video: "cats", creator: "ana" },
      { video: "dogs", creator: MARKUP },
    ]);
    const lines = range(112).map(
      (index) => `${index},${index < 12 ? "dogs" : "cats"},${index < 12 ? index % 11 : index},${DAY} 12:00`,
    );
    const page = await open("log");
    await chooseFile(
      await openDialog(page, "Import views"),
      "views.csv",
      ["id,video,viewer,at", ...lines].join("\r\n"),
    );
    await accept(page, { "Time zone": "Europe/Berlin" });
    await see(page, "Imported 112 views on 1 day.");
    await audit(page, "log");

    await visit(page, `videos?day=${DAY}`);
    await see(page, "This day's views were imported");
    await click(page, "button", `Recount ${DAY}`);
    await click(page, "link", "Recounts");
    await see(page, "Waiting for a rate");
    await audit(page, "recounts");
    await visit(page, "video?id=dogs");
    await see(page, "11 imported or added by recounts");

    await click(page, "link", "Statements");
    await page.locator(`a[href$="${MONTH}"]`).click();
    await page.getByRole("heading", { name: "Earnings" }).waitFor();
    await click(page, "link", "Set a rate");
    await field(page, "USD for 1,000 views").fill("2.35");
    await save(page);
    await visit(page, `statement?month=${MONTH}`);
    await audit(page, "waiting month");
    await page
      .getByRole("button", { name: `Recount ${DAY}` })
      .first()
      .click();
    await eventually(async () => (await statement()).creators.length).toBe(2);
  });

  test("explains a creator's row down to its days and rates, and downloads only theirs", async () => {
    const page = await open(`statement?month=${MONTH}`);
    await eventually(() => rowsOf(page, "Creators")).toEqual([
      [MARKUP, "0.02", "11", "0.02585", "0.00585"],
      ["ana", "0.23", "100", "0.235", "0.005"],
    ]);
    await audit(page, "statement");
    expect(await downloaded(page, "Download everyone's CSV")).toEqual({
      name: `payouts-${MONTH}.csv`,
      text: (await server.admin("GET", `/payouts/${MONTH}?format=csv`)).text,
    });
    await click(page, "link", "By video");
    await eventually(() => rowsOf(page, "Videos")).toContainEqual([
      "dogs",
      MARKUP,
      "0.02585",
      "11",
      "Repeated within the hour: 1",
    ]);
    await audit(page, "statement by video");

    await click(page, "link", "By creator");
    await click(page, "link", "ana");
    const { text } = await downloaded(page, "Download this creator's CSV");
    expect(
      text
        .trim()
        .split("\n")
        .map((line) => line.split(",")[0]),
    ).toEqual(["creator", "ana"]);
    await audit(page, "statement of one creator");
    await page.getByRole("table", { name: "Entries" }).getByRole("link", { name: DAY }).click();
    await eventually(() => rowsOf(page, "What the day earned")).toEqual([
      ["cats", "ana", "100 at 0.00235 USD", "0.235 USD"],
    ]);
    expect(await figuresOf(page)).toEqual({ Logged: "112", Payable: "111", "Not paid": "1" });
    await audit(page, "recount");
  });

  test("makes an adjustment and a link for a creator", async () => {
    const page = await open("creator?id=ana");
    await openDialog(page, "Make an adjustment");
    await audit(page, "adjustment");
    await submit(page, { Creator: "Ana", Month: MONTH, "Amount, USD": "1,250.50", Reason: "Launch bonus" });
    await see(page, "Ana has no videos");
    await page.keyboard.press("Escape");
    await see(page, "has no videos in the catalogue");
    await accept(page, { Creator: "ana" });
    expect((await admin("GET", `/payouts/${MONTH}?creator=ana`)).creators).toMatchObject([
      { manualMicros: 1_250_500_000 },
    ]);
    await eventually(async () => (await rowsOf(page, "Recent earnings"))[0]?.slice(2)).toEqual([
      "1,250.73 USD",
      "100",
      "1,250.735 USD",
    ]);
    await audit(page, "creator");

    await openDialog(page, "Make a link for them");
    await submit(page);
    const url = await field(page, "The link").inputValue();
    expect((await fetch(url)).status).toBe(200);
    await visit(page, `statement?month=${MONTH}&tab=adjustments`);
    await see(page, "Launch bonus");
  });

  test("shows a case's evidence, takes a verdict, and offers the recount that applies it", async () => {
    const videos = range(5).map((index) => `target-${index}`);
    await admin(
      "POST",
      "/catalogue",
      videos.map((video) => ({ video, creator: "eve" })),
    );
    const lines = range(300).flatMap((account) =>
      videos.map((video, index) => ({
        id: `${account}-${video}`,
        video,
        viewer: `new-${account}`,
        accountCreatedAt: DAY,
        at: new Date(Date.parse(DAY) + (account * 271 + index * 997) * 1000).toISOString(),
      })),
    );
    await admin("POST", "/log", lines);
    await recount();
    await configure({ payouts: { ringAccounts: 1000 } });
    const page = await open("cases");
    await see(page, "Groups of under 1,000 accounts make no case here.");
    await configure({ payouts: { ringAccounts: null } });
    await audit(page, "cases");
    await page.getByRole("link", { name: /^300 accounts/ }).click();
    await eventually(() => rowsOf(page, "Evidence")).toContainEqual([
      "New accounts",
      "Yes",
      "100%",
      expect.any(String),
    ]);
    await openDialog(page, "Reject");
    await accept(page, { Note: "Bought views" });
    await see(page, "A recount is needed");
    await audit(page, "case");
    await page.getByRole("button", { name: /^Recount / }).click();
    await eventually(async () => (await admin("GET", "/cases")).cases).toMatchObject([
      { status: "rejected", pendingDays: [] },
    ]);
  });

  test("closes a month only at the total that was shown", async () => {
    const page = await open(`statement?month=${MONTH}`);
    await openDialog(page, "Close month");
    await page.keyboard.press("Enter");
    await page.getByRole("dialog").waitFor({ state: "detached" });

    const dialog = await openDialog(page, "Close month");
    expect(await figuresOf(dialog)).toMatchObject({ "To pay": "1,250.75 USD" });
    await admin("POST", "/adjustments", {
      id: "late",
      creator: "ana",
      micros: -250_000_000,
      note: "Refund",
      month: MONTH,
    });
    await submit(page);
    await see(page, "Not closed: the statement changed while this was open. It was 1,250.75 USD.");
    expect(await figuresOf(dialog)).toMatchObject({ "To pay": "1,000.75 USD" });
    expect((await statement()).closed).toBe(false);
    await audit(page, "close");

    await accept(page);
    expect(await statement()).toMatchObject({ closed: true, totals: { payMinorUnits: 100_075 } });
    expect((await downloaded(page, "Download payments file")).text).toContain("ana,1000.73,USD");
  });

  test("exports a day, undoes an import and erases a viewer", async () => {
    const page = await open("log");
    await field(page, "Day").fill(DAY);
    expect((await downloaded(page, "Download")).text.trim().split("\n")).toHaveLength(1612);
    await openDialog(page, /^Undo/);
    await accept(page);
    await see(page, "Undone");
    await openDialog(page, "Erase a viewer");
    await accept(page, { "Their account id": "50" });
    await page.getByRole("table", { name: "Erasures" }).getByText("Running").waitFor();
    expect((await admin("GET", "/erasures")).erasures).toHaveLength(1);
    await audit(page, "erasures");
  });

  test("shows a running recount's progress, and follows a list's cursor", async () => {
    const [done] = (await admin("GET", "/recounts")).recounts;
    const running = { ...done, status: "running", progress: { stage: "count", done: 3, total: 8 } };
    const page = await open("health");
    await page.route("**/admin/recounts", (route) => route.fulfill({ json: { recounts: [running], cursor: "1000" } }));
    await click(page, "link", "Recounts");
    await see(page, "Counting: 3 of 8");
    const [request] = await Promise.all([page.waitForRequest("**/admin/recounts?*"), click(page, "link", "Next page")]);
    expect(new URL(request.url()).search).toBe("?cursor=1000");
    await see(page, "First page");
  });
}
