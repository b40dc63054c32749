// Every form reads its amounts here. An amount is read as it was meant, or refused: never guessed.
//
// The fields are text fields marked `data-amount`. A number field would not do, since a browser
// drops the marks that it does not expect, and makes 1.25 of 1.250,00.

import { el, fill } from "./dom.js";

// Thousands may be set apart by one mark throughout, which the decimals then may not use.
const GROUPED = /^([1-9]\d{0,2}([.,' ])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d*))?$/;
const UNGROUPED = /^(?=[.,]?\d)(\d*)()(?:[.,](\d*))?$/;
const ONE_MARK = /^([1-9]\d{0,2})([.,])(\d{3})$/;

/** The digits before and after the decimal mark, or null. */
function digitsOf(typed, decimals) {
  const [, before, mark, after] = typed.match(ONE_MARK) ?? [];
  // With three decimals or more, 1.250 is how the pages themselves write one and a quarter.
  if (mark === "." && decimals >= 3) return [before, after];
  if (mark && decimals > 0) {
    throw new RangeError(
      `The mark in “${typed}” could be for thousands or decimals. ` +
        `Type ${before}${after}, or ${before}.${after.slice(0, decimals)}.`,
    );
  }
  const [, whole, , fraction = ""] = typed.match(GROUPED) ?? typed.match(UNGROUPED) ?? [];
  return whole === undefined ? null : [whole.replace(/\D/g, ""), fraction];
}

/** The amount in the currency's smallest unit. Throws a RangeError that says what is wrong. */
export function readAmount(text, decimals) {
  const typed = text.trim().replace(/\s/g, " ").replaceAll("’", "'");
  const [whole, fraction] = digitsOf(typed.replace(/^[-−+]/, ""), decimals) ?? [];
  const amount = fraction?.length <= decimals && Number(whole + fraction.padEnd(decimals, "0"));
  if (Number.isSafeInteger(amount)) return /^[-−]/.test(typed) ? 0 - amount : amount;
  const example = (1250).toFixed(decimals);
  throw new RangeError(`“${typed}” is not an amount. Type one such as ${example}.`);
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
    if (field.value) words = `That is ${money.named(readAmount(field.value, money.decimals))}.`;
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
