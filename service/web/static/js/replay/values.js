// Reads values as people type and paste them. Each reader throws a RangeError that says what is
// wrong with the text.

import { t } from "../language.js";
import { narrowed, readAmount } from "../ui/amounts.js";
import { DECIMAL_MARK, count } from "../ui/format.js";
import { VERIFIER_KEY, idFits } from "../verifier/notes.js";

const WHOLE = /^\d+$|^[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*$/;

const unspaced = (text) => narrowed(text).replace(/\s/g, "");

export function readDigest(text) {
  const digits = unspaced(text).toLowerCase();
  const stranger = digits.match(/[^0-9a-f]/u);
  if (stranger) {
    throw new RangeError(t("mistake.not_hex", { sign: stranger[0], place: stranger.index + 1 }));
  }
  if (digits.length === 64) return digits;
  throw new RangeError(t("mistake.digest_length", { count: digits.length }));
}

export function readWhole(text, least, most) {
  const digits = unspaced(text);
  const number = Number(digits.replace(/\D/g, ""));
  if (WHOLE.test(digits) && number >= least && number <= most) return number;
  throw new RangeError(t("mistake.whole", { typed: text, least, most: count(most) }));
}

/** An amount, which counts the smallest unit, as it is typed in whole ones. */
export function writeAmount(amount, decimals) {
  const digits = String(amount).padStart(decimals + 1, "0");
  return decimals ? digits.slice(0, -decimals) + DECIMAL_MARK + digits.slice(-decimals) : digits;
}

export function readAmountWithin(text, decimals, least, most) {
  const amount = readAmount(text, decimals);
  if (amount >= least && amount <= most) return amount;
  const range = { least: writeAmount(least, decimals), most: writeAmount(most, decimals) };
  throw new RangeError(t("mistake.amount", { typed: text, ...range }));
}

/** Keys may come with the quotes and commas of the JSON that they were copied from. */
export async function readLogKeys(text) {
  const keys = text.split(/[\s"',[\]]+/).filter(Boolean);
  for (const key of keys) {
    if (!VERIFIER_KEY.test(key)) throw new RangeError(t("mistake.key_parts"));
    if (!(await idFits(key))) throw new RangeError(t("mistake.key_id"));
  }
  return keys;
}
