// The bar that makes any screenshot identify a hand: player, hand number and time, with balances.

import { t } from "../language.js";
import { byId, fill } from "../ui/dom.js";
import { duration, timestamp } from "../ui/format.js";
import { needsRefill, obstacleToBet, obstacleToBuyIn } from "./obstacles.js";

/** Shows a value with its term, or hides both for null or false. */
function showFact(id, value) {
  byId(id).parentElement.hidden = !fill(byId(id), value).hasChildNodes();
}

export function showClocks({ launch }) {
  showFact("clock", timestamp(Date.now()));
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

/** Shows a link, or hides it if it has no address. */
function showLink(id, href) {
  byId(id).hidden = !href;
  if (href) byId(id).href = href;
}

/** Whether the player lacks the money to play, or for the move that was just refused. */
function hasTooLittle({ player, table, tables }, refusal) {
  const isShort = (code) => code?.startsWith("insufficient_");
  if (table) return isShort(refusal) || isShort(obstacleToBet(player, table));
  return isShort(refusal) || tables.some((each) => isShort(obstacleToBuyIn(player, each)));
}

function showMenu(session, refusal) {
  const { player, table, launch, rules } = session;
  byId("menu").hidden = !player && !launch?.lobbyUrl;
  byId("refill").hidden = !player || !needsRefill(session);
  byId("open-history").hidden = !player;
  byId("open-limits").hidden = !player || Boolean(rules?.protection_url);
  showLink("protection-link", player && rules?.protection_url);
  showLink("cashier", player && hasTooLittle(session, refusal) && launch?.cashierUrl);
  byId("open-rules").hidden = byId("leave").hidden = !table;
  byId("leave").disabled = Boolean(player?.hand);
  fill(byId("leave"), t(player?.wallet ? "menu.tables" : "menu.leave"));
  showLink("to-lobby", launch?.lobbyUrl);
  if (launch?.lobbyUrl) fill(byId("stop-playing"), t("menu.lobby"));
}

/** `refusal` is the code with which the last move was refused, if it was. */
export function showAccount(session, money, refusal) {
  const { player, hand, launch } = session;
  document.querySelector(".masthead nav").hidden = launch !== null;
  showMenu(session, refusal);
  showClocks(session);
  byId("account").hidden = !player;
  if (!player) return;
  showFact("player-id", player.id);
  showFact("hand-number", hand?.number ?? player.hands_played + 1);
  showBalances(session, money);
}
