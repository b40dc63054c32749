// A market is one brand in one currency. The dashboard shows one at a time, so it adds no others.

import { sayAmountsBack } from "../ui/amounts.js";
import { playerPath } from "../ui/api.js";
import { byId, el, fill } from "../ui/dom.js";
import { count, Money } from "../ui/format.js";
import { column, figure, grid, pill } from "../ui/grid.js";
import { link } from "./address.js";
import { panel } from "./panels.js";
import { actionButton } from "./prompt.js";

export const marketId = ({ brand, currency }) => `${brand}:${currency}`;

const nameOf = ({ brand, currency }) => `${brand}, ${currency}`;

/** The desk for one market. `scope` is the part of a query that asks for it alone. */
export function inMarket(desk, market) {
  const money = new Money(market);
  sayAmountsBack(money);
  const scope = desk.branded ? { brand: market.brand, currency: market.currency } : {};
  return { ...desk, market, money, scope };
}

/** The desk for a player's own market. An id that is unknown is left to the list to refuse. */
export async function inMarketOf(desk, id) {
  const player = id && desk.branded && (await desk.api.get(playerPath(id)).catch(() => null));
  return player ? inMarket(desk, player) : desk;
}

export function drawPicker({ markets }, chosen, wanted) {
  const option = (market) =>
    el("option", { value: marketId(market), selected: market === chosen }, nameOf(market));
  fill(byId("market"), markets.map(option)).labels[0].hidden = !wanted || markets.length < 2;
}

/** Every market that the key may see, each in its own currency and its own days. */
export function marketsPanel(desk, markets) {
  const amount = (title, pick) => figure(title, (each) => new Money(each).named(pick(each)));
  const pauses = ({ paused, paused_tables }) =>
    paused ? "Paused" : paused_tables.length > 0 && `Paused at ${paused_tables.join(", ")}`;
  const pause = ({ brand, paused }) => {
    const verb = paused ? "Resume" : "Pause";
    const path = `/v1/house/${verb.toLowerCase()}`;
    return actionButton(desk, verb, { title: `${verb} ${brand}`, path, read: () => ({ brand }) });
  };
  const columns = [
    column("Brand", (each) => [
      link("overview", { market: marketId(each) }, nameOf(each)),
      " ",
      pauses(each) && pill("bad", pauses(each)),
    ]),
    figure("Hands", ({ totals }) => count(totals.hands)),
    amount("Stakes", ({ totals }) => totals.stakes),
    amount("Revenue", ({ totals }) => totals.ggr),
    amount("Owed at the end", ({ totals }) => totals.closing),
    amount("Exposure now", ({ exposure }) => exposure),
    ...(desk.role === "ops" ? [figure("Betting", pause)] : []),
  ];
  return panel({ title: "Brands" }, grid("Brands", columns, markets, "There is no brand."));
}
