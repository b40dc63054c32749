// The audit trail: who did what, when and why.

import { el } from "../ui/dom.js";
import { inWords } from "../ui/format.js";
import { column, grid } from "../ui/grid.js";
import { when } from "../ui/hands.js";
import { pager } from "../ui/pager.js";
import { BULK, csvButton, filters, panel, playerLink, sentence, textField } from "./panels.js";

const PATH = "/v1/audit/actions";

/** The event's plain values. The CSV has the rest. */
function particulars({ data }) {
  const plain = Object.entries(data.table?.id ? data.table : data).filter(
    ([name, value]) => name !== "reason" && typeof value !== "object",
  );
  return el("small", { class: "long" }, plain.map((pair) => pair.join(" ")).join(" · "));
}

const COLUMNS = [
  column("When", (action) => when(action.at)),
  column("Who", (action) => action.actor),
  column("What", (action) => inWords(action.type)),
  column("Player", (action) => playerLink(action.player)),
  column("Reason", (action) => action.reason && sentence(action.reason)),
  column("Particulars", particulars),
];

export async function trail(desk, { actor, player, type }) {
  const fields = { ...desk.range, actor, player, type };
  const list = await pager(
    (after) => desk.api.get(PATH, { ...fields, after }),
    (items) => grid("Audit trail", COLUMNS, items, "No action of this period matches."),
  );
  return [
    filters(
      textField("Who", "actor", actor, { placeholder: "staff:ops" }),
      textField("Player", "player", player),
      textField("Event type", "type", type, { placeholder: "Paused" }),
    ),
    panel(
      { title: "Audit trail", tools: csvButton(desk, "trail", PATH, { ...fields, ...BULK }) },
      list,
    ),
  ];
}
