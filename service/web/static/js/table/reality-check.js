// The reality check: play stops to show the time and the net result, until the player chooses.
// It waits for an open hand to end, so that it never comes between a player and a decision.

import { paragraph, t } from "../language.js";
import { byId, sayIfNew } from "../ui/dom.js";

function result(net, money) {
  if (net === 0) return t("reality.even");
  return t(net > 0 ? "reality.won" : "reality.lost", { amount: money.named(Math.abs(net)) });
}

export function showRealityCheckIfDue({ launch, player }, money) {
  const dialog = byId("reality-check");
  if (!player || player.hand || !launch?.checkIsDue) return;
  const played = t("reality.played", { count: Math.floor(launch.playedMs / 60_000) });
  sayIfNew(byId("reality-text"), paragraph(played, result(launch.netOf(player), money)));
  if (dialog.open) return;
  dialog.showModal();
  byId("reality-title").focus(); // not a button, which one key too many would press
}
