// What a table returns to a best player. A table that may favour the player says so everywhere.

import { percent } from "./format.js";
import { pill } from "./grid.js";

const gcd = (a, b) => (b ? gcd(b, a % b) : a);

/** At this stake. Where payouts are rounded down it is a range, whose low end allows for that. */
export function bestReturn({ unrounded_return: best, par, min_stake }, stake = min_stake) {
  if (!best) return "not known";
  const rounding = (par - gcd(stake, par)) / (par * stake);
  if (rounding === 0) return `about ${percent((best.low + best.high) / 2)}`;
  const low = Math.floor(Math.max(best.low - rounding, 0) * 1000) / 1000;
  return `${percent(low)} to ${percent(best.high)}`;
}

export const edgeWarning = (table) =>
  table.player_edge && pill("warn", table.best_return ? "Player edge" : "Edge unknown");
