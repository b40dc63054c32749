// The headline over the checks. It claims no more than was checked.

import { drawChecks } from "../ui/checklist.js";
import { byId, fill } from "../ui/dom.js";
import { OUTCOMES, utc } from "../ui/format.js";

function headline(results) {
  const number = (status) => results.filter((result) => result.status === status).length;
  if (number("failed")) return ["bad", `Failed ${number("failed")} of ${results.length} checks`];
  if (!number("skipped")) return ["good", `Passed all ${results.length} checks`];
  if (!number("passed")) return ["plain", "Drawn from the seeds, with nothing to compare"];
  return ["plain", `Passed ${number("passed")} checks; ${number("skipped")} not checked`];
}

function identity(claim, hand) {
  if (!hand) return `Hand ${claim.nonce} · ${claim.rules} rules · stake ${claim.stake}`;
  const parts = [hand.player, `hand ${claim.nonce}`, hand.table, OUTCOMES[claim.outcome]];
  return [...parts, utc(hand.settled_at)].filter(Boolean).join(" · ");
}

export function showVerdict(claim, hand, checks) {
  const [tone, words] = headline(Object.values(checks));
  byId("verdict").dataset.tone = tone;
  fill(byId("verdict-words"), words);
  fill(byId("identity"), identity(claim, hand));
  fill(byId("checks"), drawChecks(checks));
}
