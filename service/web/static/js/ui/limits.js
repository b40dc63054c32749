// A player's limits, as both the player and the staff see them.

import { inWords, utc } from "./format.js";
import { column, figure } from "./grid.js";

/** `when` writes a time. */
export function limitColumns(money, when = utc) {
  const bound = (amount) => (amount === null ? "no limit" : money.plain(amount));
  return [
    column("Limit", (limit) => `${inWords(limit.kind)} in a ${limit.period}`),
    figure("At most", (limit) => bound(limit.amount)),
    figure("Used", (limit) => money.plain(limit.used)),
    column("Resets", (limit) => when(limit.resets_at)),
    column(
      "Change to come",
      ({ pending }) => pending && `${bound(pending.amount)} from ${when(pending.starts_at)}`,
    ),
  ];
}
