// The script that a site adds to its pages. It only listens to videos, so it cannot disturb their playback.
import { countView } from "./play.ts";
import { Watch } from "./watch.ts";

const MEDIA_EVENTS = "play playing timeupdate pause waiting seeking seeked ratechange ended emptied".split(" ");

const host = new URL(".", (document.currentScript as HTMLScriptElement).src).href;
const watches = new WeakMap<HTMLVideoElement, Watch>();

function observe(element: HTMLVideoElement, event: string): void {
  const { tallygate: video, tokenUrl } = element.dataset;
  let watch = watches.get(element);
  if (watch && (watch.video !== video || (event === "play" && watch.isSpent))) {
    watch.abandoned = true;
    watches.delete(element);
    watch = undefined;
  }
  if (!watch && video && !element.paused) {
    const started = new Watch(element, video, event === "found");
    watches.set(element, started);
    countView(host, tokenUrl, started).catch((error) => console.warn(`Tallygate did not count "${video}". ${error}`));
    watch = started;
  }
  watch?.observe(event);
}

const installed = Symbol.for(`tallygate ${host}`);
if (!(installed in window)) {
  Object.assign(window, { [installed]: true });
  // Media events do not bubble. Capturing them reaches every video, whenever it is added.
  for (const event of MEDIA_EVENTS)
    addEventListener(event, ({ target }) => target instanceof HTMLVideoElement && observe(target, event), true);
  for (const element of document.querySelectorAll("video")) observe(element, "found");
}
