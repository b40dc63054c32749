// The standard tables, which the page carries in a list. They fill in the rules and the deck.

import { byId } from "../ui/dom.js";

const TERMS = ["rules", "copies", "heroes", "par"];

const list = byId("preset");

/** Each is {name, terms}. */
export const TABLES = [...list.options].slice(1).map(({ text, dataset }) => ({
  name: text,
  terms: {
    rules: dataset.rules,
    copies: +dataset.copies,
    heroes: +dataset.heroes,
    par: +dataset.par,
  },
}));

export const RULE_SETS = [...new Set(TABLES.map(({ terms }) => terms.rules))];

const has = (fields, names) => (table) =>
  names.every((name) => String(table.terms[name]) === fields[name].value.trim());

/** The terms of the first table with these rules, or else of the first table. */
export const usualTerms = (rules) =>
  (TABLES.find(({ terms }) => terms.rules === rules) ?? TABLES[0]).terms;

export const tableChosen = () => TABLES[list.selectedIndex - 1]?.terms ?? {};

/** The terms to go with rules just chosen. A deck that is no standard table's is the reader's. */
export function suitDeckToRules(fields) {
  const isStandard = TABLES.some(has(fields, ["copies", "heroes", "par"]));
  const isKnown = RULE_SETS.includes(fields.rules.value);
  return isStandard && isKnown ? usualTerms(fields.rules.value) : {};
}

/** Makes the list name a table that has the form's terms, if one has. */
export function showTable(fields) {
  const fits = has(fields, TERMS);
  const chosen = TABLES[list.selectedIndex - 1];
  if (!chosen || !fits(chosen)) list.selectedIndex = TABLES.findIndex(fits) + 1;
}
