// What a table returns to a best player. A table that may favour the player says so everywhere.

import { t } from "../language.js";
import { percent } from "./format.js";
import { pill } from "./grid.js";

const gcd = (a, b) => (b ? gcd(b, a % b) : a);

/** At this stake. Where payouts are rounded down it is a range, whose low end allows for that. */
export function bestReturn({ unrounded_return: best, par, min_stake }, stake = min_stake) {
  if (!best) return t("return.unknown");
  const rounding = (par - gcd(stake, par)) / (par * stake);
  if (rounding === 0) return t("return.about", { percent: percent((best.low + best.high) / 2) });
  const low = Math.floor(Math.max(best.low - rounding, 0) * 1000) / 1000;
  return t("return.range", { low: percent(low), high: percent(best.high) });
}

export const edgeWarning = (table) =>
  table.player_edge &&
  pill("warn", t(table.best_return ? "return.player_edge" : "return.edge_unknown"));
