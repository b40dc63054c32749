// The store's tables, which the page carries in a list. They fill in the rules and the deck.

import { t } from "../language.js";
import { byId } from "../ui/dom.js";
import { RULE_SETS } from "../verifier/rules.js";

const TERMS = ["rules", "copies", "heroes", "par"];

/** The example's terms, which also serve where the page has no tables. */
export const RUBY = { rules: "classic", copies: 10, heroes: 4, par: 15 };

const list = byId("preset");

/** Each is {id, name, terms}. */
export const TABLES = [...list.options].slice(1).map(({ value, dataset }) => ({
  id: value,
  name: dataset.name,
  terms: {
    rules: dataset.rules,
    copies: +dataset.copies,
    heroes: +dataset.heroes,
    par: +dataset.par,
  },
}));

/** The {terms} of a link's `table`. An unknown table's are blank, so that no other's judge it. */
export function termsNamedBy(link) {
  if (!link.table || TERMS.every((name) => name in link)) return {};
  const known = TABLES.find(({ id }) => id === link.table);
  if (known) return { terms: known.terms };
  const terms = { copies: "", heroes: "", par: "" };
  return { terms, doubt: new Error(t("finder.no_table", link)) };
}

const has = (fields, names) => (table) =>
  names.every((name) => String(table.terms[name]) === fields[name].value.trim());

/** The terms of the first table with these rules, or else of the first table. */
export const usualTerms = (rules) =>
  (TABLES.find(({ terms }) => terms.rules === rules) ?? TABLES[0])?.terms ?? RUBY;

export const tableChosen = () => TABLES[list.selectedIndex - 1]?.terms ?? {};

/** The terms to go with rules just chosen. A deck that is no listed table's is the reader's. */
export function suitDeckToRules(fields) {
  const isListed = TABLES.some(has(fields, ["copies", "heroes", "par"]));
  const isKnown = RULE_SETS.includes(fields.rules.value);
  return isListed && isKnown ? usualTerms(fields.rules.value) : {};
}

/** Makes the list name a table that has the form's terms, if one has. */
export function showTable(fields) {
  const fits = has(fields, TERMS);
  const chosen = TABLES[list.selectedIndex - 1];
  if (!chosen || !fits(chosen)) list.selectedIndex = TABLES.findIndex(fits) + 1;
}
