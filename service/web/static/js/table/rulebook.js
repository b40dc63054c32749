// The rules of one table, in its own words and figures, with examples that the engine scores.

import { paragraph, t } from "../language.js";
import { byId, el, fill } from "../ui/dom.js";
import { listOf } from "../ui/format.js";
import { bestReturn, edgeWarning } from "../ui/returns.js";
import { drawRows } from "../ui/tower.js";
import { readCards } from "../verifier/notation.js";
import { buildTower } from "../verifier/rules.js";
import { takesStake } from "./obstacles.js";

export const returnNote = (table, money, stake = table.min_stake) => [
  paragraph(
    t("rules.return", { stake: money.named(stake), return: bestReturn(table, stake) }),
    stake % table.par !== 0 && t("rules.rounding", { amount: money.named(1) }),
  ),
  " ",
  edgeWarning(table),
];

function stakesNote({ stakes, min_stake, max_stake, largest_payout }, money) {
  const named = (amount) => money.named(amount);
  return paragraph(
    stakes
      ? t("rules.listed", { stakes: listOf(stakes.map(named)) })
      : t("rules.steps", { step: named(min_stake) }),
    t("rules.largest", { payout: named(largest_payout), stake: named(max_stake) }),
  );
}

function chapters(table, money, stake) {
  const { rules, par } = table;
  return [
    {
      title: t("rules.deal_title"),
      text: paragraph(
        t("rules.deal"),
        t(`rules.${rules}.points`),
        t("rules.pays", { par, stake: money.named(stake) }),
      ),
      example: "3/34/567",
    },
    { title: t("rules.burns_title"), text: t("rules.burns"), example: "5/34/362/5147" },
    { title: t(`rules.${rules}.hero_title`), text: t(`rules.${rules}.hero`), example: "5/34/3H2" },
    {
      title: t(`tower.set.${rules}`),
      text: paragraph(t("rules.set"), t(`rules.${rules}.set`)),
      example: "1/12/444",
    },
    { title: t("outcome.jackpot"), text: t(`rules.${rules}.jackpot`) },
    {
      title: t("rules.table_title"),
      text: [
        paragraph(t(`rules.${rules}.deck`, table), stakesNote(table, money), t("rules.idle")),
        " ",
        returnNote(table, money, stake),
      ],
    },
  ];
}

function drawExample(example, table, money, stake) {
  const cards = readCards(example);
  const rows = buildTower({ ...table, stake }, cards);
  return el("div", { class: "tower-frame" }, drawRows({ rules: table.rules, rows, money }));
}

/** The figures are for the stake that the player has chosen, or else for the smallest. */
export function openRules(table, money, chosen = null) {
  const stake = takesStake(table, chosen) ? chosen : table.min_stake;
  const drawChapter = ({ title, text, example }) =>
    el(
      "section",
      {},
      el("div", {}, el("h3", {}, title), el("p", {}, text)),
      example && drawExample(example, table, money, stake),
    );
  fill(byId("rules-title"), t("rules.title", { table: table.name }));
  fill(byId("rules-text"), chapters(table, money, stake).map(drawChapter));
  byId("rules").showModal();
}
