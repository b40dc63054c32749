// The cells that every list of hands shares.

import { OUTCOMES, inWords, utc } from "./format.js";
import { column, figure, pill } from "./grid.js";
import { el } from "./dom.js";

const TONES = { verified: "good", failed: "bad", pending: "plain", unverifiable: "warn" };

export const when = (time) => time && el("time", { class: "long", datetime: time }, utc(time));

export const resultColumns = (money) => [
  column("Outcome", (hand) => OUTCOMES[hand.outcome] ?? "Open"),
  figure("Stake", (hand) => money.plain(hand.stake)),
  figure("Payout", (hand) => (hand.outcome ? money.plain(hand.payout) : null)),
  figure("Net", (hand) => (hand.outcome ? money.signed(hand.payout - hand.stake) : null)),
];

export const verificationColumn = column("House’s check", (hand) =>
  pill(TONES[hand.verification], inWords(hand.verification)),
);
