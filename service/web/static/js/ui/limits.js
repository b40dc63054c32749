// A player's limits and restrictions, as both the player and the staff see them.

import { inWords, utc } from "./format.js";
import { column, figure } from "./grid.js";

export function limitColumns(money) {
  const bound = (amount) => (amount === null ? "no limit" : money.plain(amount));
  return [
    column("Limit", (limit) => `${inWords(limit.kind)} in a ${limit.period}`),
    figure("At most", (limit) => bound(limit.amount)),
    figure("Used", (limit) => money.plain(limit.used)),
    column(
      "Change to come",
      ({ pending }) => pending && `${bound(pending.amount)} from ${utc(pending.starts_at)}`,
    ),
  ];
}

/** Why the player may not bet, or null. */
export function restrictionOn({ suspended, excluded_until: until }) {
  if (suspended) return "This account is suspended.";
  return until && new Date(until) > new Date() ? `Self-excluded until ${utc(until)}.` : null;
}
