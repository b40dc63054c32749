// The notices under the account bar, which stay in view however the page is scrolled.
//
// A *standing* notice is drawn from the state, so it lasts exactly as long as its cause. *Trouble*
// tells of one failed move: the player can close it, and the next move or refresh clears it.

import { byId, sayIfNew } from "../ui/dom.js";
import { localTime } from "../ui/format.js";
import { obstacleToBet } from "./obstacles.js";
import { sentenceFor } from "./refusals.js";

export function showTrouble(text = null) {
  const news = text !== byId("standing").textContent && text;
  byId("trouble").hidden = !news;
  sayIfNew(byId("trouble-text"), news);
}

export const showAlarm = (text) => sayIfNew(byId("alarm"), text);

function farewell({ ended, connection }) {
  if (connection.isGuest) return "Your guest account has ended. Sit down to start a new one.";
  const over = ended.reason === "left" ? "You have left the game." : "Your session has ended.";
  const next = `${over} To play on, open the game again from your operator’s site.`;
  if (!ended.player) return `${next} If a hand was open, it is kept for you.`;
  const { hand } = ended.player;
  if (!hand) return next;
  const kept = `Your open hand is kept until ${localTime(hand.expires_at)}`;
  return `${next} ${kept}, and then cashed out for you.`;
}

/** In the lobby, only what holds at every table: it is judged at the cheapest open one. */
function easiestTable(tables) {
  return tables.toSorted((a, b) => a.paused - b.paused || a.min_stake - b.min_stake)[0];
}

function standing(session, money) {
  const { house, player } = session;
  if (session.ended) return null;
  if (!player) return !session.takesGuests && "To play, open this page from your operator’s site.";
  const table = session.table ?? easiestTable(session.tables);
  const code = table && obstacleToBet(player, table);
  return code && code !== "hand_open" && sentenceFor(code, { house, player, table, money });
}

export function showStanding(session, money) {
  sayIfNew(byId("ended"), session.ended && farewell(session));
  sayIfNew(byId("standing"), standing(session, money));
}
