// The table page: this wires its controls to the player's moves. There is no autoplay.

import { paragraph, t } from "../language.js";
import { amountIn, sayAmountsBack } from "../ui/amounts.js";
import { playerToken, takeFromAddress } from "../ui/credentials.js";
import { byId, onSubmit } from "../ui/dom.js";
import { Money } from "../ui/format.js";
import { Connection } from "./connection.js";
import { openHistory } from "./history.js";
import { Moves } from "./moves.js";
import { showTrouble } from "./notices.js";
import { Page, refresh } from "./page.js";
import { guardPresses } from "./presses.js";
import { Protection } from "./protection.js";
import { outage } from "./refusals.js";
import { openRules } from "./rulebook.js";
import { Session, forgetSession } from "./session.js";

function takeToken() {
  const earlier = playerToken.value;
  const taken = takeFromAddress("token", playerToken);
  if (playerToken.value !== earlier) forgetSession();
  return taken;
}

takeToken();
addEventListener("hashchange", () => takeToken() && location.reload());

function onDelay(problem, gaveUp) {
  const next = t(gaveUp ? "outage.given_up" : "outage.retrying");
  showTrouble(problem && paragraph(outage(problem), next));
}

const session = new Session(new Connection(onDelay));
const firstProblem = await refresh(session);
const money = new Money(session.house);
const moves = new Moves(session, money);
const page = new Page(session, money, (table, field) =>
  page.move(() => moves.sit(table, field), { tableId: table.id }),
);
const protection = new Protection(session, money, (action) => page.attempt(action));

// This is no move: a player can always leave, even while one is under way.
async function leaveGame(event) {
  event.preventDefault();
  await moves.leaveGame();
  page.show();
  if (session.launch.lobbyUrl) window.open(session.launch.lobbyUrl, "_top");
}

const onPress = (id, action) => byId(id).addEventListener("click", action);

onSubmit(byId("bet"), (fields) =>
  page.move(() => moves.bet(fields), { stake: amountIn(fields.stake, money) }),
);
onSubmit(byId("top-up"), ({ amount }) => page.move(() => moves.topUp(amount)));
onPress("deal", () => page.move(() => moves.choose("deal")));
onPress("cash-out", () => page.move(() => moves.choose("cash-out")));
onPress("leave", () => page.move(() => moves.leaveTable()));
onPress("refill", () => page.move(() => session.command("refills"), { limitKind: "deposit" }));
onPress("to-lobby", leaveGame);
onPress("stop-playing", leaveGame);
onPress("open-rules", () => openRules(session.table, money));
onPress("open-history", () => openHistory(session, money));
onPress("review-hands", () => openHistory(session, money));
onPress("open-limits", () => protection.open());
onPress("close-trouble", () => {
  showTrouble();
  page.restFocus();
});
for (const button of document.querySelectorAll("[data-closes]")) {
  button.addEventListener("click", () => byId(button.dataset.closes).close());
}

// The `close` event comes too late to acknowledge a check: a tick could open it again first.
const acknowledge = () => session.launch.acknowledgeCheck();
onPress("keep-playing", acknowledge);
byId("reality-check").addEventListener("cancel", acknowledge);
byId("reality-check").addEventListener("close", () => page.restFocus());

// A player who cannot bet may have been to the lobby's cashier.
addEventListener("focus", () => byId("standing").hidden || page.catchUp());
addEventListener("online", () => page.catchUp());
document.addEventListener("visibilitychange", () => page.catchUp());
setInterval(() => page.tick(), 1000);
guardPresses();
sayAmountsBack(money);
page.show(firstProblem);
