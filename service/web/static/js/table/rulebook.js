// The rules of one table, in its own words and figures, with examples that the engine scores.

import { paragraph, t } from "../language.js";
import { byId, el, fill } from "../ui/dom.js";
import { bestReturn, edgeWarning } from "../ui/returns.js";
import { drawRows } from "../ui/tower.js";
import { readCards } from "../verifier/notation.js";
import { buildTower } from "../verifier/rules.js";

export const returnNote = (table, money) => [
  paragraph(
    t("rules.return", { return: bestReturn(table) }),
    table.min_stake % table.par !== 0 && t("rules.rounding", { amount: money.named(1) }),
  ),
  " ",
  edgeWarning(table),
];

function chapters(table, money) {
  const { rules, par } = table;
  const stake = money.named(table.min_stake);
  return [
    {
      title: t("rules.deal_title"),
      text: paragraph(t("rules.deal"), t(`rules.${rules}.points`), t("rules.pays", { par, stake })),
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
        paragraph(
          t(`rules.${rules}.deck`, table),
          t("rules.steps", { step: stake }),
          t("rules.idle"),
        ),
        " ",
        returnNote(table, money),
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
  fill(byId("rules-title"), t("rules.title", { table: table.name }));
  fill(byId("rules-text"), chapters(table, money).map(drawChapter));
  byId("rules").showModal();
}
