// The bar that makes any screenshot identify a hand: player, hand number and time, with balances.

import { byId, fill, say } from "../ui/dom.js";
import { utc } from "../ui/format.js";
import { restrictionOn } from "../ui/limits.js";

export function startClock() {
  const tick = () => fill(byId("clock"), utc(Date.now()));
  tick();
  setInterval(tick, 1000);
}

/** What keeps the visitor from betting, or null. */
function obstacle({ player, house, table }) {
  if (!player && !house.demo) return "To play, open this page from your operator’s site.";
  const paused = house.paused || table?.paused;
  return (player && restrictionOn(player)) ?? (paused ? "Betting is paused for now." : null);
}

export function showAccount(session, money) {
  const { player, hand, house, table, tables } = session;
  byId("account").hidden = byId("menu").hidden = !player;
  byId("place-bet").disabled = obstacle(session) !== null;
  say(byId("standing"), obstacle(session));
  if (!player) return;
  fill(byId("player-id"), player.id);
  fill(byId("hand-number"), hand?.number ?? player.hands_played + 1);
  fill(byId("purse"), money.plain(player.purse));
  fill(byId("stack"), money.named(player.stack));
  const short = tables.some((each) => player.purse < each.min_buy_in);
  byId("refill").hidden = !house.demo || !short || restrictionOn(player) !== null;
  byId("open-rules").hidden = byId("leave").hidden = !table;
  byId("leave").disabled = player.hand !== null;
}
