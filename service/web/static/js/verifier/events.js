// The hand that a run of log events tells, in the shape that the API gives a hand.

import { mismatch, pick } from "./compare.js";

const LOG_FORMAT = 1;

/**
 * The part that each event type plays in a hand. A new type needs only a line here, if it has the
 * fields that `handIn` reads for that part. A hand with any other type is left unchecked.
 */
const PARTS = new Map([
  ["SeedCommitted", "commitment"],
  ["BetFailed", "commitment"], // it reveals the failed bet's seed, and commits to a new one
  ["BetRequested", "request"],
  ["BetPlaced", "bet"],
  ["SeamlessBetPlaced", "bet"],
  ["RowDealt", "row"],
  ["CashedOut", "cash-out"],
  ["HandVoided", "void"],
  ["HandSettled", "settlement"],
  ["SeamlessHandSettled", "settlement"],
]);

const WHOLE_HAND = /^commitment (request )?bet (row )+(cash-out |void )?settlement$/;
const TERMS = ["table", "rules", "copies", "heroes", "par", "stake"];

const partOf = (record) => PARTS.get(record.type);

const playing = (records, part) => records.filter((record) => partOf(record) === part);

/** The first type or format that this code does not know, in words, or null. */
export function unknownIn(records) {
  const later = records.find((record) => record.v !== LOG_FORMAT);
  if (later) return `events of format ${later.v}`;
  const strange = records.find((record) => !partOf(record));
  return strange ? `the event type ${strange.type}` : null;
}

// A bet from an operator's wallet shows its client seed in the request, so it is the request that
// the commitment must precede.
function isRequested(bet, request) {
  if (!request) return bet.data.debit === undefined;
  return !mismatch(pick(bet.data, [...TERMS, "client_seed", "debit"]), request.data);
}

function isWhole(records) {
  if (!WHOLE_HAND.test(records.map(partOf).join(" "))) return false;
  const [first, last] = [records[0], records.at(-1)];
  const [[bet], [request], [cashOut], [voided]] = ["bet", "request", "cash-out", "void"].map((part) =>
    playing(records, part),
  );
  const rows = playing(records, "row").map(({ data }) => data.row);
  return (
    records.every((each) => each.history === first.history && each.data.hand === first.data.hand) &&
    isRequested(bet, request) &&
    rows.every((row, at) => row === at + 2) &&
    cashOut?.data.row === (last.data.outcome === "cashed_out" ? rows.at(-1) : undefined) &&
    (!voided || (last.data.outcome === "void" && voided.data.row === rows.at(-1)))
  );
}

/** The hand, or null unless the records are one hand's, in order, from commitment to settlement. */
export function handIn(records) {
  if (!isWhole(records)) return null;
  const [committed, [bet], settled] = [records[0], playing(records, "bet"), records.at(-1)];
  return {
    player: bet.history.replace(/^player:/, ""),
    number: bet.data.hand,
    ...pick(bet.data, TERMS),
    debit: bet.data.debit ?? null,
    status: "settled",
    rows: playing(records, "row").map(({ data }) => data),
    ...pick(settled.data, ["outcome", "payout"]),
    started_at: bet.at,
    settled_at: settled.at,
    expires_at: null,
    ended_by: settled.actor,
    fairness: {
      commitment: committed.data.commitment,
      client_seed: bet.data.client_seed,
      nonce: bet.data.hand,
      server_seed: settled.data.server_seed,
    },
    seqs: records.map((record) => record.seq),
  };
}

/**
 * Whether a proof could have left out the hand's last rows. The settlement of a void names no row,
 * so it must directly follow the last row given, or the event with which ops ended the hand there.
 */
export function mayLackRows(records) {
  const [before, settled] = records.slice(-2);
  return settled.data.outcome === "void" && settled.seq !== before.seq + 1;
}
