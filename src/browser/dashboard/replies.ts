// The shapes of what the API answers.
import type { ConfigDocument } from "../../config/schema.ts";
import type * as core from "../../core/decision.ts";
import type * as callers from "../../pages/callers/schemas.ts";
import type * as payouts from "../../payouts/schemas.ts";
import type * as views from "../../views/schemas.ts";

export type { Health } from "../../health/schemas.ts";
export type { KeyTotals } from "../../hits/schemas.ts";
export type { Change as HistoryEntry } from "../../http/history/schemas.ts";
export type { Subject } from "../../pages/callers/schemas.ts";
export type { CaseDetail, CaseSummary as Case } from "../../payouts/cases/schemas.ts";
export type { Bot, MonthSummary, VideoRow } from "../../payouts/schemas.ts";
export type { FieldError } from "../../platform/input/validate.ts";
export type { HoldDetail as Hold } from "../../views/schemas.ts";

export interface LimitSpec {
  limit?: number;
  window?: string;
  algorithm?: string;
  name?: string;
  unit?: string;
}
export interface Policy {
  limits: LimitSpec[];
  overrides: Record<string, { limits: LimitSpec[] }>;
  blocked: string[];
  exempt: string[];
  shadow: boolean;
  assignable: boolean;
  penalties?: string[];
}
export interface Rate {
  from: string;
  microsPerView: number;
  creator?: string;
  country?: string;
}
export type Config = Omit<ConfigDocument, "policies"> & { policies: Record<string, Policy> };
export type Site = Config["sites"][number];
export type Rule = Site["rules"][number];
export interface Warning {
  code: string;
  detail: string;
  days?: string[];
}

export type LimitStatus = Omit<core.LimitStatus, "kind"> & { unit?: string; kind?: string };
export type Decision = Omit<core.Decision, "reason" | "limits"> & { reason: string; limits: LimitStatus[] };
export interface Assignment {
  key: string;
  policy: string | null;
  timeZone?: string | null;
  billingDay?: number | null;
}
export interface Assignments {
  assignments: Assignment[];
  cursor?: string;
}
export type CallerDetail = Omit<callers.CallerDetail, "assignment" | "budgets"> & {
  assignment: Assignment | null;
  budgets: { policy: string; inUse: boolean; decision: Decision }[];
};
export type CallerMatches = callers.CallerMatches;
export interface UsageRow {
  day: string;
  key: string;
  hits: number;
  allowed: number;
  denied: number;
  used: Record<string, number>;
}

export interface Owners {
  creator: string | null;
  shares?: Record<string, number> | null;
}
export interface CatalogueVideo extends Owners {
  video: string;
  durationMs: number | null;
  carriedViews: number;
  promoted?: boolean;
}
export type VideoDetail = views.VideoDetail & CatalogueVideo;
export type TopVideo = views.TopVideo & Owners;

export type Recount = payouts.Recount & { posted?: boolean; restate?: boolean; note?: string | null };
export interface Recounts {
  recounts: Recount[];
  cursor?: string;
}
export interface DayAmount {
  creator: string | null;
  video: string;
  percent: number;
  views: number;
  rates: { microsPerView: number; views: number }[];
  micros: number;
}
export type StatementRow = payouts.StatementRow & { manualMicros: number; withheldMicros: number };
export interface Totals {
  creators: number;
  views: number;
  payMinorUnits: number;
  withheldMicros: number;
}
export type Statement = Omit<payouts.Statement, "creators" | "warnings" | "totals"> & {
  creators: StatementRow[];
  warnings: Warning[];
  totals?: Totals;
};
export interface Entry {
  kind: string;
  id: string;
  day: string | null;
  views: number;
  micros: number;
  reason: string;
  at: string;
}
export interface Adjustment {
  id: string;
  creator: string;
  micros: number;
  currency: string;
  note: string;
  at: string;
}
export interface Import {
  id: string;
  at: string;
  imported: number;
  days: string[];
  voided?: boolean;
}
export interface Imports {
  imports: Import[];
  cursor?: string;
}
export interface Erasure {
  id: string;
  status: string;
  startedAt: string;
  error: string | null;
}
