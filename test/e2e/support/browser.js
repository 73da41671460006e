// Finds and starts Chromium. Without one, browser tests are skipped, unless REQUIRE_BROWSER=1 makes that a failure.
import fs from "node:fs";
import path from "node:path";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome.exe"];
const onPath = (process.env.PATH ?? "")
  .split(path.delimiter)
  .flatMap((folder) => NAMES.map((name) => path.join(folder, name)));
const executablePath = process.env.CHROMIUM || onPath.find((file) => fs.existsSync(file));

export const hasBrowser = executablePath !== undefined;

if (!hasBrowser) {
  const advice = "Chromium was not found. Put it on PATH, or set CHROMIUM to the path of Chromium or Chrome.";
  if (process.env.REQUIRE_BROWSER === "1") throw new Error(advice);
  process.stderr.write(`Skipping the browser tests: ${advice}\n`);
}

/** Headless Chromium's own user agent declares a bot. */
export const USER_AGENT =
  "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36";

export const launchBrowser = (...flags) =>
  chromium.launch({
    executablePath,
    args: ["--disable-gpu", "--disable-quic", "--disable-sync", "--autoplay-policy=no-user-gesture-required", ...flags],
  });
