// Each table's actual return against its ceiling, and the switches that pause play.

import { el } from "../ui/dom.js";
import { count, percent } from "../ui/format.js";
import { column, figure, grid, pill } from "../ui/grid.js";
import { edgeWarning } from "../ui/returns.js";
import { link } from "./address.js";
import { gauge } from "./chart.js";
import { panel } from "./panels.js";
import { actionButton } from "./prompt.js";

const EXPLANATION =
  "The ceiling is what a best player gets back in the long run; a short run can pass it by luck, " +
  "and the luck alarms judge that. On a player-edge table, a good player costs the house money.";

const HOUSE_PAUSED =
  "No table takes bets until the house is resumed. One that is paused itself stays paused then.";

function pauseButton(desk, name, path, paused) {
  const verb = paused ? "Resume" : "Pause";
  const action = { title: `${verb} ${name}`, path: `${path}/${verb.toLowerCase()}` };
  return actionButton(desk, path === "/v1/house" ? action.title : verb, action);
}

/** `house` has the pauses that this key can lift: the house's, or else its brand's. */
export function tablesPanel(desk, tables, house) {
  const { money } = desk;
  const toHands = (title, text) =>
    figure(title, (row) => text(row) && link("hands", { table: row.table }, text(row)));
  const ceiling = (row) => row.best_return?.high ?? null;
  const pausedItself = (row) => house.paused_tables.includes(row.table);
  const pause = (row) =>
    pausedItself(row) ? pill("bad", "Paused itself") : house.paused && pill("warn", "House paused");
  const name = (row) => [row.name, " ", edgeWarning(row), " ", pause(row)];
  const columns = [
    column("Table", (row) => el("span", { class: "long" }, name(row))),
    toHands("Hands", (row) => count(row.hands)),
    toHands("Stakes", (row) => money.plain(row.stakes)),
    toHands("Revenue", (row) => money.plain(row.ggr)),
    toHands("Return", (row) => (row.actual_return === null ? null : percent(row.actual_return))),
    figure("Ceiling", (row) => (row.best_return ? percent(ceiling(row)) : "not known")),
    column("Return against ceiling", (row) => gauge(row.actual_return, ceiling(row))),
    desk.role === "ops" &&
      figure("Betting", (row) =>
        pauseButton(desk, row.name, `/v1/tables/${row.table}`, pausedItself(row)),
      ),
  ];
  return panel(
    { title: "Tables", tools: pauseButton(desk, "all tables", "/v1/house", house.paused) },
    house.paused && el("p", { class: "notice warn" }, HOUSE_PAUSED),
    grid("Tables", columns.filter(Boolean), tables, "No table has been set up."),
    el("p", { class: "hint" }, EXPLANATION),
  );
}
