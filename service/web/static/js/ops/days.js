// Days whose totals have been fixed in the log.

import { count } from "../ui/format.js";
import { column, figure, grid, when } from "../ui/grid.js";
import { link } from "./address.js";
import { panel } from "./panels.js";
import { longList } from "./place.js";

export async function days({ api, money, range, scope }) {
  const toHands = ({ day }, text) => link("hands", { from: day, to: day }, text);
  const played = (title, field) =>
    figure(title, (day) => toHands(day, money.plain(day.totals[field])));
  const moved = (title, field) => figure(title, (day) => money.plain(day.totals[field]));
  const columns = [
    column("Day", ({ day }) => link("overview", { from: day, to: day }, day)),
    figure("Hands", (day) => toHands(day, count(day.totals.hands))),
    played("Stakes", "stakes"),
    played("Payouts", "payouts"),
    played("Revenue", "ggr"),
    moved("Deposits", "deposits"),
    moved("Withdrawals", "withdrawals"),
    moved("Owed at the end", "closing"),
    column("Closed", (day) => when(day.closed_at)),
  ];
  const list = await longList(
    "days",
    (after) => api.get("/v1/reports/days", { ...range, ...scope, after }),
    (items) => grid("Closed days", columns, items, "No day of this period has been closed."),
  );
  return [panel({ title: "Closed days" }, list)];
}
