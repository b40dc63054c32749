// The headline over the checks, and the facts over the tower. Neither claims more than was checked.

import { t } from "../language.js";
import { drawChecks } from "../ui/checklist.js";
import { byId, el, fill, say } from "../ui/dom.js";
import { OUTCOMES, timestamp } from "../ui/format.js";
import { pill } from "../ui/grid.js";
import { deckSize } from "../verifier/rules.js";

const TONES = { passed: "good", failed: "bad", skipped: "plain" };

function headline(results) {
  const number = (status) => results.filter((result) => result.status === status).length;
  const [passed, failed, skipped] = ["passed", "failed", "skipped"].map(number);
  if (failed) return ["bad", t("verdict.failed", { count: failed, all: results.length })];
  if (!skipped) return ["good", t("verdict.passed", { count: passed })];
  if (!passed) return ["plain", t("verdict.nothing")];
  return ["plain", t("verdict.partly", { count: passed, skipped })];
}

function showHeadline(tone, words) {
  byId("verdict").dataset.tone = tone;
  fill(byId("verdict-words"), words);
}

function identity(claim, hand, { Payout, Inclusion }, amount) {
  const isPaid = [Payout, Inclusion].some(({ status }) => status === "passed");
  const [outcome, payout] = [claim.outcome ?? hand?.outcome, claim.payout ?? hand?.payout ?? null];
  const lines = [
    hand
      ? [hand.player, t("verdict.hand", hand), hand.table, timestamp(hand.settled_at)]
      : [
          t("verdict.hand", { number: claim.nonce }),
          t("verdict.rules", claim),
          t("verdict.deck", { size: deckSize(claim) }),
        ],
    [
      Object.hasOwn(OUTCOMES, outcome) ? OUTCOMES[outcome] : outcome,
      t("verdict.stake", { amount: amount(claim.stake) }),
      hand?.free && t("verdict.free"),
      payout !== null && t(isPaid ? "verdict.paid" : "verdict.claimed", { amount: amount(payout) }),
    ],
  ];
  return lines.map((parts) => el("span", {}, parts.filter(Boolean).join(" · ")));
}

function currencyPill({ currency }, inclusion) {
  if (!currency) return pill("plain", t("verdict.no_currency"));
  return !inclusion.hasCurrency && pill("plain", t("verdict.currency_unchecked"));
}

export function showVerdict({ claim, hand, checks, unit, amount }) {
  const { Inclusion } = checks;
  showHeadline(...headline(Object.values(checks)));
  fill(byId("checks"), drawChecks(checks));
  fill(byId("identity"), identity(claim, hand, checks, amount));
  const standing = pill(TONES[Inclusion.status], t(`verdict.log.${Inclusion.status}`));
  fill(byId("standing"), standing, currencyPill(unit, Inclusion));
  const unchecked = Inclusion.unchecked?.join(", ");
  say(byId("unchecked"), unchecked ? t("verdict.unchecked", { fields: unchecked }) : null);
}

/** The inputs have changed, and their verdict is a moment away. */
export const showChecking = () => showHeadline("plain", t("verdict.checking"));

/** The inputs cannot be checked. The tower stays as it was last drawn. */
export function withdrawVerdict(words) {
  showHeadline("warn", words);
  fill(byId("checks"));
  fill(byId("standing"), pill("warn", t("verdict.earlier_values")));
  say(byId("unchecked"));
}
