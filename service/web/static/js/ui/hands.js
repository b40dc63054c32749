// The cells that every list of hands shares.

import { OUTCOMES, utc } from "./format.js";
import { column, figure } from "./grid.js";
import { el } from "./dom.js";

export const when = (time) => time && el("time", { class: "long", datetime: time }, utc(time));

export const resultColumns = (money) => [
  column("Outcome", (hand) => OUTCOMES[hand.outcome] ?? "Open"),
  figure("Stake", (hand) => money.plain(hand.stake)),
  figure("Payout", (hand) => (hand.outcome ? money.plain(hand.payout) : null)),
  figure("Net", (hand) => (hand.outcome ? money.signed(hand.payout - hand.stake) : null)),
];
