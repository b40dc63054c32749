// A statement's first rows, with a choice of what each column holds.

import { el, onSubmit } from "../ui/dom.js";
import { inWords } from "../ui/format.js";
import { choiceField } from "./forms.js";

export const FIELDS = {
  "": "Not used",
  date: "Date",
  reference: "Reference",
  player: "Player",
  type: "Type",
  note: "Description",
  direction: "In or out",
  status: "Status",
  currency: "Currency",
  amount: "Amount",
  debit: "Money out",
  credit: "Money in",
  net: "Net amount",
  fee: "Fee",
  refunded: "Amount refunded",
  disputed: "Amount disputed",
  dispute_status: "Dispute status",
};
export const MEANINGS = {
  type: ["deposit", "withdrawal", "payment", "refund", "chargeback", "fee", "internal"],
  direction: ["deposit", "withdrawal"],
  status: ["completed", "pending", "failed", "reversed"],
  dispute_status: ["completed", "pending", "failed"],
};
export const WALLET_MEANINGS = { ...MEANINGS, type: ["debit", "credit", "rollback", "internal"] };
export const DATE_ORDERS = { "": "Detect", dmy: "Day first", mdy: "Month first", ymd: "Year first" };
export const DECIMAL_MARKS = { "": "Detect", point: "1.50", comma: "1,50" };

function choosers({ names, columns }) {
  const selects = names.map((name) => {
    const option = ([value, words]) =>
      el("option", { value, selected: columns[value] === name }, words);
    return el("select", { "aria-label": `Column ${name}` }, Object.entries(FIELDS).map(option));
  });
  // A field has one column, so choosing it here takes it from the column that had it.
  for (const select of selects) {
    select.addEventListener("change", () => {
      for (const other of selects) {
        if (other !== select && other.value === select.value) other.value = "";
      }
    });
  }
  return selects;
}

function firstRows({ names, rows }, selects) {
  const heading = (name, at) => el("th", { scope: "col" }, el("div", {}, name), selects[at]);
  const cells = (row) => names.map((_, at) => el("td", {}, row[at]));
  const table = el(
    "table",
    { "aria-label": "The first rows" },
    el("thead", {}, el("tr", {}, names.map(heading))),
    el("tbody", {}, ...rows.map((row) => el("tr", {}, cells(row)))),
  );
  return el("div", { class: "first-rows" }, table);
}

function question({ field, word }, possible) {
  const meanings = Object.fromEntries(possible[field].map((each) => [each, inWords(each)]));
  const label = word ? `The ${field} “${word}” means` : `An empty ${field} means`;
  return choiceField(label, "meaning", "", { "": "Choose", ...meanings });
}

/**
 * `earlier` is the choice that gave this preview. `onChoice` gets the next one, which has the
 * fields of the route's query: {column, word, date_order, decimal_mark}. `meanings` are those
 * that each field's words can have.
 */
export function columnPicker({ preview, unknown_word: unknown }, earlier, onChoice, meanings) {
  const selects = choosers(preview);
  const form = el(
    "form",
    { class: "stack", "aria-label": "Columns" },
    el("p", {}, "Say what each column holds. The amount is the one before fees."),
    firstRows(preview, selects),
    el(
      "div",
      { class: "inline-form" },
      unknown && question(unknown, meanings),
      choiceField("Dates", "date_order", earlier.date_order, DATE_ORDERS),
      choiceField("Decimals", "decimal_mark", earlier.decimal_mark, DECIMAL_MARKS),
      el("button", { class: "primary" }, "Read it this way"),
    ),
  );
  return onSubmit(form, ({ meaning, date_order, decimal_mark }) => {
    const nameOf = (field) => preview.names[selects.findIndex(({ value }) => value === field)];
    // A field that nobody has picked or dropped is left open, so the server may still ask about it.
    const said = (field) => earlier.column?.some((pair) => pair.startsWith(`${field}:`));
    const settled = (field) => field && (nameOf(field) || preview.columns[field] || said(field));
    const fields = Object.keys(FIELDS).filter(settled);
    const answered = meaning?.value ? [`${meaning.value}:${unknown.word}`] : [];
    onChoice({
      column: fields.map((field) => `${field}:${nameOf(field) ?? "none"}`),
      word: [...(earlier.word ?? []), ...answered],
      date_order: date_order.value,
      decimal_mark: decimal_mark.value,
    });
  });
}
