// How far a list that workers fill can be trusted. Loaded a second ago, it may still lack an hour.

import { el } from "../ui/dom.js";
import { plural, utc } from "../ui/format.js";

const PATIENCE_SECONDS = 10;

export const incomplete = ({ as_of, lag }) =>
  `Incomplete after ${utc(as_of)}: the workers have ${plural(lag, "event")} to go.`;

export const lastCompared = (time) =>
  time ? `Balances were last compared at ${utc(time)}.` : "Balances have never been compared.";

function gap(report, ofChecks) {
  const { lag, readers, behind, reconciled_at } = report;
  const late = lag > 0 && readers.some((reader) => reader.seconds > PATIENCE_SECONDS);
  if (late) return incomplete(report);
  return ofChecks && behind ? `Incomplete. ${lastCompared(reconciled_at)}` : null;
}

/** A warning, or a hidden place for one. `ofChecks` is for lists of what the checks have found. */
export async function coverage({ api }, ofChecks) {
  const words = await api.get("/v1/reports/reconciliation").then(
    (report) => gap(report, ofChecks)?.concat(" Is a worker running?"),
    (problem) => `It is not known whether this is complete. ${problem.message}`,
  );
  return el("p", { id: "coverage", class: "notice warn", hidden: !words }, words);
}
