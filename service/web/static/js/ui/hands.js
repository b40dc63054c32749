// The cells that every list of hands shares.

import { OUTCOMES } from "./format.js";
import { column, figure } from "./grid.js";

export const resultColumns = (money) => [
  column("Outcome", (hand) => OUTCOMES[hand.outcome] ?? "Open"),
  figure("Stake", (hand) => money.plain(hand.stake)),
  figure("Payout", (hand) => (hand.outcome ? money.plain(hand.payout) : null)),
  figure("Net", (hand) => (hand.outcome ? money.signed(hand.payout - hand.stake) : null)),
];
