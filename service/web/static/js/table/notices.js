// The notices under the account bar, which stay in view however the page is scrolled.
//
// A *standing* notice is drawn from the state, so it lasts exactly as long as its cause. *Trouble*
// tells of one failed move: the player can close it, and the next move or refresh clears it.

import { paragraph, t } from "../language.js";
import { byId, sayIfNew } from "../ui/dom.js";
import { localTime } from "../ui/format.js";
import { grantAt } from "./free-rounds.js";
import { obstacleToBet, obstacleToFreeRound } from "./obstacles.js";
import { sentenceFor } from "./refusals.js";

export function showTrouble(text = null) {
  const news = text !== byId("standing").textContent && text;
  byId("trouble").hidden = !news;
  sayIfNew(byId("trouble-text"), news);
}

export const showAlarm = (text) => sayIfNew(byId("alarm"), text);

function farewell({ ended, connection }) {
  if (connection.isGuest) return t("session.guest_ended");
  const hand = ended.player?.hand;
  return paragraph(
    t(ended.reason === "left" ? "session.left" : "session.ended"),
    t("session.open_again"),
    !ended.player && t("session.any_hand_kept"),
    hand && t("session.hand_kept", { time: localTime(hand.expires_at) }),
  );
}

/** In the lobby, only what holds at every table: it is judged at the cheapest open one. */
function easiestTable(tables) {
  return tables.toSorted((a, b) => a.paused - b.paused || a.min_stake - b.min_stake)[0];
}

function standing(session, money) {
  const { house, player } = session;
  if (session.ended) return null;
  if (!player) return !session.takesGuests && t("session.no_token");
  const table = session.table ?? easiestTable(session.tables);
  const obstacle = table && grantAt(player, table) ? obstacleToFreeRound : obstacleToBet;
  const code = table && obstacle(player, table);
  return code && code !== "hand_open" && sentenceFor(code, { house, player, table, money });
}

export function showStanding(session, money) {
  sayIfNew(byId("ended"), session.ended && farewell(session));
  sayIfNew(byId("standing"), standing(session, money));
  // At its own table, the tower shows the hand.
  const { missed, hand } = session;
  const told = missed && !hand && { number: missed.number, payout: money.named(missed.payout) };
  sayIfNew(byId("missed"), told && t("result.missed", told));
}
