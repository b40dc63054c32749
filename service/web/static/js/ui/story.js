// What happened in a row, in words: a sentence to read or hear, and tags to set beside the row.

import { HERO, ending, isSet, stands } from "../verifier/rules.js";
import { cardName } from "./cards.js";

export const setName = (rules) => (rules === "tavern" ? "Perfect Row" : "Set");

const savedByHero = (row) => row.cards.includes(HERO) && (row.burned.length > 0 || heroGate(row));

const heroGate = (row) => row.cards[row.gate_at] === HERO;

/** The last row's tags, as [kind, label]. */
export function tagsOf(rows, rules) {
  const row = rows.at(-1);
  const jackpot = ending(rows) === "jackpot";
  const multiplied = stands(row) && row.multiplier > 1 && !jackpot;
  return [
    row.gate_at !== null && ["gate", "Gate"],
    savedByHero(row) && ["hero", `${cardName(HERO, rules)} saves`],
    isSet(row) && ["set", setName(rules)],
    multiplied && ["set", `${row.offer} × ${row.multiplier}`],
    !stands(row) && ["fell", "Misfortune"],
    jackpot && ["set", "Jackpot"],
  ].filter(Boolean);
}

/** The last row's story. */
export function storyOf(rows, rules) {
  const row = rows.at(-1);
  const name = (card) => cardName(card, rules);
  const burned = new Intl.ListFormat("en").format(row.burned.map((at) => name(row.cards[at])));
  return [
    `Row ${row.row}: ${row.dealt.map(name).join(", ")}.`,
    row.gate_at !== null &&
      `The ${name(row.dealt[row.gate_at])} burns, and the Gate’s ` +
        `${name(row.cards[row.gate_at])} takes its place.`,
    burned && `The ${burned} ${row.burned.length === 1 ? "burns" : "burn"}.`,
    savedByHero(row) && `The ${name(HERO)} saves the row.`,
    isSet(row) && `${setName(rules)}: points count ${row.multiplier} times.`,
    !stands(row) && "Misfortune: the tower falls.",
    ending(rows) === "jackpot" && "Jackpot: eight rows, and the Gate unused.",
  ]
    .filter(Boolean)
    .join(" ");
}
