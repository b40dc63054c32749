// The choice of tables.

import { t } from "../language.js";
import { drawCard } from "../ui/cards.js";
import { byId, el, fill, onSubmit } from "../ui/dom.js";
import { facts, pill } from "../ui/grid.js";
import { HERO, deckSize } from "../verifier/rules.js";
import { grantAt } from "./free-rounds.js";
import { buyInRange, obstacleToBuyIn } from "./obstacles.js";
import { sentenceFor } from "./refusals.js";
import { openRules, returnNote } from "./rulebook.js";

const USUAL_BUY_IN_STAKES = 20;

function buyInField(table, player, money) {
  const { min, max: affordable } = buyInRange(player, table);
  const max = affordable < min ? table.max_buy_in : affordable;
  const value = Math.max(min, Math.min(table.min_stake * USUAL_BUY_IN_STAKES, max));
  const attributes = { "data-amount": true, inputmode: "decimal", autocomplete: "off" };
  const field = el("input", { name: "amount", value: money.plain(value), ...attributes });
  const label = t("lobby.buy_in", { least: money.plain(min), most: money.plain(max) });
  return el("label", {}, label, field);
}

function drawTable(table, { player, house, takesGuests }, money, onSit) {
  const obstacle = obstacleToBuyIn(player, table);
  const closed = obstacle !== null || (!player && !takesGuests);
  const tooDear = obstacle === "insufficient_purse";
  const grant = grantAt(player, table);
  const sample = [table.rules === "tavern" ? 1 : 7, null, HERO];
  const form = el(
    "form",
    { class: "panel stack table-card", "aria-label": table.name, novalidate: true },
    el(
      "div",
      { class: "heading" },
      el("h2", {}, table.name),
      el(
        "span",
        { class: "fan" },
        sample.map((card) => drawCard(card, table.rules)),
      ),
    ),
    facts({
      [t("lobby.stakes")]: t("lobby.range", {
        least: money.plain(table.min_stake),
        most: money.plain(table.max_stake),
      }),
      [t("lobby.deck")]: t("lobby.cards", { count: deckSize(table) }),
      [t("lobby.scoring")]: t(`lobby.rules.${table.rules}`),
    }),
    el(
      "p",
      { class: "hint" },
      returnNote(table, money),
      table.paused && pill("bad", t("lobby.paused")),
      grant && pill("good", t("free.tile", { count: grant.left })),
    ),
    tooDear && el("p", { class: "hint" }, sentenceFor(obstacle, { house, player, table, money })),
    el(
      "div",
      { class: "inline-form" },
      !player?.wallet && buyInField(table, player, money),
      el("button", { class: "primary", disabled: closed }, t("lobby.sit")),
      el("button", { type: "button", onclick: () => openRules(table, money) }, t("menu.rules")),
    ),
  );
  return onSubmit(form, ({ amount }) => onSit(table, amount));
}

let drawnFrom = null;

export function showLobby(session, money, onSit) {
  byId("guest-note").hidden = !session.takesGuests || session.player !== null;
  const { player, suggestedTable: suggested } = session;
  const tables = suggested && !obstacleToBuyIn(player, suggested) ? [suggested] : session.tables;
  // Drawing again would throw away what the player has typed, so it waits for a reason.
  const source = JSON.stringify(
    tables.map((table) => [
      table,
      buyInRange(player, table),
      obstacleToBuyIn(player, table),
      grantAt(player, table),
      !player,
    ]),
  );
  if (source === drawnFrom) return;
  drawnFrom = source;
  fill(
    byId("tables"),
    tables.map((table) => drawTable(table, session, money, onSit)),
  );
}
