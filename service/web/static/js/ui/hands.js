// The cells that every list of hands shares.

import { t } from "../language.js";
import { OUTCOMES } from "./format.js";
import { column, figure } from "./grid.js";

/** A free round costs the player no stake. */
export const netOf = ({ payout, stake, free }) => payout - (free ? 0 : stake);

export const resultColumns = (money) => [
  column(t("column.outcome"), (hand) => OUTCOMES[hand.outcome] ?? t("outcome.open")),
  figure(t("column.stake"), (hand) => money.plain(hand.stake)),
  figure(t("column.payout"), (hand) => (hand.outcome ? money.plain(hand.payout) : null)),
  figure(t("column.net"), (hand) => (hand.outcome ? money.signed(netOf(hand)) : null)),
];
