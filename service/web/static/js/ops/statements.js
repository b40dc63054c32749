// Matches a payment provider's statement against the log. Nothing is changed or kept.

import { query } from "../ui/api.js";
import { el, fill, onSubmit } from "../ui/dom.js";
import { count, inWords, plural } from "../ui/format.js";
import { column, figure, grid, note } from "../ui/grid.js";
import { choiceField, downloadButton, panel, playerLink, sentence, textField } from "./panels.js";

const PATH = "/v1/reports/statements";
const COLUMNS = ["date", "reference", "player", "type", "amount"];
const MOST_SHOWN = 500;

function headline({ status, breaks }) {
  if (status === "behind") return ["warn", "The books are behind, so this match is not final"];
  if (breaks.length === 0) return ["good", "The statement matches the log"];
  return ["bad", `${count(breaks.length)} ${breaks.length === 1 ? "mismatch" : "mismatches"}`];
}

function drawComparison(comparison, money) {
  const { from, to, rows, matched, outside_period: outside, breaks } = comparison;
  const [tone, words] = headline(comparison);
  const columns = [
    column("Kind", (each) => inWords(each.kind)),
    column("Detail", (each) => sentence(each.detail)),
    column("Reference", (each) => each.reference),
    column("Player", (each) => playerLink(each.player)),
    figure("Line", (each) => each.row),
    figure("Statement", (each) => each.statement && money.plain(each.statement.amount)),
    figure("Log", (each) => each.log && money.plain(each.log.amount)),
  ];
  const ignored = outside ? `; ${plural(outside, "row")} outside it ignored` : "";
  const summary = `${count(matched)} of ${plural(rows, "row")} matched, ${from} to ${to}${ignored}.`;
  return [
    el("div", { class: `verdict ${tone}` }, el("h3", {}, words), el("p", {}, summary)),
    breaks.length > 0 && grid("Mismatches", columns, breaks.slice(0, MOST_SHOWN)),
    breaks.length > MOST_SHOWN &&
      note(`These are the first ${MOST_SHOWN}. The reconcile command lists them all.`),
  ];
}

function searchFrom({ provider, date_order, decimal_mark, period, ...columns }, range) {
  const search = query({ provider, date_order, decimal_mark, ...(period && range) });
  for (const name of COLUMNS.filter((each) => columns[each])) {
    search.append("column", `${name}:${columns[name]}`);
  }
  return search;
}

const layoutFields = () =>
  el(
    "details",
    {},
    el("summary", {}, "If the file’s layout is not recognised"),
    el(
      "div",
      { class: "inline-form" },
      choiceField("Dates", "date_order", "", {
        "": "Detect",
        dmy: "Day first",
        mdy: "Month first",
      }),
      choiceField("Decimals", "decimal_mark", "", { "": "Detect", point: "1.50", comma: "1,50" }),
      COLUMNS.map((name) => textField(`${inWords(name)} column`, name, "")),
    ),
  );

export async function statements({ api, money, range, demo }) {
  const result = el("div", { class: "stack", role: "status" });
  async function match(upload) {
    fill(result, note("Matching…"));
    try {
      fill(result, drawComparison(await upload(), money));
    } catch (problem) {
      fill(result, el("p", { class: "notice bad" }, problem.message));
    }
  }
  const periods = { "": "The file’s own dates", range: `${range.from} to ${range.to}` };
  const form = el(
    "form",
    { class: "stack" },
    el(
      "div",
      { class: "inline-form" },
      textField("Statement, as CSV or Excel", "file", null, { type: "file", required: true }),
      textField("Provider, if only one", "provider", ""),
      choiceField("Period", "period", "", periods),
      el("button", { class: "primary" }, "Match"),
    ),
    layoutFields(),
  );
  onSubmit(form, () => {
    const { file, ...fields } = Object.fromEntries(new FormData(form));
    match(() => api.upload(PATH, searchFrom(fields, range), file));
  });
  const sample = () => api.file(`${PATH}/sample`);
  const onclick = () => match(async () => api.upload(PATH, "", await sample()));
  const tools = demo && [
    el("button", { class: "small", onclick }, "Try a sample with one mismatch"),
    downloadButton("Download the sample", "sample-statement.csv", sample),
  ];
  return [panel({ title: "Match a provider’s statement", tools }, form, result)];
}
