// The rules of one table, in its own words and figures, with examples that the engine scores.

import { cardName } from "../ui/cards.js";
import { byId, el, fill } from "../ui/dom.js";
import { bestReturn, edgeWarning } from "../ui/returns.js";
import { setName } from "../ui/story.js";
import { drawRows } from "../ui/tower.js";
import { readCards } from "../verifier/notation.js";
import { HERO, buildTower } from "../verifier/rules.js";

const SCORING = {
  classic: {
    offer: "the sum of its cards",
    set: "From that row on, points are multiplied by its number. A later set replaces it.",
    jackpot: "every card on the table, the Gate too, times the multiplier",
  },
  tavern: {
    offer: "the sum of its cards that are not burned, an Ace counting 1",
    set: "That row’s points, and no other’s, are multiplied by its number.",
    jackpot: "the points of rows 2 to 8 added together",
  },
};

export const roundingNote = (table, money) =>
  table.min_stake % table.par !== 0 &&
  ` Payouts here are rounded down, by less than ${money.named(1)}.` +
    " The return is for the least stake, which loses most to that.";

function chapters(table, money) {
  const hero = cardName(HERO, table.rules);
  const scoring = SCORING[table.rules];
  return [
    {
      title: "Deal or cash out",
      text:
        "Your bet deals the Gate, face down, and a row of two. After each row, take its payout or " +
        `deal the next, down to row 8. A row’s points are ${scoring.offer}; a ${hero} counts 0. ` +
        `It pays points × stake ÷ ${table.par}, so fewer than ${table.par} points is a loss. ` +
        `These examples stake ${money.named(table.min_stake)}.`,
      example: "3/34/567",
    },
    {
      title: "Burns and the Gate",
      text:
        "A number burns if it touches its own rank in the row above. Once in a hand, the Gate " +
        "takes the place of the leftmost burned card. If a card still burns, that is Misfortune: " +
        "the hand ends and pays nothing.",
      example: "5/34/362/5147",
    },
    {
      title: `The ${hero}`,
      text: `A row that holds a ${hero} stands whatever burns in it, and the Gate is kept.`,
      example: "5/34/3H2",
    },
    {
      title: setName(table.rules),
      text: `A row that stands with all its cards alike. ${scoring.set}`,
      example: "1/12/444",
    },
    {
      title: "Jackpot",
      text:
        `If row 8 stands with the Gate unused, it scores ${scoring.jackpot}. ` +
        "With the Gate spent, it pays like any other row.",
    },
    {
      title: "This table",
      text: [
        `Each hand has a fresh deck: ${table.copies} of each rank from 1 to 7, and ` +
          `${table.heroes} of the ${hero}. Stakes go up in steps of ${money.named(table.min_stake)}.`,
        ` A hand left idle is cashed out for you. Return to a best player: ${bestReturn(table)}. `,
        edgeWarning(table),
        roundingNote(table, money),
      ],
    },
  ];
}

function drawExample(example, table, money) {
  const cards = readCards(example);
  const rows = buildTower({ ...table, stake: table.min_stake }, cards);
  return el("div", { class: "tower-frame" }, drawRows({ rules: table.rules, rows, money }));
}

export function openRules(table, money) {
  const drawChapter = ({ title, text, example }) =>
    el(
      "section",
      {},
      el("div", {}, el("h3", {}, title), el("p", {}, text)),
      example && drawExample(example, table, money),
    );
  fill(byId("rules-title"), `${table.name}: the rules`);
  fill(byId("rules-text"), chapters(table, money).map(drawChapter));
  byId("rules").showModal();
}
