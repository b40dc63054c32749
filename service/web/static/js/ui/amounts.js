// Every form reads its amounts here. An amount is read as it was meant, or refused: never guessed.
//
// The fields are text fields marked `data-amount`. A number field would not do, since a browser
// drops the marks that it does not expect, and makes 1.25 of 1.250,00.

import { t } from "../language.js";
import { el, fill } from "./dom.js";
import { DECIMAL_MARK } from "./format.js";

// Thousands may be set apart by one mark throughout, which the decimals then may not use.
const GROUPED = /^([1-9]\d{0,2}([.,' ])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d*))?$/;
const UNGROUPED = /^(?=[.,]?\d)(\d*)()(?:[.,](\d*))?$/;
const ONE_MARK = /^([1-9]\d{0,2})([.,])(\d{3})$/;

/** Japanese keyboards type digits and marks at full width. */
export const narrowed = (text) => text.replace(/[！-～]/g, (sign) => sign.normalize("NFKC"));

/** The digits before and after the decimal mark, or null. */
function digitsOf(typed, decimals) {
  const [, before, mark, after] = typed.match(ONE_MARK) ?? [];
  // With three decimals or more, the page itself writes one and a quarter as 1.250 or 1,250.
  if (mark === DECIMAL_MARK && decimals >= 3) return [before, after];
  if (mark && decimals > 0) {
    const readings = {
      thousands: before + after,
      decimals: before + DECIMAL_MARK + after.slice(0, decimals),
    };
    throw new RangeError(t("amount.ambiguous", { typed, ...readings }));
  }
  const [, whole, , fraction = ""] = typed.match(GROUPED) ?? typed.match(UNGROUPED) ?? [];
  return whole === undefined ? null : [whole.replace(/\D/g, ""), fraction];
}

/** The amount in the currency's smallest unit. Throws a RangeError that says what is wrong. */
export function readAmount(text, decimals) {
  const typed = narrowed(text).trim().replace(/\s/g, " ").replaceAll("’", "'");
  const [whole, fraction] = digitsOf(typed.replace(/^[-−+]/, ""), decimals) ?? [];
  const amount = fraction?.length <= decimals && Number(whole + fraction.padEnd(decimals, "0"));
  if (Number.isSafeInteger(amount)) return /^[-−]/.test(typed) ? 0 - amount : amount;
  const example = (1250).toFixed(decimals).replace(".", DECIMAL_MARK);
  throw new RangeError(t("amount.unreadable", { typed, example }));
}

/** The amount in a field, or null if it holds none that can be read. */
export function amountIn(field, { decimals }) {
  try {
    return readAmount(field.value, decimals);
  } catch {
    return null;
  }
}

const readings = new WeakMap(); // the line under each field that has been typed in

function sayBack(field, money) {
  if (!readings.has(field)) {
    readings.set(field, el("small", { class: "reading", "aria-live": "polite" }));
    field.labels[0].after(readings.get(field));
  }
  let words = null;
  field.setCustomValidity("");
  try {
    const amount = field.value && money.named(readAmount(field.value, money.decimals));
    if (amount) words = t("amount.is", { amount });
  } catch (error) {
    field.setCustomValidity((words = error.message));
  }
  fill(readings.get(field), words);
}

/** Puts an amount in a field, or empties it for null. */
export function setAmount(field, money, amount) {
  field.value = amount === null ? "" : money.plain(amount);
  if (readings.has(field)) sayBack(field, money);
}

/** From now on each amount is said back as it is typed, and one that cannot be read is invalid. */
export function sayAmountsBack(money) {
  document.body.oninput = ({ target }) => {
    if ("amount" in target.dataset) sayBack(target, money);
  };
}
