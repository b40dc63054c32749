// Settled hands, where every figure leads. Each opens in the replay.

import { el } from "../ui/dom.js";
import { OUTCOMES, utc } from "../ui/format.js";
import { column, grid, when } from "../ui/grid.js";
import { resultColumns } from "../ui/hands.js";
import { BULK, csvButton } from "./downloads.js";
import { amountAsked, amountField, choiceField, filters, orRefusal, textField } from "./forms.js";
import { inMarketOf } from "./markets.js";
import { handLink, panel, playerLink } from "./panels.js";
import { longList } from "./place.js";

const PATH = "/v1/reports/hands";

export function handsGrid(hands, money) {
  const columns = [
    column("Hand", (hand) => handLink(hand.player, hand.number)),
    column("Player", (hand) => playerLink(hand.player)),
    column("Table", (hand) => hand.table),
    ...resultColumns(money),
    column("Settled", (hand) => when(hand.settled_at)),
  ];
  return grid("Hands", columns, hands, "No settled hand matches.");
}

/** `since` and `until` narrow the date range to one bar of a chart. */
export async function hands(desk, { table, player, outcome, least, since, until }) {
  const { api, money, range, scope } = await inMarketOf(desk, player);
  const period = { from: since ?? range.from, to: until ?? range.to };
  const min_payout = amountAsked(least, money);
  const fields = { ...period, ...scope, table, player, outcome, min_payout };
  const found = longList(
    "hands",
    (after) => api.get(PATH, { ...fields, after }),
    (items) => handsGrid(items, money),
  );
  const [tables, list] = await Promise.all([api.all("/v1/tables"), orRefusal(found, player)]);
  const names = Object.fromEntries(tables.map(({ id, name }) => [id, name]));
  const span = `From ${since ? utc(since) : range.from} to ${until ? utc(until) : range.to}`;
  return [
    filters(
      choiceField("Table", "table", table, { "": "Any", ...names }),
      choiceField("Outcome", "outcome", outcome, { "": "Any", ...OUTCOMES }),
      textField("Player", "player", player),
      amountField("Payout of at least", "least", min_payout, money),
    ),
    panel(
      { title: "Hands", tools: csvButton(desk, "hands", PATH, { ...fields, ...BULK }) },
      el("p", { class: "hint" }, `${span}, newest first.`),
      list,
    ),
  ];
}
