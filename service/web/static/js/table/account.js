// The bar that makes any screenshot identify a hand: player, hand number and time, with balances.

import { byId, fill } from "../ui/dom.js";
import { utc } from "../ui/format.js";
import { needsRefill } from "./obstacles.js";

export function startClock() {
  const tick = () => fill(byId("clock"), utc(Date.now()));
  tick();
  setInterval(tick, 1000);
}

export function showAccount(session, money) {
  const { player, hand, table } = session;
  byId("account").hidden = byId("menu").hidden = !player;
  if (!player) return;
  fill(byId("player-id"), player.id);
  fill(byId("hand-number"), hand?.number ?? player.hands_played + 1);
  fill(byId("purse"), money.plain(player.purse));
  fill(byId("stack"), money.named(player.stack));
  byId("refill").hidden = !needsRefill(session);
  byId("open-rules").hidden = byId("leave").hidden = !table;
  byId("leave").disabled = player.hand !== null;
}
