// Synthetic accounts, each with the videos that it watches in a day.
import { range } from "../support/api.js";

let seed = 3;
export function random() {
  seed = (seed * 48271) % 2147483647;
  return seed / 2147483647;
}
export const named = (name, count) => range(count).map((index) => `${name}-${index}`);
export const pick = (videos, count) =>
  videos
    .map((video) => [random(), video])
    .sort(([a], [b]) => a - b)
    .slice(0, count)
    .map(([, video]) => video);
export const films = (count) => range(count).map(() => `film-${Math.floor(300 ** random()) - 1}`);
export const [T, U, TOP] = [named("target", 5), named("other", 3), named("film", 5)];

const people = (kind) => (count, watch) => range(count).map((index) => ({ kind, videos: [...new Set(watch(index))] }));
export const [members, newcomers, established] = ["member", "new", "established"].map(people);
export const regulars = () => established(4000, (index) => films(1 + (index % 6)));
export const launch = (count) => newcomers(count, (index) => ["trailer", ...films(index % 4)]);
