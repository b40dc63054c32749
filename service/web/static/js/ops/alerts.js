// What needs a person: breaks in the books, the verifier's findings, and luck alarms.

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

function breakPanels(desk) {
  const amount = figure("Amount", (each) => desk.money.signed(each.amount));
  const close = ({ id, kind, player }) =>
    actionButton(desk, "Close", {
      title: `Close the break: ${inWords(kind).toLowerCase()}${player ? ` for ${player}` : ""}`,
      path: `/v1/reports/breaks/${encodeURIComponent(id)}/close`,
    });
  const list = async (title, status, columns) => {
    const items = await pager(
      (after) => desk.api.get("/v1/reports/breaks", { status, after }),
      (breaks) => grid(title, [...ABOUT, amount, ...columns], breaks, `No break is ${status}.`),
    );
    return panel({ title }, items);
  };
  return [
    list("Open breaks", "open", [
      column("Found", (each) => when(each.found_at)),
      ...(desk.role === "ops" ? [figure("Action", close)] : []),
    ]),
    list("Closed breaks", "closed", [
      column("Closed", ({ closed }) => when(closed.at)),
      column("Why", ({ closed }) => sentence(`${closed.by}: ${closed.reason}`)),
    ]),
  ];
}

async function findings({ api }) {
  const list = await pager(
    (after) => api.get("/v1/audit/findings", { after }),
    (items) => grid("Findings", ABOUT, items, "The verifier has found no fault in the log."),
  );
  return panel({ title: "Findings" }, list);
}

async function luckAlarms({ api }) {
  const { alarms } = await api.get("/v1/reports/luck");
  const columns = [...ABOUT, column("Raised", (alarm) => when(alarm.at))];
  const list = grid("Luck alarms", columns, alarms, "No luck has been too good to be true.");
  return panel({ title: "Luck alarms" }, list);
}

export function alerts(desk) {
  const [open, closed] = breakPanels(desk);
  return Promise.all([open, findings(desk), luckAlarms(desk), closed]);
}
