import { describe } from "vitest";
import { callerTests } from "./dashboard/callers.js";
import { configurationTests } from "./dashboard/configuration.js";
import { emptyTests, frameTests } from "./dashboard/frame.js";
import { moneyTests } from "./dashboard/money.js";
import { shareServerAndBrowser } from "./dashboard/support.js";
import { viewTests } from "./dashboard/views.js";
import { hasBrowser } from "./support/browser.js";
import { avoidMidnight } from "./support/midnight.js";

/** The tests share one server, and follow it from empty to busy. Each group can also be run by itself. */
describe.skipIf(!hasBrowser)("the dashboard", () => {
  avoidMidnight();
  shareServerAndBrowser();
  describe("when empty", emptyTests);
  describe("configuration", configurationTests);
  describe("callers", callerTests);
  describe("views", viewTests);
  describe("money", moneyTests);
  describe("frame", frameTests);
});
