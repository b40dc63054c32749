// Reads values as people type and paste them. Each reader throws a RangeError that says what is
// wrong with the text.

import { readAmount } from "../ui/amounts.js";
import { count } from "../ui/format.js";
import { VERIFIER_KEY, idFits } from "../verifier/notes.js";

const GROUPED = /^[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/;

const unspaced = (text) => text.replace(/\s/g, "");

export function readDigest(text) {
  const digits = unspaced(text).toLowerCase();
  const stranger = digits.match(/[^0-9a-f]/u);
  if (stranger) {
    const place = `“${stranger[0]}”, character ${stranger.index + 1},`;
    throw new RangeError(`${place} is not a hex digit. Use 0–9 and a–f.`);
  }
  if (digits.length === 64) return digits;
  throw new RangeError(`This needs 64 hex digits, and has ${digits.length}.`);
}

export function readWhole(text, least, most) {
  const digits = unspaced(text);
  const number = Number(GROUPED.test(digits) ? digits.replaceAll(",", "") : digits);
  if (/^[\d,]+$/.test(digits) && number >= least && number <= most) return number;
  throw new RangeError(`“${text}” is not a whole number from ${least} to ${count(most)}.`);
}

/** An amount, which counts the smallest unit, as it is typed in whole ones. */
export function writeAmount(amount, decimals) {
  const digits = String(amount).padStart(decimals + 1, "0");
  return decimals ? `${digits.slice(0, -decimals)}.${digits.slice(-decimals)}` : digits;
}

export function readAmountWithin(text, decimals, least, most) {
  const amount = readAmount(text, decimals);
  if (amount >= least && amount <= most) return amount;
  const range = `from ${writeAmount(least, decimals)} to ${writeAmount(most, decimals)}`;
  throw new RangeError(`“${text}” is not an amount ${range}.`);
}

/** Keys may come with the quotes and commas of the JSON that they were copied from. */
export async function readLogKeys(text) {
  const keys = text.split(/[\s"',[\]]+/).filter(Boolean);
  for (const key of keys) {
    if (!VERIFIER_KEY.test(key)) {
      throw new RangeError("A log key has three parts, joined by +: a name, an id and the key.");
    }
    if (!(await idFits(key))) {
      throw new RangeError("The id in its middle does not fit its name and key. Copy it again.");
    }
  }
  return keys;
}
