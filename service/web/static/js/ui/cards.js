// The cards. Each is a window of the tower, drawn on a 40 by 50 grid and coloured by cards.css.

import { t } from "../language.js";
import { writeCard } from "../verifier/notation.js";
import { HERO } from "../verifier/rules.js";
import { svg } from "./dom.js";

const WINDOW = "M6 39V19Q6 8 20 4Q34 8 34 19V39Z";
const PORTCULLIS = "M13 7.5V39M20 4V39M27 7.5V39M6.5 16H33.5M6 24H34M6 32H34";
const SHIELD = "M20 12L29 15V23Q29 31 20 36Q11 31 11 23V15Z";
const STAR = "M20 16L21.7 21.3L26 23L21.7 24.7L20 31L18.3 24.7L14 23L18.3 21.3Z";
const CROWN = "M11 30L9.5 17L15.5 22L20 13L24.5 22L30.5 17L29 30ZM11 32H29V34.5H11Z";
const FLAME =
  "M0 -5Q4.5 -1 3.5 2Q2.7 4.6 0 4.6Q-3.6 4.4 -3.6 1Q-3.5 -1 -2 -2.2Q-1.8 -.5 -.8 -.3Q-1.2 -3 0 -5Z";

export function cardName(card, rules) {
  if (card === HERO) return t(`card.${rules}`);
  return card === 1 && rules === "tavern" ? t("card.ace") : String(card);
}

/** A card's face bears the same letter in every language, as the cards' notation does. */
const letter = (card, rules) =>
  (rules === "tavern" && { [HERO]: "K", 1: "A" }[card]) || writeCard(card);

const path = (name, d) => svg("path", { class: name, d });

function pips(rank) {
  const diamond = (_, at) => `M${20 + (at - (rank - 1) / 2) * 4.2} 42.4l1.7 2l-1.7 2l-1.7 -2Z`;
  return path("emblem", Array.from({ length: rank }, diamond).join(""));
}

function picture(card, rules) {
  if (card === null) return [path("bars", PORTCULLIS), path("bars", "M6 44H34")];
  if (card !== HERO) {
    return [svg("text", { x: 20, y: 32.5 }, letter(card, rules)), pips(card)];
  }
  const emblem = rules === "tavern" ? path("emblem", CROWN) : path("emblem", SHIELD + STAR);
  return [emblem, path("bars", "M13 44H27")];
}

const badge = (name, x, content) =>
  svg("g", { class: name, transform: `translate(${x} 5)` }, svg("circle", { r: 7 }), content);

/**
 * A card, or the face-down Gate for null. A burned card wears a flame, and the Gate, once played,
 * wears the card that it replaced.
 */
export function drawCard(card, rules, { burned = false, replaced = null } = {}) {
  const struck = () => [
    svg("text", { y: 3.6 }, letter(replaced, rules)),
    path("strike", "M-5 5L5 -5"),
  ];
  return svg(
    "svg",
    { class: `card rank-${card ?? "gate"}`, viewBox: "0 0 40 50", "aria-hidden": "true" },
    svg("rect", { width: 40, height: 50, rx: 4 }),
    path("window", WINDOW),
    picture(card, rules),
    replaced !== null && badge("replaced", 5, struck()),
    burned && badge("flame", 35, svg("path", { d: FLAME })),
  );
}
