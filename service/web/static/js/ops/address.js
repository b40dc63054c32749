// The dashboard's state is its address, such as #view=hands&table=ruby&from=…&to=…, so Back works
// and any screen can be sent to a colleague.

import { query } from "../ui/api.js";
import { el } from "../ui/dom.js";

const DAY_MS = 86_400_000;
const USUAL_DAYS = 7;

export const dateOf = (time) => new Date(time).toISOString().slice(0, 10);

export const lastDays = (days) => ({
  from: dateOf(Date.now() - (days - 1) * DAY_MS),
  to: dateOf(Date.now()),
});

export const daysIn = ({ from, to }) => (new Date(to) - new Date(from)) / DAY_MS + 1;

const written = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const here = () => ({ view: "overview", ...lastDays(USUAL_DAYS), ...written() });

/** The address of a view. A date range that the reader chose goes with them. */
export function addressOf(view, fields = {}) {
  const { from, to } = written();
  return `#${query({ view, from, to, ...fields })}`;
}

export const link = (view, fields, ...content) =>
  el("a", { href: addressOf(view, fields) }, content);

/** Stays in this view, with some fields changed. */
export function amend(fields) {
  location.hash = query({ ...written(), ...fields });
}
