// What the house owed each player at the end of a day.

import { el } from "../ui/dom.js";
import { column } from "../ui/grid.js";
import { dateOf, link, timeZone } from "./address.js";
import { filters, textField } from "./forms.js";
import { listPanel } from "./lists.js";
import { playerLink } from "./panels.js";
import { holdingColumns } from "./players.js";

function total({ date, ended, closing, status }, money) {
  const owed = el("strong", {}, money.named(closing));
  const words = ended
    ? [`At the end of ${date} the house owed `, owed, ", the closing figure of that day’s report."]
    : [`${date} is not over, or not yet fully counted. So far the house owes `, owed, "."];
  const doubt = ["There are ", link("alerts", {}, "open breaks"), ", so this may be wrong."];
  return [el("p", {}, words), status === "breaks" && el("p", { class: "notice bad" }, doubt)];
}

export async function balances(desk, { date }) {
  const day = date || dateOf(Date.now());
  const list = await listPanel(desk, {
    title: "Owed to players",
    path: "/v1/reports/balances",
    fields: { date: day },
    file: `balances-${day}`,
    columns: [column("Player", (row) => playerLink(row.player)), ...holdingColumns(desk.money)],
    whenEmpty: "Nothing was owed to anyone.",
    intro: (page) => total(page, desk.money),
  });
  const label = `At the end of (${timeZone()})`;
  const field = textField(label, "date", day, { type: "date", required: true });
  return [filters(field), ...list];
}
