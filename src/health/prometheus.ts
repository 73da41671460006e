// Prometheus's text format, version 0.0.4.

export const PROMETHEUS_TYPE = "text/plain; version=0.0.4; charset=utf-8";

/** A sample with no value is left out, which Prometheus shows as a gap and not as a zero. */
export type Sample = [value: number | null | undefined, labels?: Record<string, string>];

export interface Metric {
  name: string;
  type: "counter" | "gauge";
  help: string;
  samples: Sample[];
}

const escapeLabel = (value: string): string => value.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n");

function sampleLine(name: string, [value, labels = {}]: Sample): string {
  if (value === null || value === undefined) return "";
  const pairs = Object.entries(labels).map(([label, text]) => `${label}="${escapeLabel(text)}"`);
  return `${name}${pairs.length > 0 ? `{${pairs.join(",")}}` : ""} ${value}\n`;
}

export const toPrometheus = (metrics: Metric[]): string =>
  metrics
    .flatMap(({ name, type, help, samples }) => [
      `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n`,
      ...samples.map((sample) => sampleLine(name, sample)),
    ])
    .join("");
