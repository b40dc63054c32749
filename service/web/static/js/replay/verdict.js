// The headline over the checks, and the facts over the tower. Neither claims more than was checked.

import { drawChecks } from "../ui/checklist.js";
import { byId, el, fill, say } from "../ui/dom.js";
import { OUTCOMES, plural, utc } from "../ui/format.js";
import { pill } from "../ui/grid.js";
import { deckSize } from "../verifier/rules.js";

const STANDING = {
  passed: ["good", "As the signed log has it"],
  failed: ["bad", "Not borne out by the signed log"],
  skipped: ["plain", "Not checked against the signed log"],
};

function headline(results) {
  const number = (status) => results.filter((result) => result.status === status).length;
  if (number("failed")) return ["bad", `Failed ${number("failed")} of ${results.length} checks`];
  if (!number("skipped")) return ["good", `Passed all ${results.length} checks`];
  if (!number("passed")) return ["plain", "Drawn from the seeds, with nothing to compare"];
  return ["plain", `Passed ${plural(number("passed"), "check")}; ${number("skipped")} not checked`];
}

function showHeadline(tone, words) {
  byId("verdict").dataset.tone = tone;
  fill(byId("verdict-words"), words);
}

function identity(claim, hand, amount) {
  const [outcome, payout] = [claim.outcome ?? hand?.outcome, claim.payout ?? hand?.payout ?? null];
  const lines = [
    hand
      ? [hand.player, `hand ${hand.number}`, hand.table, utc(hand.settled_at)]
      : [`Hand ${claim.nonce}`, `${claim.rules} rules`, `deck of ${deckSize(claim)}`],
    [
      Object.hasOwn(OUTCOMES, outcome) ? OUTCOMES[outcome] : outcome,
      `stake ${amount(claim.stake)}`,
      hand?.free && "free round",
      payout !== null && `paid ${amount(payout)}`,
    ],
  ];
  return lines.map((parts) => el("span", {}, parts.filter(Boolean).join(" · ")));
}

function currencyPill({ currency }, inclusion) {
  if (!currency) return pill("plain", "Amounts in the smallest unit");
  return !inclusion.hasCurrency && pill("plain", "Currency not checked");
}

export function showVerdict({ claim, hand, checks, unit, amount }) {
  const { Inclusion } = checks;
  showHeadline(...headline(Object.values(checks)));
  fill(byId("checks"), drawChecks(checks));
  fill(byId("identity"), identity(claim, hand, amount));
  fill(byId("standing"), pill(...STANDING[Inclusion.status]), currencyPill(unit, Inclusion));
  const unchecked = Inclusion.unchecked?.join(", ");
  say(
    byId("unchecked"),
    unchecked ? `Not checked, as the hand’s events do not give it: ${unchecked}.` : null,
  );
}

/** The inputs have changed, and their verdict is a moment away. */
export const showChecking = () => showHeadline("plain", "Checking…");

/** The inputs cannot be checked. The tower stays as it was last drawn. */
export function withdrawVerdict(why) {
  showHeadline("warn", `Not checked: ${why}`);
  fill(byId("checks"));
  fill(byId("standing"), pill("warn", "Drawn from earlier values"));
  say(byId("unchecked"));
}
