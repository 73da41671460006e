// Writes a seekable WebM video of any length: one still picture, with a cluster and a cue for every second.

const FRAMES_PER_SECOND = 4;
/** Browsers read in blocks of 32 KiB. Padded frames make that one second, so a paused download stalls on time. */
const FRAME_BYTES = 8192;

function uint32(value) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

/** Sizes and numbers always take four bytes, so an element's length does not depend on the offsets in it. */
function element(id, ...parts) {
  const body = Buffer.concat(parts.map((part) => (typeof part === "number" ? uint32(part) : Buffer.from(part))));
  return Buffer.concat([Buffer.from(id, "hex"), uint32(0x10000000 + body.length), body]);
}

/** A lossy WebP picture is one VP8 key frame, so the browser can be the encoder. */
export async function drawFrame(context) {
  const page = await context.newPage();
  const url = await page.evaluate(() => {
    const canvas = Object.assign(document.createElement("canvas"), { width: 16, height: 16 });
    canvas.getContext("2d").fillRect(0, 0, 16, 16);
    return canvas.toDataURL("image/webp", 0.5);
  });
  await page.close();
  const picture = Buffer.from(url.split(",")[1], "base64");
  return Buffer.concat([picture.subarray(picture.indexOf("VP8 ") + 8)], FRAME_BYTES);
}

export function webm(frame, seconds) {
  const durationMs = Buffer.alloc(4);
  durationMs.writeFloatBE(seconds * 1000);
  const info = element("1549a966", element("2ad7b1", 1_000_000), element("4489", durationMs));
  const size = element("e0", element("b0", 16), element("ba", 16));
  const track = [element("d7", 1), element("73c5", 1), element("83", 1), element("86", "V_VP8"), size];
  const tracks = element("1654ae6b", element("ae", ...track, element("23e383", 1e9 / FRAMES_PER_SECOND)));

  const blocks = Array.from({ length: FRAMES_PER_SECOND }, (_, index) => {
    const offsetMs = (index * 1000) / FRAMES_PER_SECOND;
    return element("a3", [0x81, offsetMs >> 8, offsetMs & 255, 0x80], frame);
  });
  const clusters = Array.from({ length: seconds }, (_, second) =>
    element("1f43b675", element("e7", second * 1000), ...blocks),
  );
  const cue = (second, offset) =>
    element("bb", element("b3", second * 1000), element("b7", element("f7", 1), element("f1", offset)));
  const cues = (start) =>
    element("1c53bb6b", ...clusters.map(({ length }, second) => cue(second, start + second * length)));

  const head = element("1a45dfa3", element("4282", "webm"), element("4287", 2), element("4285", 2));
  const clustersStart = info.length + tracks.length + cues(0).length;
  return Buffer.concat([head, element("18538067", info, tracks, cues(clustersStart), ...clusters)]);
}
