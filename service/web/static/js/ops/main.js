// The dashboard: signs in, and shows the view that the address names.

import { Api } from "../ui/api.js";
import { staffKey, takeFromAddress } from "../ui/credentials.js";
import { byId, el, fill, onSubmit, say } from "../ui/dom.js";
import { addressOf, amend, here, lastDays, useTimeZone } from "./address.js";
import { alerts } from "./alerts.js";
import { balances } from "./balances.js";
import { coverage } from "./coverage.js";
import { concerns } from "./concerns.js";
import { days } from "./days.js";
import { hands } from "./hands.js";
import { drawPicker, inMarket, marketId } from "./markets.js";
import { openHands } from "./open-hands.js";
import { dismissAll } from "./outcomes.js";
import { overview } from "./overview.js";
import { restoreScroll, shortenLists, watchScroll } from "./place.js";
import { player } from "./player.js";
import { players } from "./players.js";
import { roundById, rounds } from "./rounds.js";
import { Screen } from "./screen.js";
import { forgetStatement, statements } from "./statements.js";
import { trail } from "./trail.js";
import { transfers } from "./transfers.js";

const REFRESH_MS = 5000;

// Workers fill a view that has `filledBy`, so it says when they are behind.
// The back office’s lists say so themselves, from their own answers.
// A view of `allMarkets` gives each row its own currency. Only the main brand has `purses`.
const VIEWS = {
  overview: { title: "Overview", load: overview },
  alerts: { title: "Alerts", load: alerts, undated: true, filledBy: "checks", allMarkets: true },
  concerns: { title: "Concerns", load: concerns, undated: true, allMarkets: true },
  players: { title: "Players", load: players, undated: true },
  "open-hands": { title: "Open hands", load: openHands, undated: true },
  hands: { title: "Hands", load: hands, filledBy: "ledger" },
  rounds: { title: "Rounds", load: rounds },
  transfers: { title: "Transfers", load: transfers, purses: true },
  balances: { title: "Balances", load: balances, undated: true },
  days: { title: "Closed days", load: days, filledBy: "ledger" },
  statements: { title: "Statements", load: statements },
  trail: { title: "Audit trail", load: trail, filledBy: "ledger", allMarkets: true },
  player: { title: "Search", load: player, unlisted: true, allMarkets: true },
  round: { title: "Round", load: roundById, undated: true, unlisted: true, allMarkets: true },
};

const screen = new Screen({ ping: () => desk.api.get("/v1/house"), onSignedOut: signOut });

/** What every view works with, or null until a key is accepted. */
let desk = null;

const viewName = () => (Object.hasOwn(VIEWS, here().view) ? here().view : "overview");

/** How complete the view is, is asked first: its rows can then only be newer. */
async function panelsOf({ load, filledBy }, viewDesk, address) {
  const warning = filledBy && (await coverage(viewDesk, filledBy === "checks"));
  return [warning, ...(await load(viewDesk, address))];
}

async function showView() {
  const view = VIEWS[viewName()];
  const chosen = !view.purses && desk.markets.find((each) => marketId(each) === here().market);
  const market = chosen || desk.markets[0];
  useTimeZone(market.time_zone);
  fill(byId("zone"), market.time_zone);
  drawPicker(desk, market, !view.purses && !view.allMarkets);
  const address = here();
  const range = { from: address.from, to: address.to };
  const { title, undated = false } = view;
  for (const tab of byId("sections").children) {
    tab.href = addressOf(tab.dataset.view);
    tab.hidden = Boolean(VIEWS[tab.dataset.view].purses) && desk.markets[0].brand !== "main";
    tab.ariaCurrent = tab.dataset.view === viewName() ? "page" : "false";
  }
  for (const [name, date] of Object.entries(range))
    byId("range").elements[name].defaultValue = date;
  byId("range").reset();
  byId("range").hidden = undated;
  fill(byId("view-title"), title);
  document.title = `${title} · Ops · Fortune’s Tower`;
  const shown = location.hash;
  const viewDesk = { ...inMarket(desk, market), range };
  await screen.open(() => panelsOf(view, viewDesk, address));
  if (location.hash === shown) restoreScroll();
}

function askForKey(why = null) {
  desk = null;
  fill(byId("view"));
  byId("desk").hidden = true;
  byId("sign-in").hidden = false;
  say(byId("refusal"), why);
}

function signOut(why) {
  staffKey.value = null;
  forgetStatement();
  dismissAll();
  askForKey(why);
}

async function signIn() {
  if (!staffKey.value) return askForKey();
  const api = new Api(staffKey.value);
  try {
    const [me, house] = await Promise.all([api.get("/v1/me"), api.get("/v1/house")]);
    const { role, name, brand, markets } = me;
    if (!["ops", "auditor"].includes(role)) {
      return signOut(`That key has the role “${role}”. This page needs an ops or auditor key.`);
    }
    desk = {
      api,
      role,
      demo: house.demo,
      brand,
      branded: Boolean(markets),
      markets: markets ?? [{ ...house, brand: "main", time_zone: "UTC" }],
      refresh: () => screen.refresh(),
    };
    fill(byId("who"), `Key “${name}”${role === "ops" ? "" : ", read only"}`);
  } catch (problem) {
    return (problem.passing ? askForKey : signOut)(problem.message);
  }
  byId("sign-in").hidden = true;
  byId("desk").hidden = false;
  showView();
}

onSubmit(byId("sign-in"), ({ key }) => {
  staffKey.value = key.value.trim();
  key.value = "";
  signIn();
});
onSubmit(byId("range"), ({ from, to }, pressed) => {
  const range = pressed.value ? lastDays(pressed.value) : { from: from.value, to: to.value };
  amend({ ...range, since: null, until: null });
});
// A complaint is about now, so Find leaves behind the dates of whatever was read before.
onSubmit(byId("find"), ({ id }) => {
  location.hash = addressOf("player", { id: id.value.trim(), from: null, to: null });
});
byId("market").addEventListener("change", ({ target }) => amend({ market: target.value }));
byId("sign-out").addEventListener("click", () => signOut());
byId("hold").addEventListener("click", ({ target }) => {
  target.ariaPressed = String(target.ariaPressed !== "true");
  screen.tick();
});
byId("resume").addEventListener("click", () => {
  byId("hold").ariaPressed = "false";
  getSelection().removeAllRanges();
  shortenLists();
  screen.refresh();
});
for (const event of ["click", "selectionchange"]) {
  document.addEventListener(event, () => screen.describe());
}
byId("prompt").addEventListener("close", () => screen.describe());
document.addEventListener("visibilitychange", () => desk && screen.tick());
addEventListener("hashchange", () => {
  byId("prompt").close();
  if (takeFromAddress("key", staffKey)) {
    forgetStatement();
    return signIn();
  }
  if (!desk) return;
  dismissAll(".good");
  getSelection().removeAllRanges();
  showView();
  byId("view").focus({ preventScroll: true });
});
setInterval(() => {
  if (!desk) return;
  // Unless dates were chosen, a screen left open moves on at midnight.
  if (screen.frozenBy || here().to === byId("range").elements.to.defaultValue) screen.tick();
  else showView();
}, REFRESH_MS);

const tabs = Object.entries(VIEWS).filter(([, { unlisted }]) => !unlisted);
fill(
  byId("sections"),
  tabs.map(([name, { title }]) => el("a", { "data-view": name }, title)),
);
watchScroll();
if (takeFromAddress("key", staffKey)) forgetStatement();
signIn();
