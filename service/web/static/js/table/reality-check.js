// The reality check: play stops to show the time and the net result, until the player chooses.
// It waits for an open hand to end, so that it never comes between a player and a decision.
//
// Where the brand has an interval, the server keeps the time and refuses a bet. Otherwise this page
// keeps the session's.

import { paragraph, t } from "../language.js";
import { byId, sayIfNew } from "../ui/dom.js";

function result(net, money) {
  if (net === 0) return t("reality.even");
  return t(net > 0 ? "reality.won" : "reality.lost", { amount: money.named(Math.abs(net)) });
}

/** How long the player has played, if a check is due. */
function dueAfterMs({ launch, rules, uncheckedSince }) {
  if (uncheckedSince) return (launch?.now ?? Date.now()) - Date.parse(uncheckedSince);
  return !rules?.reality_check_minutes && launch?.checkIsDue ? launch.playedMs : null;
}

export function showRealityCheckIfDue(session, money) {
  const { launch, player } = session;
  const [dialog, playedMs] = [byId("reality-check"), dueAfterMs(session)];
  if (!player || player.hand || playedMs === null) return;
  const minutes = Math.max(
    Math.floor(playedMs / 60_000),
    session.rules?.reality_check_minutes ?? 0,
  );
  const played = t("reality.played", { count: minutes });
  sayIfNew(byId("reality-text"), paragraph(played, launch && result(launch.netOf(player), money)));
  if (dialog.open) return;
  dialog.showModal();
  byId("reality-title").focus(); // not a button, which one key too many would press
}
