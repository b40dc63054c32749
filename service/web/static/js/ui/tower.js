// The tower: eight rows of cards or empty places, each with its payout beside it.

import { t } from "../language.js";
import { HERO, LAST_ROW, cardsAbove, ending, gateSpent, isSet, stands } from "../verifier/rules.js";
import { cardName, drawCard } from "./cards.js";
import { el } from "./dom.js";
import { tagsOf } from "./story.js";

const classes = (flags) =>
  Object.keys(flags)
    .filter((name) => flags[name])
    .join(" ");

/** A card's place. `index` is its place in deal order. */
function place(view, index, label, flags, card) {
  const changed = view.changed?.includes(index);
  const attributes = {
    class: classes({ place: true, changed, ...flags }),
    "aria-label": changed ? `${label}, ${t("tower.changed")}` : label,
  };
  if (!view.onPick) return el("span", { ...attributes, role: "img" }, card);
  const onclick = () => view.onPick(index);
  return el("button", { ...attributes, type: "button", "data-index": index, onclick }, card);
}

function line(number, flags, cards, ...aside) {
  return el(
    "li",
    { class: classes({ row: true, ...flags }) },
    el("span", { class: "unseen" }, t("tower.row", { row: number })),
    el("span", { class: "row-number", "aria-hidden": "true" }, number),
    el("span", { class: "row-cards" }, cards),
    el("span", { class: "row-aside" }, aside),
  );
}

export const gateState = (rows) => t(gateSpent(rows) ? "tower.gate_spent" : "tower.gate_unused");

function gateLine(view) {
  const spent = gateSpent(view.rows);
  const label =
    view.gate === null
      ? t("tower.gate_down")
      : t("tower.gate_up", { card: cardName(view.gate, view.rules) });
  const card = place(view, 0, label, { spent }, drawCard(view.gate, view.rules));
  return line(1, {}, card, el("small", {}, gateState(view.rows)));
}

function emptyLine(number) {
  const places = Array.from({ length: number }, () => el("span", { class: "place" }));
  return line(
    number,
    { empty: true },
    places,
    el("span", { class: "unseen" }, t("tower.not_dealt")),
  );
}

/** `below` is the newest row, if it lies under this one: the cards that burned it are marked. */
function cardsOf(view, row, below) {
  const burns = (card, at) => below?.burned.includes(at) && below.cards[at] === card;
  return row.cards.map((card, at) => {
    const burned = row.burned.includes(at);
    const replaced = at === row.gate_at ? row.dealt[at] : null;
    const label = [
      cardName(card, view.rules),
      replaced !== null && t("tower.gate_for", { card: cardName(replaced, view.rules) }),
      burned && t("tower.burned"),
    ];
    const flags = {
      burned,
      swapped: replaced !== null,
      saviour: card === HERO && row.burned.length > 0,
      kindling: burns(card, at) || burns(card, at + 1),
    };
    const drawn = drawCard(card, view.rules, { burned, replaced });
    return place(view, cardsAbove(row.row) + at, label.filter(Boolean).join(", "), flags, drawn);
  });
}

function dealtLine(view, row) {
  const { rows, rules, money, played = rows.length + 1 } = view;
  const declined = row.row > played;
  const tags = tagsOf(rows.slice(0, row.row - 1), rules);
  const flags = {
    declined,
    current: row.row === Math.min(played, rows.length + 1),
    fresh: view.animate && row === rows.at(-1),
    set: isSet(row),
    fallen: !stands(row),
  };
  return line(
    row.row,
    flags,
    cardsOf(view, row, row === rows.at(-2) ? rows.at(-1) : null),
    el("b", {}, el("span", { class: "unseen" }, t("tower.pays"), " "), money.plain(row.payout)),
    el(
      "span",
      { class: "tags" },
      tags.map(([kind, label]) => el("small", { class: `tag ${kind}` }, label)),
    ),
    declined &&
      el("small", { class: row.row === played + 1 ? "cut" : "unseen" }, t("tower.declined")),
  );
}

/**
 * `view` is {rules, gate, rows, money} and, optionally: `played`, the last row that the player
 * took; `animate`; `changed`, indexes of cards to mark; `onPick`, which makes each card a button.
 */
export function drawTower(view) {
  const lines = [gateLine(view), ...view.rows.map((row) => dealtLine(view, row))];
  while (lines.length < LAST_ROW) lines.push(emptyLine(lines.length + 1));
  const jackpot = ending(view.rows) === "jackpot" && (view.played ?? LAST_ROW) === LAST_ROW;
  return el(
    "ol",
    { class: classes({ tower: true, jackpot }), "aria-label": t("tower.name") },
    lines,
  );
}

/** The dealt rows alone, as an illustration. */
export const drawRows = (view) =>
  el(
    "ol",
    { class: "tower", "aria-label": t("tower.example") },
    view.rows.map((row) => dealtLine(view, row)),
  );
