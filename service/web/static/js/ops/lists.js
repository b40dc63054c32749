// What the back office's lists share: a CSV of every page, and a line on how fresh they are.

import { el } from "../ui/dom.js";
import { plural, utc } from "../ui/format.js";
import { grid } from "../ui/grid.js";
import { incomplete } from "./coverage.js";
import { BULK, downloadButton } from "./downloads.js";
import { orRefusal } from "./forms.js";
import { panel } from "./panels.js";
import { longList } from "./place.js";

function freshness({ as_of, lag, behind }) {
  const missing = lag > 0 ? `, without ${plural(lag, "later event")}` : "";
  if (!behind) return el("p", { class: "hint" }, `As of ${utc(as_of)}${missing}.`);
  return el("p", { class: "notice warn" }, `${incomplete({ as_of, lag })} Is a worker running?`);
}

/**
 * The panel of the list at `path`, filtered by `fields`. `file` names its CSV. `intro` is given the
 * first page, and makes what goes above the rows.
 */
export async function listPanel({ api, scope }, about) {
  const { title, path, file, columns, whenEmpty, intro } = about;
  const fields = { ...scope, ...about.fields };
  let first = null;
  async function fetchPage(after) {
    const page = await api.get(path, { ...fields, after });
    first ??= page;
    return page;
  }
  const list = await orRefusal(
    longList(title, fetchPage, (items) => grid(title, columns, items, whenEmpty)),
  );
  const save = () => api.csv(path, { ...fields, ...BULK });
  const tools = downloadButton("Download CSV", `${file}.csv`, save);
  // The time changes at every refresh. In a panel of its own, it leaves the rows undisturbed.
  return [
    el("div", { class: "stack" }, first && [intro?.(first), freshness(first)]),
    panel({ title, tools }, list),
  ];
}
