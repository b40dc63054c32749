// What needs a person: breaks in the books, the verifier's findings, and luck alarms.

import { el } from "../ui/dom.js";
import { inWords } from "../ui/format.js";
import { column, figure, grid } from "../ui/grid.js";
import { when } from "../ui/hands.js";
import { pager } from "../ui/pager.js";
import { link } from "./address.js";
import { handLink, panel, playerLink, sentence } from "./panels.js";
import { actionButton } from "./prompt.js";

/** The hand itself if there is one, or else the narrowest list of hands that holds the cause. */
function trace({ player, hand, table, day }) {
  if (player && hand) return handLink(player, hand);
  if (!player && !table && !day) return null;
  return link("hands", { player, table, ...(day && { from: day, to: day }) }, "Its hands");
}

const ABOUT = [
  column("Kind", (alert) => inWords(alert.kind)),
  column("Detail", (alert) => sentence(alert.detail)),
  column("Player", (alert) => playerLink(alert.player)),
  column("Leads to", trace),
];

function breaks(desk, status, columns) {
  const amount = figure("Amount", (each) => desk.money.signed(each.amount));
  return pager(
    (after) => desk.api.get("/v1/reports/breaks", { status, after }),
    (items) => grid("Breaks", [...ABOUT, amount, ...columns], items, `No break is ${status}.`),
  );
}

function openBreaks(desk) {
  const close = ({ id, kind, player }) =>
    actionButton(desk, "Close", {
      title: `Close the break: ${inWords(kind).toLowerCase()}${player ? ` for ${player}` : ""}`,
      path: `/v1/reports/breaks/${encodeURIComponent(id)}/close`,
    });
  return breaks(desk, "open", [
    column("Found", (each) => when(each.found_at)),
    ...(desk.role === "ops" ? [figure("Action", close)] : []),
  ]);
}

const closedBreaks = (desk) =>
  breaks(desk, "closed", [
    column("Closed", ({ closed }) => when(closed.at)),
    column("Why", ({ closed }) => sentence(`${closed.by}: ${closed.reason}`)),
  ]);

const findings = ({ api }) =>
  pager(
    (after) => api.get("/v1/audit/findings", { after }),
    (items) => grid("Findings", ABOUT, items, "The verifier has found no fault in the log."),
  );

async function luckAlarms({ api }) {
  const { alarms } = await api.get("/v1/reports/luck");
  const columns = [...ABOUT, column("Raised", (alarm) => when(alarm.at))];
  return grid("Luck alarms", columns, alarms, "No luck has been too good to be true.");
}

const LISTS = {
  "Open breaks": openBreaks,
  Findings: findings,
  "Luck alarms": luckAlarms,
  "Closed breaks": closedBreaks,
};

/** Each list fails alone: the findings must still show when a damaged log stops the reports. */
export function alerts(desk) {
  const failure = (problem) => {
    if (!problem.status || problem.status === 401) throw problem;
    return el("p", { class: "notice bad" }, problem.message);
  };
  const draw = async ([title, list]) => panel({ title }, await list(desk).catch(failure));
  return Promise.all(Object.entries(LISTS).map(draw));
}
