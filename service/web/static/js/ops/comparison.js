// A statement's comparison with the log. It is green only if every row was compared, and agreed.

import { el } from "../ui/dom.js";
import { count, inWords, plural } from "../ui/format.js";
import { column, figure, grid, note } from "../ui/grid.js";
import { playerLink, sentence } from "./panels.js";

const MOST_SHOWN = 500;

/** Without the mismatches that are not shown, so that it is small enough for the tab to keep. */
export const abridged = (comparison) => ({
  ...comparison,
  breaks: comparison.breaks.slice(0, MOST_SHOWN),
});

/** A tone and its words, for a new comparison or a kept one. */
export function headline(comparison) {
  const { status, compared, mismatches, matched, of_wallet, outside_period: outside } = comparison;
  if (!compared) return ["bad", "Nothing was compared"];
  if (status === "behind") return ["warn", "The books are behind, so this match is not final"];
  if (mismatches) return ["bad", `${count(mismatches)} mismatch${mismatches === 1 ? "" : "es"}`];
  if (!matched) return ["warn", `Neither side has a ${of_wallet ? "call" : "transfer"}`];
  if (outside) return ["warn", "Only the rows within the period match"];
  return ["good", "The statement matches the log"];
}

function summary({ from, to, rows, matched, ignored, outside_period: outside }) {
  return [
    `${count(matched)} of ${plural(rows, "row")} matched, ${from} to ${to}.`,
    ignored && `Left out: ${plural(ignored, "row")} for fees, the operator's own money, or payments that nobody booked.`,
    outside && `Not compared: ${plural(outside, "row")} outside the period.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function mismatches({ breaks }, money) {
  const stated = ({ amount, currency }) => `${money.plain(amount)} ${currency ?? money.currency}`;
  const columns = [
    column("Kind", (each) => inWords(each.kind)),
    column("Detail", (each) => sentence(each.detail)),
    column("Reference", (each) => sentence(each.reference)),
    column("Player", (each) => playerLink(each.player)),
    figure("Row", (each) => each.row),
    figure("Statement", (each) => each.statement && stated(each.statement)),
    figure("Log", (each) => each.log && money.named(each.log.amount)),
  ];
  return grid("Mismatches", columns, breaks);
}

export function drawComparison(comparison, money) {
  const [tone, words] = headline(comparison);
  const causes = comparison.breaks.filter(({ kind }) => kind === "not_compared");
  const listed = comparison.compared && comparison.mismatches > 0;
  return [
    el(
      "div",
      { class: `verdict ${tone}` },
      el("h3", {}, words),
      causes.map(({ detail }) => el("p", {}, detail)),
      el("p", {}, summary(comparison)),
    ),
    listed && mismatches(comparison, money),
    listed &&
      comparison.mismatches > MOST_SHOWN &&
      note(`These are the first ${MOST_SHOWN}. The reconcile command lists them all.`),
  ];
}
