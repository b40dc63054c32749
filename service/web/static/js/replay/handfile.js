// A hand's evidence as a file. Opening one makes sure only that it can be read: whether it is true
// is for the checks to say.

import { download } from "../ui/dom.js";

const FORMAT = "fortunes-tower hand v1";
const MAX_FILE_BYTES = 1_000_000;
const MOST_QUOTED = 80;

// A kind of value is its description and its test.
const isText = (value) => typeof value === "string";
const isCard = (value) => Number.isInteger(value) && value >= 0 && value <= 7;
const matching = (pattern) => (value) => isText(value) && pattern.test(value);
const listOf = (test) => (value) => Array.isArray(value) && value.every(test);
const isTime = (value) => matching(/^\d{4}-\d\d-\d\dT.+Z$/)(value) && !isNaN(Date.parse(value));
const from = (least) => [
  `a whole number from ${least}`,
  (value) => Number.isSafeInteger(value) && value >= least,
];
const TEXT = ["one line of text", matching(/^.+$/)];
const DIGEST = ["64 hex digits", matching(/^[0-9a-f]{64}$/)];

/** What the page reads in order to draw a hand. Other fields are only compared. */
const KINDS = {
  "hand.player": TEXT,
  "hand.number": from(1),
  "hand.table": TEXT,
  "hand.rules": TEXT,
  "hand.copies": from(1),
  "hand.heroes": from(0),
  "hand.par": from(1),
  "hand.stake": from(1),
  "hand.outcome": TEXT,
  "hand.payout": from(0),
  "hand.gate": ["a card from 0 to 7", isCard],
  "hand.settled_at": ["a UTC time", isTime],
  "hand.fairness.commitment": DIGEST,
  "hand.fairness.server_seed": DIGEST,
  "hand.fairness.client_seed": TEXT,
  "hand.fairness.nonce": from(1),
  "hand.rows": ["a list of 1 to 7 rows", (rows) => rows?.at?.(0)?.dealt && rows.length <= 7],
  log_keys: ["a list of keys", listOf(isText)],
};
const DEALT = ["a list of cards from 0 to 7", listOf(isCard)];

function checkKind(path, value, [expected, test]) {
  if (test(value)) return;
  const found = JSON.stringify(value)?.slice(0, MOST_QUOTED) ?? "missing";
  throw new RangeError(`${path} should be ${expected}, and is ${found}.`);
}

function checkKinds(evidence) {
  for (const [path, kind] of Object.entries(KINDS)) {
    const value = path.split(".").reduce((within, name) => within?.[name], evidence);
    checkKind(path, value, kind);
  }
  evidence.hand.rows.forEach((row, at) => checkKind(`hand.rows[${at}].dealt`, row?.dealt, DEALT));
}

function parse(name, text) {
  try {
    return JSON.parse(text);
  } catch {
    if (!text.includes(FORMAT)) return null;
    throw new Error(`${name} is damaged: it is cut short, or no longer JSON. Get another copy.`);
  }
}

export async function openHandFile(file) {
  const { name } = file;
  if (file.size > MAX_FILE_BYTES) throw new Error(`${name} is over 1 MB, so it is no hand file.`);
  const evidence = parse(name, await file.text());
  if (evidence?.format !== FORMAT) {
    throw new Error(
      matching(/^fortunes-tower hand v\d+$/)(evidence?.format)
        ? `${name} is of a later format. Open it in a newer verifier.`
        : `${name} is not a hand file. Make one with “Save this hand”.`,
    );
  }
  try {
    checkKinds(evidence);
  } catch (error) {
    throw new Error(`${name} is damaged: ${error.message} Get another copy.`);
  }
  const { hand, proof, log_keys } = evidence;
  return { hand, proof, log_keys, fileName: name };
}

export function saveHandFile({ hand, proof, log_keys }) {
  const text = JSON.stringify({ format: FORMAT, hand, proof, log_keys }, null, 2);
  download(`hand-${hand.player}-${hand.number}.json`, new Blob([text]));
}
