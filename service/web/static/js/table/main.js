// The table page: this wires its controls to the player's moves. There is no autoplay.

import { paragraph, t } from "../language.js";
import { sayAmountsBack } from "../ui/amounts.js";
import { playerToken, takeFromAddress } from "../ui/credentials.js";
import { byId, onSubmit } from "../ui/dom.js";
import { Money } from "../ui/format.js";
import { Connection } from "./connection.js";
import { grantAt } from "./free-rounds.js";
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

/** A session's `url` names its language. An address that was built from the token alone does not. */
async function keepToSessionLanguage(launch) {
  const search = new URLSearchParams(location.search);
  if (!launch?.language || search.has("language")) return;
  search.set("language", launch.language);
  history.replaceState(history.state, "", `?${search}`);
  await new Promise(() => location.reload());
}

takeToken();
addEventListener("hashchange", () => takeToken() && location.reload());

function onDelay(problem, gaveUp) {
  const next = t(gaveUp ? "outage.given_up" : "outage.retrying");
  showTrouble(problem && paragraph(outage(problem), next));
}

const session = new Session(new Connection(onDelay));
const firstProblem = await refresh(session);
await keepToSessionLanguage(session.launch);
const money = new Money(session.player ?? session.house);
const moves = new Moves(session, money);
const page = new Page(session, money, (table, field) =>
  page.move(() => moves.sit(table, field), { tableId: table.id }),
);
const protection = new Protection(session, money, (action) => page.attempt(action));

// This is no move: a player can always leave, even while one is under way.
async function leaveGame(event) {
  event.preventDefault();
  await moves.leaveGame();
  session.uncheckedSince = null;
  byId("reality-check").close();
  page.show();
  if (session.launch?.lobbyUrl) window.open(session.launch.lobbyUrl, "_top");
}

function bet({ stake, reference: free }) {
  const wager = {
    stake,
    free,
    client_seed: byId("client-seed").value,
    cash_out_at: page.seat.cashOutAt.target,
  };
  const play = async () => {
    const hand = await moves.bet(wager);
    if (wager.cash_out_at && hand?.status === "settled") await page.seat.reveal(hand);
  };
  page.move(play, { stake });
}

const onPress = (id, action) => byId(id).addEventListener("click", action);

onSubmit(byId("bet"), () => bet({ stake: page.seat.betForm.stake }));
onPress("play-free", () => bet(grantAt(session.player, session.table)));
onSubmit(byId("top-up"), ({ amount }) => page.move(() => moves.topUp(amount)));
onPress("deal", () => page.move(() => moves.choose("deal")));
onPress("cash-out", () => page.move(() => moves.choose("cash-out")));
onPress("leave", () => page.move(() => moves.leaveTable()));
onPress("refill", () => page.move(() => session.command("refills"), { limitKind: "deposit" }));
onPress("to-lobby", leaveGame);
onPress("stop-playing", leaveGame);
onPress("open-rules", () => openRules(session.table, money, page.seat.betForm.stake));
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
// Only the button tells the server, so after Escape its check comes back with the next bet.
onPress("keep-playing", () => {
  if (session.uncheckedSince) page.move(() => session.command("reality-check"));
  session.acknowledgeCheck();
});
byId("reality-check").addEventListener("cancel", () => session.acknowledgeCheck());
byId("reality-check").addEventListener("close", () => page.restFocus());

// A player who cannot bet may have been to the lobby's cashier.
addEventListener("focus", () => byId("standing").hidden || page.catchUp());
addEventListener("online", () => page.catchUp());
document.addEventListener("visibilitychange", () => page.catchUp());
setInterval(() => page.tick(), 1000);
guardPresses();
sayAmountsBack(money);
page.show(firstProblem);
