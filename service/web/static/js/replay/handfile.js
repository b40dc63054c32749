// A hand's evidence as a file. Opening one makes sure only that it can be read: whether it is true
// is for the checks to say.

import { t } from "../language.js";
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
  t("file.whole", { least }),
  (value) => Number.isSafeInteger(value) && value >= least,
];
const TEXT = [t("file.text"), matching(/^.+$/)];
const DIGEST = [t("file.digest"), matching(/^[0-9a-f]{64}$/)];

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
  "hand.gate": [t("file.card"), isCard],
  "hand.settled_at": [t("file.time"), isTime],
  "hand.fairness.commitment": DIGEST,
  "hand.fairness.server_seed": DIGEST,
  "hand.fairness.client_seed": TEXT,
  "hand.fairness.nonce": from(1),
  "hand.rows": [t("file.rows"), (rows) => rows?.at?.(0)?.dealt && rows.length <= 7],
  log_keys: [t("file.keys"), listOf(isText)],
};
const DEALT = [t("file.cards"), listOf(isCard)];

function checkKinds(name, evidence) {
  const check = (field, value, [kind, test]) => {
    if (test(value)) return;
    const found = JSON.stringify(value)?.slice(0, MOST_QUOTED) ?? t("check.missing");
    throw new Error(t("file.damaged", { name, field, kind, found }));
  };
  for (const [path, kind] of Object.entries(KINDS)) {
    const value = path.split(".").reduce((within, step) => within?.[step], evidence);
    check(path, value, kind);
  }
  evidence.hand.rows.forEach((row, at) => check(`hand.rows[${at}].dealt`, row?.dealt, DEALT));
}

function parse(name, text) {
  try {
    return JSON.parse(text);
  } catch {
    if (!text.includes(FORMAT)) return null;
    throw new Error(t("file.cut_short", { name }));
  }
}

export async function openHandFile(file) {
  const { name } = file;
  if (file.size > MAX_FILE_BYTES) throw new Error(t("file.too_large", { name }));
  const evidence = parse(name, await file.text());
  if (evidence?.format !== FORMAT) {
    const isLater = matching(/^fortunes-tower hand v\d+$/)(evidence?.format);
    throw new Error(t(isLater ? "file.too_new" : "file.foreign", { name }));
  }
  checkKinds(name, evidence);
  const { hand, proof, log_keys } = evidence;
  return { hand, proof, log_keys, fileName: name };
}

export function saveHandFile({ hand, proof, log_keys }) {
  const text = JSON.stringify({ format: FORMAT, hand, proof, log_keys }, null, 2);
  download(`hand-${hand.player}-${hand.number}.json`, new Blob([text]));
}
