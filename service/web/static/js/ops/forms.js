// Labelled fields, and the form that filters a list.

import { readAmount } from "../ui/amounts.js";
import { el, onSubmit } from "../ui/dom.js";
import { amend } from "./address.js";
import { plainly } from "./wording.js";

export const textField = (label, name, value, attributes = {}) =>
  el("label", {}, label, el("input", { name, value, autocapitalize: "off", ...attributes }));

/** An amount from the address, or null if it gives none. */
export const amountAsked = (text, { decimals }) => (text ? readAmount(text, decimals) : null);

export const amountField = (label, name, amount, money) =>
  textField(label, name, amount === null ? "" : money.plain(amount), {
    "data-amount": true,
    inputmode: "decimal",
  });

/** `offered` maps each value to its words. A choice that is not among them is added, to be seen. */
export function choiceField(label, name, chosen, offered) {
  const isOffered = !chosen || Object.hasOwn(offered, chosen);
  const options = isOffered ? offered : { ...offered, [chosen]: chosen };
  const option = ([value, words]) => el("option", { value, selected: value === chosen }, words);
  return el("label", {}, label, el("select", { name }, Object.entries(options).map(option)));
}

/** The content, or why the API refused its filters. The form then stays, to be corrected. */
export const orRefusal = (content, player) =>
  content.catch((problem) => {
    if (![404, 422].includes(problem.status)) throw problem;
    const ofPlayer = ["player_not_found", "not_found"].includes(problem.code);
    const why = ofPlayer ? noSuchPlayer(player) : plainly(problem.message);
    return el("p", { class: "notice bad" }, why);
  });

export const noSuchPlayer = (id) =>
  `No player has the id “${id}”. An id must be given whole, in its own capitals.`;

/** A form whose fields go into the address. */
export function filters(...fields) {
  const form = el("form", { class: "panel inline-form" }, fields, el("button", {}, "Filter"));
  const values = () => [...new FormData(form)].map(([name, value]) => [name, value.trim()]);
  return onSubmit(form, () => amend(Object.fromEntries(values())));
}
