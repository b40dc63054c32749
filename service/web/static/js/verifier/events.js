// The hand that a run of log events tells, in the shape that the API gives a hand.

import { t } from "../language.js";
import { pick } from "./compare.js";

const LOG_FORMAT = 1;

const ENVELOPE = "type v history seq at command actor prev data request redacted".split(" ");
const COMMITMENT = "hand commitment key salt";
const WAGER = "hand table rules copies heroes par stake client_seed house_seq free";
const SETTLEMENT = "hand outcome payout server_seed retired_at";
const FAILURE = "table stake debit code wallet_code rollback server_seed house_seq free";

const playsAs = (part, fields) => ({ part, fields: fields.split(" ") });

/**
 * The part that each event type plays in a hand, and the fields that it may have. Another type or
 * field may change what the hand means, so a hand that has one is left unchecked.
 */
export const KNOWN = new Map([
  ["SeedCommitted", playsAs("commitment", COMMITMENT)],
  // It reveals the failed bet's seed, and commits to a new one.
  ["BetFailed", playsAs("commitment", `${COMMITMENT} ${FAILURE}`)],
  ["BetRequested", playsAs("request", `${WAGER} debit session deadline`)],
  ["BetPlaced", playsAs("bet", WAGER)],
  ["SeamlessBetPlaced", playsAs("bet", `${WAGER} debit balance`)],
  [
    "RowDealt",
    playsAs("row", "hand row dealt cards gate_at burned offer multiplier points payout"),
  ],
  ["CashedOut", playsAs("cash-out", "hand row")],
  ["HandVoided", playsAs("void", "hand row reason")],
  ["HandSettled", playsAs("settlement", SETTLEMENT)],
  ["SeamlessHandSettled", playsAs("settlement", `${SETTLEMENT} debit credit`)],
  ["SeamlessAccountOpened", playsAs("opening", "brand currency decimals time_zone house_seq")],
]);

const WHOLE_HAND = /^commitment (request )?bet (row )+(cash-out |void )?settlement$/;
const TERMS = ["table", "rules", "copies", "heroes", "par", "stake"];

const partOf = (record) => KNOWN.get(record.type)?.part;

const playing = (records, part) => records.filter((record) => partOf(record) === part);

/** A sentence on the first format, type or field that this code does not know, or null. */
export function unknownIn(records) {
  const later = records.find((record) => record.v !== LOG_FORMAT);
  if (later) return t("inclusion.unknown_format", { format: later.v });
  const strange = records.find((record) => !partOf(record));
  if (strange) return t("inclusion.unknown_type", strange);
  for (const record of records) {
    const field =
      Object.keys(record).find((name) => !ENVELOPE.includes(name)) ??
      Object.keys(record.data).find((name) => !KNOWN.get(record.type).fields.includes(name));
    if (field !== undefined) return t("inclusion.unknown_field", { field, type: record.type });
  }
  return null;
}

// A bet from an operator's wallet shows its client seed in the request, so it is the request that
// the commitment must precede.
function isRequested(bet, request) {
  if (!request) return bet.data.debit === undefined;
  const agreed = [...TERMS, "client_seed", "debit", "free"];
  return agreed.every((name) => bet.data[name] === request.data[name]);
}

function isWhole(records) {
  if (!WHOLE_HAND.test(records.map(partOf).join(" "))) return false;
  const [first, last] = [records[0], records.at(-1)];
  const [[bet], [request], [cashOut], [voided]] = ["bet", "request", "cash-out", "void"].map(
    (part) => playing(records, part),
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
    free: bet.data.free ?? null,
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
