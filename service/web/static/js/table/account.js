// The bar that makes any screenshot identify a hand: player, hand number and time, with balances.

import { t } from "../language.js";
import { byId, fill } from "../ui/dom.js";
import { duration, utc } from "../ui/format.js";
import { needsRefill } from "./obstacles.js";

/** Shows a value with its term, or hides both for null or false. */
function showFact(id, value) {
  byId(id).parentElement.hidden = !fill(byId(id), value).hasChildNodes();
}

export function showClocks({ launch }) {
  showFact("clock", utc(Date.now()));
  showFact("played", launch && duration(Math.max(0, launch.playedMs)));
}

function showBalances({ player, launch }, money) {
  const { wallet, purse, stack } = player;
  showFact(
    "balance",
    wallet && (wallet.balance === null ? t("account.unknown") : money.named(wallet.balance)),
  );
  showFact("purse", !wallet && money.plain(purse));
  showFact("stack", !wallet && money.named(stack));
  showFact("net", launch && money.signed(launch.netOf(player)));
}

function showMenu(session) {
  const { player, table, launch } = session;
  byId("menu").hidden = !player && !launch?.lobbyUrl;
  byId("refill").hidden = !player || !needsRefill(session);
  byId("open-history").hidden = byId("open-limits").hidden = !player;
  byId("open-rules").hidden = byId("leave").hidden = !table;
  byId("leave").disabled = Boolean(player?.hand);
  fill(byId("leave"), t(player?.wallet ? "menu.tables" : "menu.leave"));
  byId("to-lobby").hidden = !launch?.lobbyUrl;
  if (!launch?.lobbyUrl) return;
  byId("to-lobby").href = launch.lobbyUrl;
  fill(byId("stop-playing"), byId("to-lobby").textContent);
}

export function showAccount(session, money) {
  const { player, hand, launch } = session;
  document.querySelector(".masthead nav").hidden = launch !== null;
  showMenu(session);
  showClocks(session);
  byId("account").hidden = !player;
  if (!player) return;
  showFact("player-id", player.id);
  showFact("hand-number", hand?.number ?? player.hands_played + 1);
  showBalances(session, money);
}
