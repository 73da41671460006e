import { Packer } from "../../pools/packing.ts";

/** Packs a key's state and receipts. Add a word, at the end, for any record that most keys will have. */
export const keyPacker = new Packer([
  "token-bucket",
  "sliding-window",
  "sliding-log",
  "fixed-window",
  "leaky-bucket",
  "ok",
  "ring,slots",
  "ring,hitsToday",
  "ring,slots,receiptCounts",
  "seconds,counts",
  "day,hits",
  "algorithm,rate,state,wholeAtMs",
  "limit,windowMs,burst",
  "limit,windowMs,burst,monthly",
  "atMs,missing,fullAtMs,spent",
  "atMs,used",
  "atMs,previous,current",
  "atMs,times,costs,used",
  "request,decision,charge",
  "allowed,reason,limit,remaining,resetMs,retryAfterMs,delayMs,limits",
  "name,limit,remaining,resetMs,windowMs,nextMs,retryAfterMs",
  "atMs,cost,resets,limits,resetsMs,counted",
  "limit,windowMs,burst,algorithm,name,slot",
  "atMs,policy,reason",
]);
