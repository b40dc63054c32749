// The table page: it wires the controls to the moves, and draws the state after each.
// Every move comes from one deliberate press. There is no autoplay.

import { Problem } from "../ui/api.js";
import { playerToken, takeFromAddress } from "../ui/credentials.js";
import { byId, onSubmit } from "../ui/dom.js";
import { Money } from "../ui/format.js";
import { showAccount, startClock } from "./account.js";
import { Connection } from "./connection.js";
import { Fairness } from "./fairness.js";
import { openHistory } from "./history.js";
import { showLobby } from "./lobby.js";
import { Moves } from "./moves.js";
import { showAlarm, showStanding, showTrouble } from "./notices.js";
import { guardPresses, shieldLastPress } from "./presses.js";
import { Protection } from "./protection.js";
import { explain, outage } from "./refusals.js";
import { openRules } from "./rulebook.js";
import { Seat } from "./seat.js";
import { Session } from "./session.js";

const REFRESH_MS = 30_000;
const REFRESH_WHILE_PAUSED_MS = 5000;

takeFromAddress("token", playerToken);
const main = document.querySelector("main");
const onDelay = (problem) => showTrouble(problem && `${outage(problem)} Trying again…`);
const session = new Session(new Connection(onDelay));
const firstProblem = await refresh();
const money = new Money(session.house);
const moves = new Moves(session, money);
const seat = new Seat(session, money);
const fairness = new Fairness(money);
const protection = new Protection(session, money, attempt);
let nextRefresh = null;

/** Reads the state afresh, and gives the problem that stopped it, if any. */
async function refresh() {
  try {
    await session.refresh();
  } catch (problem) {
    if (!(problem instanceof Problem)) throw problem;
    if (problem.status !== 401) return problem;
    session.end();
  }
  return null;
}

/** `about` may give the `tableId` and the `limitKind` that the refused move concerned. */
function sentenceAbout(problem, { tableId, limitKind } = {}) {
  if (!problem) return null;
  const { house, player, tables } = session;
  const table = tables.find((each) => each.id === tableId);
  return explain(problem, { house, player, table, money, limitKind });
}

function show() {
  const { player, table } = session;
  byId("loading").hidden = true;
  byId("lobby").hidden = table !== undefined;
  byId("seat").hidden = table === undefined;
  if (session.ended) for (const id of ["history", "limits"]) byId(id).close();
  showAccount(session, money);
  showStanding(session, money);
  if (table) {
    seat.show();
    fairness.show(session);
  } else {
    showLobby(session, money, sit);
    showAlarm(null);
  }
  clearTimeout(nextRefresh);
  const paused = player && (session.house.paused || table?.paused);
  nextRefresh = setTimeout(catchUp, paused ? REFRESH_WHILE_PAUSED_MS : REFRESH_MS);
}

let catchingUp = false;

async function catchUp() {
  if (document.hidden || catchingUp || main.ariaBusy === "true") return;
  catchingUp = true;
  const problem = await refresh().finally(() => (catchingUp = false));
  if (main.ariaBusy === "true") return;
  show();
  showTrouble(sentenceAbout(problem));
}

/** Runs an action and draws the state. If the action was refused, it gives the player's sentence. */
async function attempt(action, about = {}) {
  const { table, ended } = session;
  let sentence = null;
  try {
    await action();
  } catch (problem) {
    if (!(problem instanceof Problem)) throw problem;
    const reason = (await refresh()) ?? problem;
    const justEnded = session.ended && session.ended !== ended; // which has a notice of its own
    if (!justEnded) sentence = sentenceAbout(reason, { tableId: table?.id, ...about });
  }
  show();
  return sentence;
}

/** Makes one move, unless another is under way. */
async function move(action, about) {
  if (main.ariaBusy === "true") return;
  const pressed = document.activeElement;
  main.ariaBusy = "true";
  showTrouble();
  showTrouble(await attempt(action, about).finally(() => (main.ariaBusy = "false")));
  shieldLastPress();
  if (pressed.offsetParent && !pressed.disabled) return;
  for (const scrolled of [window, byId("view")]) scrolled.scrollTo(0, 0);
  rest();
}

function sit(table, field) {
  move(() => moves.sit(table, field), { tableId: table.id });
}

/** Focus rests on the news, not on a button that one more press would turn into a bet. */
function rest() {
  byId(session.table ? "move" : "lobby-title").focus({ preventScroll: true });
}

const onPress = (id, action) => byId(id).addEventListener("click", action);

onSubmit(byId("bet"), (fields) => move(() => moves.bet(fields)));
onSubmit(byId("top-up"), ({ amount }) => move(() => moves.topUp(amount)));
onPress("deal", () => move(() => moves.choose("deal")));
onPress("cash-out", () => move(() => moves.choose("cash-out")));
onPress("leave", () => move(() => session.command("leave")));
onPress("refill", () => move(() => session.command("refills"), { limitKind: "deposit" }));
onPress("open-rules", () => openRules(session.table, money));
onPress("open-history", () => openHistory(session, money));
onPress("open-limits", () => protection.open());
onPress("close-trouble", () => {
  showTrouble();
  rest();
});
for (const button of document.querySelectorAll("[data-closes]")) {
  button.addEventListener("click", () => byId(button.dataset.closes).close());
}

addEventListener("hashchange", () => takeFromAddress("token", playerToken) && location.reload());
addEventListener("online", catchUp);
document.addEventListener("visibilitychange", catchUp);
guardPresses();
startClock();
show();
showTrouble(sentenceAbout(firstProblem));
