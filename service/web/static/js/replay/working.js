// How the bytes became a row's cards: each HMAC block, and the pick that each of its words made.

import { t } from "../language.js";
import { cardName } from "../ui/cards.js";
import { el } from "../ui/dom.js";
import { cardsAbove } from "../verifier/rules.js";

const HEADINGS = [t("working.word"), t("working.left"), t("working.index"), t("working.card")];

function drawPick({ word, among, index, card, isGate }, rules) {
  const cells = [word.toString(16).padStart(8, "0"), among, index];
  return el(
    "tr",
    {},
    cells.map((cell) => el("td", {}, cell)),
    el("td", {}, isGate && `${t("tower.gate")} `, el("b", {}, cardName(card, rules))),
  );
}

function drawBlock(picks, rules) {
  const [{ message, block }] = picks;
  const headings = HEADINGS.map((heading) => el("th", { scope: "col" }, heading));
  const rows = picks.map((pick) => drawPick(pick, rules));
  const digest = el("code", { class: "digest" }, block.match(/.{8}/g).join(" "));
  return el(
    "table",
    {},
    el("caption", {}, el("code", {}, t("working.hmac", { message })), digest),
    el("thead", {}, el("tr", {}, headings)),
    el("tbody", {}, rows),
  );
}

/** Row 2 is shown with the Gate, which is drawn just before it. */
export function drawWorking(picks, rules, row) {
  const shown = picks
    .with(0, { ...picks[0], isGate: true })
    .slice(row === 2 ? 0 : cardsAbove(row), cardsAbove(row + 1));
  const blocks = [...new Set(shown.map((pick) => pick.block))];
  const picksFrom = (block) => shown.filter((pick) => pick.block === block);
  return blocks.map((block) => drawBlock(picksFrom(block), rules));
}
