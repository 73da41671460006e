export const whole = (number) => Math.round(number).toLocaleString("en-US");

/** Prints rows as a Markdown table, ready for the docs. */
export function printTable(headings, rows) {
  const lines = [headings, headings.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  console.log(`\n${lines.join("\n")}`);
}
