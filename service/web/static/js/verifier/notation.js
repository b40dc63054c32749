// Cards as a line of text: the Gate, then each row, as in "5/34/3H2".

import { t } from "../language.js";
import { HERO, intoRows } from "./rules.js";

const LETTERS = { H: HERO, K: HERO, A: 1 };

export const writeCard = (card) => (card === HERO ? "H" : String(card));

export const writeCards = (cards) =>
  intoRows(cards)
    .map((row) => row.map(writeCard).join(""))
    .join("/");

/** The cards of a line. Spaces, commas and slashes only separate. */
export function readCards(text) {
  const signs = [...text.toUpperCase().replace(/[\s,/[\]]/g, "")];
  const stranger = signs.find((sign) => !/[0-7HKA]/.test(sign));
  if (stranger) throw new RangeError(t("mistake.card", { sign: stranger }));
  const cards = signs.map((sign) => LETTERS[sign] ?? Number(sign));
  if (cards.length < 3 || intoRows(cards).flat().length !== cards.length) {
    throw new RangeError(t("mistake.rows"));
  }
  return cards;
}
