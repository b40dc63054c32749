// Stakes, payouts and revenue over time. Each bar leads to the hands of its period.

import { note } from "../ui/grid.js";
import { addressOf, dateOf, daysIn, timeZone } from "./address.js";
import { barChart, legend } from "./chart.js";
import { csvButton } from "./downloads.js";
import { panel } from "./panels.js";

const PATH = "/v1/reports/totals";
const TURNOVER = { stakes: "Stakes", payouts: "Payouts" };
const REVENUE = { ggr: "Revenue" };

const LABELS = {
  hour: { hour: "2-digit", minute: "2-digit", hourCycle: "h23", weekday: "short" },
  day: { day: "numeric", month: "short" },
  month: { month: "short", year: "numeric" },
};

function intervalFor(range) {
  if (daysIn(range) <= 2) return "hour";
  return daysIn(range) <= 62 ? "day" : "month";
}

function periodsOf({ items, interval }, range) {
  const label = new Intl.DateTimeFormat("en-GB", { ...LABELS[interval], timeZone: timeZone() });
  return items.map((item, at) => {
    const until = items[at + 1]?.start;
    const since = dateOf(item.start) < range.from ? null : item.start;
    const href = addressOf("hands", { since, until });
    return { ...item, label: label.format(new Date(item.start)), href };
  });
}

export async function trendPanels(desk) {
  const { api, money, range, scope } = desk;
  const interval = intervalFor(range);
  const fields = { ...range, ...scope, interval };
  const periods = periodsOf(await api.get(PATH, fields), range);
  const played = periods.some((period) => period.hands > 0);
  const chart = (series) =>
    played ? barChart(series, periods, money) : note("No hands were settled in this period.");
  const csv = csvButton(desk, "totals", PATH, fields);
  return [
    panel({ title: `Play by ${interval}`, span: 6, tools: legend(TURNOVER) }, chart(TURNOVER)),
    panel({ title: `Revenue by ${interval}`, span: 6, tools: csv }, chart(REVENUE)),
  ];
}
