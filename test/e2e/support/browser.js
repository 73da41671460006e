import { chromium } from "playwright-core";
import { findProgram } from "./programs.js";

const executablePath =
  process.env.CHROMIUM ||
  findProgram("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome.exe");

export const hasBrowser = executablePath !== undefined;

/** Headless Chromium's own user agent declares a bot. */
export const USER_AGENT =
  "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36";

export const launchBrowser = (...flags) =>
  chromium.launch({
    executablePath,
    args: ["--disable-gpu", "--disable-quic", "--disable-sync", "--autoplay-policy=no-user-gesture-required", ...flags],
  });
