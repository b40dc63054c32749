// The dashboard's state is its address, such as #view=hands&table=ruby&from=…&to=…, so Back works
// and any screen can be sent to a colleague.

import { query } from "../ui/api.js";
import { el } from "../ui/dom.js";

const DAY_MS = 86_400_000;
const USUAL_DAYS = 7;

let zone = "UTC";

/** From now on, dates are those of this time zone. */
export const useTimeZone = (name) => (zone = name);

export const timeZone = () => zone;

/** Swedish writes a date as YYYY-MM-DD. */
export const dateOf = (time) => new Date(time).toLocaleDateString("sv-SE", { timeZone: zone });

export function lastDays(days) {
  const to = dateOf(Date.now());
  return { from: new Date(Date.parse(to) - (days - 1) * DAY_MS).toISOString().slice(0, 10), to };
}

export const daysIn = ({ from, to }) => (new Date(to) - new Date(from)) / DAY_MS + 1;

const written = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const here = () => ({ view: "overview", ...lastDays(USUAL_DAYS), ...written() });

/** The address of a view. The dates and the market that the reader chose go with them. */
export function addressOf(view, fields = {}) {
  const { from, to, market } = written();
  return `#${query({ view, from, to, market, ...fields })}`;
}

export const link = (view, fields, ...content) =>
  el("a", { href: addressOf(view, fields) }, content);

/** Stays in this view, with some fields changed. */
export function amend(fields) {
  location.hash = query({ ...written(), ...fields });
}
