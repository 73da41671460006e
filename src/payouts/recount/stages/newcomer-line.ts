// A new account's day: `viewer video:outcome video:outcome …`. Each outcome stands unless the account is in a ring.
// It is empty for a view that has been dropped already.
type Waiting = [video: string, outcome: string];

export const newcomerLine = (viewer: string, views: Waiting[]): string =>
  [viewer, ...views.map((view) => view.join(":"))].join(" ");

export function parseNewcomer(line: string): { views: Waiting[]; videos: Set<string> } {
  const [, ...fields] = line.split(" ");
  const views = fields.map((field) => field.split(":") as Waiting);
  return { views, videos: new Set(views.map(([video]) => video)) };
}
