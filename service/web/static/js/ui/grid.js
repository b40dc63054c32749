// Tables of records. On a narrow screen each row folds into a card of labelled values.

import { el } from "./dom.js";
import { utc } from "./format.js";

export const column = (title, cell) => ({ title, cell, kind: "words" });

export const figure = (title, cell) => ({ title, cell, kind: "figure" });

export const when = (time, written = utc) =>
  time && el("time", { class: "long", datetime: time }, written(time));

export const note = (text) => el("p", { class: "empty-note" }, text);

export const pill = (tone, text) => el("span", { class: `pill ${tone}` }, text);

export function grid(label, columns, items, whenEmpty) {
  if (items.length === 0) return note(whenEmpty);
  const heading = ({ title, kind }) => el("th", { scope: "col", class: kind }, title);
  const cells = (item) =>
    columns.map(({ title, cell, kind }) =>
      el("td", { class: kind, "data-title": title }, el("div", {}, cell(item))),
    );
  return el(
    "table",
    { class: "grid", "aria-label": label },
    el("thead", {}, el("tr", {}, columns.map(heading))),
    el(
      "tbody",
      {},
      items.map((item) => el("tr", {}, cells(item))),
    ),
  );
}

/** Terms and their values. `pairs` maps one to the other. */
export const facts = (pairs) =>
  el(
    "dl",
    { class: "facts" },
    Object.entries(pairs).map(([term, value]) =>
      el("div", {}, el("dt", {}, term), el("dd", {}, value)),
    ),
  );
