// How amounts, times and outcomes are written on every page.

import { LOCALE, t } from "../language.js";

const MINUS = "−";

export const DECIMAL_MARK = (0.5).toLocaleString(LOCALE).replace(/\d/g, "");

export const OUTCOMES = Object.fromEntries(
  ["cashed_out", "misfortune", "top", "jackpot", "void"].map((name) => [
    name,
    t(`outcome.${name}`),
  ]),
);

export const count = (number) => number.toLocaleString(LOCALE);

export const listOf = (words) => new Intl.ListFormat(LOCALE).format(words);

/** For the dashboard, which is in English alone. */
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export const percent = (fraction, digits = 1) =>
  fraction.toLocaleString(LOCALE, { style: "percent", minimumFractionDigits: digits });

/** For the dashboard, whose times are those of the log. */
export const utc = (time) => `${new Date(time).toISOString().slice(0, 19).replace("T", " ")} UTC`;

/** A moment by the reader's own clock. It names its zone, so that a screenshot can be traced. */
export const timestamp = (time) =>
  new Date(time).toLocaleString(LOCALE, { timeZoneName: "short" });

/** A span of milliseconds as hours, minutes and seconds: 0:07:05. */
export const duration = (span) =>
  Math.floor(span / 3_600_000) + new Date(span).toISOString().slice(13, 19);

/** A time to wait for, by the reader's own clock. It is rounded up, so that it is never early. */
export const localTime = (time) =>
  new Date(Math.ceil(new Date(time) / 60_000) * 60_000).toLocaleString(LOCALE, {
    day: "numeric",
    month: "long",
    year: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    timeZoneName: "short",
  });

/** A name from the API, such as payout_differs or SeedKeyAdded, as the start of a sentence. */
export function inWords(name) {
  const words = name.replace(/_|(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();
  return words[0].toUpperCase() + words.slice(1);
}

/** A store's currency. The API counts in its smallest unit; people read and type whole ones. */
export class Money {
  constructor({ currency, decimals }) {
    this.currency = currency;
    this.decimals = decimals;
    this.scale = 10 ** decimals;
    this.digits = new Intl.NumberFormat(LOCALE, { minimumFractionDigits: decimals });
  }

  /** `amount` may be a BigInt. It is formatted from text, since a division would lose digits. */
  plain(amount) {
    const size = amount < 0 ? -amount : (amount ?? 0);
    return (amount < 0 ? MINUS : "") + this.digits.format(`${size}e-${this.decimals}`);
  }

  signed(amount) {
    return (amount > 0 ? "+" : "") + this.plain(amount);
  }

  named(amount) {
    return `${this.plain(amount)} ${this.currency}`;
  }
}
