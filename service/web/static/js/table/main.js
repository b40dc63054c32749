// The table page. Every move comes from one deliberate press: there is no autoplay, and a double
// click or a held key counts once.

import { playerToken, takeFromAddress } from "../ui/credentials.js";
import { byId, onSubmit, say } from "../ui/dom.js";
import { Money } from "../ui/format.js";
import { showAccount, startClock } from "./account.js";
import { Fairness } from "./fairness.js";
import { openHistory } from "./history.js";
import { showLobby } from "./lobby.js";
import { Protection } from "./protection.js";
import { openRules } from "./rulebook.js";
import { Seat } from "./seat.js";
import { Session } from "./session.js";
import { forgetBet, isWitnessed, noteAnswer, noteBet } from "./witness.js";

const REFRESH_MS = 30_000;

takeFromAddress("token", playerToken);
const main = document.querySelector("main");
const session = new Session((message) => say(byId("trouble"), message));
await session.refresh().catch(report);
const money = new Money(session.house);
const seat = new Seat(session, money);
const fairness = new Fairness();
const protection = new Protection(session, money, show);

function report(problem) {
  if (problem.status === 401) session.signOut();
  say(byId("trouble"), problem.status === 401 ? "Your session has ended." : problem.message);
}

function show() {
  const seated = session.table !== undefined;
  byId("loading").hidden = true;
  byId("lobby").hidden = seated;
  byId("seat").hidden = !seated;
  showAccount(session, money);
  if (!seated) return showLobby(session, money, sit);
  seat.show();
  fairness.show(session);
}

async function catchUp() {
  if (document.hidden || main.ariaBusy === "true") return;
  await session.refresh().catch(report);
  show();
}

/** Makes one move, unless another is under way. */
async function move(action) {
  if (main.ariaBusy === "true") return;
  const pressed = document.activeElement;
  main.ariaBusy = "true";
  say(byId("trouble"));
  try {
    await action();
  } catch (problem) {
    await session.refresh().then(() => report(problem), report);
  }
  main.ariaBusy = "false";
  show();
  // Focus rests on the news, not on a button that one more press would turn into a bet.
  if (pressed.offsetParent) return;
  byId(session.table ? "move" : "lobby-title").focus({ preventScroll: true });
}

function sit(table, amount) {
  move(async () => {
    if (!session.player) await session.joinAsGuest();
    await session.command("buy-ins", { table, amount });
    scrollTo(0, 0);
  });
}

async function bet({ stake, client_seed }) {
  const { commitment } = session.player;
  const wager = { stake: money.read(stake), client_seed: client_seed.value, commitment };
  noteBet(session.player, session.table, wager);
  await session.command("hands", wager).catch((problem) => {
    if (problem.status) forgetBet();
    throw problem;
  });
  noteAnswer(session.hand);
}

async function topUp({ amount }) {
  await session.command("buy-ins", { table: session.table.id, amount: money.read(amount) });
  amount.value = "";
}

async function choose(route) {
  const { hand } = session;
  const row = hand.rows.at(-1).row + (route === "deal" ? 1 : 0);
  await session.command(`hands/${hand.number}/${route}`, { row });
  if (isWitnessed(hand)) noteAnswer(session.hand, { route, row });
}

const onPress = (id, action) => byId(id).addEventListener("click", action);

onSubmit(byId("bet"), (fields) => move(() => bet(fields)));
onSubmit(byId("top-up"), (fields) => move(() => topUp(fields)));
onPress("deal", () => move(() => choose("deal")));
onPress("cash-out", () => move(() => choose("cash-out")));
onPress("leave", () => move(() => session.command("leave")));
onPress("refill", () => move(() => session.command("refills")));
onPress("open-rules", () => openRules(session.table, money));
onPress("open-history", () => openHistory(session, money));
onPress("open-limits", () => protection.open());
for (const button of document.querySelectorAll("[data-closes]")) {
  button.addEventListener("click", () => byId(button.dataset.closes).close());
}

function ignoreRepeat(event) {
  const doubled = event.detail > 1 && event.target.closest("button");
  const repeated = doubled || (event.repeat && event.key === "Enter");
  if (!repeated) return;
  event.preventDefault();
  event.stopPropagation();
}
byId("seat").addEventListener("click", ignoreRepeat, { capture: true });
byId("seat").addEventListener("keydown", ignoreRepeat, { capture: true });

addEventListener("hashchange", () => takeFromAddress("token", playerToken) && location.reload());
addEventListener("online", catchUp);
document.addEventListener("visibilitychange", catchUp);
setInterval(catchUp, REFRESH_MS);
startClock();
show();
