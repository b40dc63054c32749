// A player's limits, as both the player and the staff see them.

import { t } from "../language.js";
import { utc } from "./format.js";
import { column, figure } from "./grid.js";

/** `when` writes a time. */
export function limitColumns(money, when = utc) {
  const bound = (amount) => (amount === null ? t("limit.none") : money.plain(amount));
  return [
    column(t("column.limit"), ({ kind, period }) => t(`limit.${kind}.${period}`)),
    figure(t("column.at_most"), (limit) => bound(limit.amount)),
    figure(t("column.used"), (limit) => money.plain(limit.used)),
    column(t("column.resets"), (limit) => when(limit.resets_at)),
    column(
      t("column.change"),
      ({ pending }) =>
        pending &&
        t("limit.change", { amount: bound(pending.amount), time: when(pending.starts_at) }),
    ),
  ];
}
