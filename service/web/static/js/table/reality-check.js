// The reality check: play stops to show the time and the net result, until the player chooses.
// It waits for an open hand to end, so that it never comes between a player and a decision.

import { byId, sayIfNew } from "../ui/dom.js";
import { plural } from "../ui/format.js";

function result(net, money) {
  if (net === 0) return "You have neither won nor lost.";
  return `In all, you have ${net > 0 ? "won" : "lost"} ${money.named(Math.abs(net))}.`;
}

export function showRealityCheckIfDue({ launch, player }, money) {
  const dialog = byId("reality-check");
  if (!player || player.hand || !launch?.checkIsDue) return;
  const minutes = plural(Math.floor(launch.playedMs / 60_000), "minute");
  const text = `You have been playing for ${minutes}. ${result(launch.netOf(player), money)}`;
  sayIfNew(byId("reality-text"), text);
  if (dialog.open) return;
  dialog.showModal();
  byId("reality-title").focus(); // not a button, which one key too many would press
}
