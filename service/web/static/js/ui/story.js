// What happened in a row, in words: a sentence to read or hear, and tags to set beside the row.

import { paragraph, t } from "../language.js";
import { HERO, ending, isSet, stands } from "../verifier/rules.js";
import { cardName } from "./cards.js";
import { listOf } from "./format.js";

const savedByHero = (row) => row.cards.includes(HERO) && (row.burned.length > 0 || heroGate(row));

const heroGate = (row) => row.cards[row.gate_at] === HERO;

/** The last row's tags, as [kind, label]. */
export function tagsOf(rows, rules) {
  const row = rows.at(-1);
  const jackpot = ending(rows) === "jackpot";
  const multiplied = stands(row) && row.multiplier > 1 && !jackpot;
  return [
    row.gate_at !== null && ["gate", t("tower.gate")],
    savedByHero(row) && ["hero", t(`tower.saves.${rules}`)],
    isSet(row) && ["set", t(`tower.set.${rules}`)],
    multiplied && ["set", `${row.offer} × ${row.multiplier}`],
    !stands(row) && ["fell", t("outcome.misfortune")],
    jackpot && ["set", t("outcome.jackpot")],
  ].filter(Boolean);
}

/** The last row's story. */
export function storyOf(rows, rules) {
  const row = rows.at(-1);
  const name = (card) => cardName(card, rules);
  const burned = row.burned.map((at) => name(row.cards[at]));
  return paragraph(
    t("story.row", { row: row.row, cards: row.dealt.map(name).join(", ") }),
    row.gate_at !== null &&
      t("story.gate", { burned: name(row.dealt[row.gate_at]), gate: name(row.cards[row.gate_at]) }),
    burned.length > 0 && t("story.burns", { count: burned.length, cards: listOf(burned) }),
    savedByHero(row) && t(`story.saved.${rules}`),
    isSet(row) && t(`story.set.${rules}`, { times: row.multiplier }),
    !stands(row) && t("story.misfortune"),
    ending(rows) === "jackpot" && t("story.jackpot"),
  );
}
