// The form that holds a claim and the reader's log keys. Amounts are typed in whole units of the
// currency, and are the smallest unit everywhere else.

import { t } from "../language.js";
import { byId, el, fill, say } from "../ui/dom.js";
import { listOf } from "../ui/format.js";
import { readCards, writeCards } from "../verifier/notation.js";
import { RULE_SETS, TOWER_SIZE, deckSize } from "../verifier/rules.js";
import { showTable, suitDeckToRules, tableChosen, usualTerms } from "./tables.js";
import { readAmountWithin, readDigest, readLogKeys, readWhole, writeAmount } from "./values.js";

export const NO_CURRENCY = { currency: "", decimals: 0 };

const AMOUNTS = ["stake", "payout"];
const OPTIONAL = ["commitment", "cards", "payout", "outcome"];
const DEFAULTS = { nonce: 1, stake: 15 };

function readRules(text) {
  if (RULE_SETS.includes(text)) return text;
  throw new RangeError(t("mistake.rules", { known: listOf(RULE_SETS), typed: text }));
}

const READERS = {
  server_seed: readDigest,
  client_seed: (text) => text, // spaces count: it is hashed exactly as it was sent
  nonce: (text) => readWhole(text, 1, 10 ** 15),
  stake: (text, { decimals }) => readAmountWithin(text, decimals, 1, 10 ** 12),
  rules: readRules,
  par: (text) => readWhole(text, 1, 10_000),
  copies: (text) => readWhole(text, 1, 100),
  heroes: (text) => readWhole(text, 0, 100),
  commitment: readDigest,
  cards: readCards,
  payout: (text, { decimals }) => readAmountWithin(text, decimals, 0, Number.MAX_SAFE_INTEGER),
  outcome: (text) => text,
};

/** What is wrong with one field. */
export class Mistake extends Error {
  constructor(field, message) {
    const label = field.labels[0].firstElementChild.firstChild.textContent.trim();
    super(t("mistake.in", { label, message }));
    this.field = field;
  }
}

export class ClaimForm {
  element = byId("claim");
  fields = this.element.elements;
  unit = NO_CURRENCY;

  /** `onEdit` is given each field that the reader changes. */
  constructor(onEdit) {
    this.element.addEventListener("input", ({ target }) => {
      if (target.id === "preset") this.write(tableChosen());
      if (target.name === "rules") this.write(suitDeckToRules(this.fields));
      showTable(this.fields);
      onEdit(target);
    });
    this.write(usualTerms());
    this.setUnit(NO_CURRENCY);
  }

  /** `unit` is {currency, decimals}. */
  setUnit(unit) {
    this.unit = unit;
    for (const label of this.element.querySelectorAll(".unit")) {
      fill(label, `(${unit.currency || t("form.smallest_unit")})`);
    }
  }

  /** Replaces the whole claim. The log keys are the reader's own, and stay. */
  replace(values) {
    const blank = Object.fromEntries(Object.keys(READERS).map((name) => [name, ""]));
    for (const option of this.element.querySelectorAll("option.foreign")) option.remove();
    this.write({ ...blank, ...DEFAULTS, ...usualTerms(values.rules), ...values });
    this.showMistake(null);
  }

  /** Puts the given values in their fields, and leaves the other fields alone. */
  write(values) {
    for (const name of Object.keys(READERS).filter((each) => each in values)) {
      const [field, text] = [this.fields[name], this.#spell(name, values[name])];
      // A list would silently drop a value that it does not offer, and leave it unchecked.
      if (field.options && ![...field.options].some((option) => option.value === text)) {
        field.append(el("option", { class: "foreign", value: text }, text));
      }
      field.value = text;
    }
    showTable(this.fields);
  }

  /**
   * {claim, keys}. Throws a Mistake for the first field of the claim that cannot be read. The tower
   * needs no key, so unreadable keys give {claim, keys: null, mistake}.
   */
  async read() {
    const claim = {};
    for (const [name, read] of Object.entries(READERS)) claim[name] = this.#read(name, read);
    if (deckSize(claim) < TOWER_SIZE) {
      throw new Mistake(this.fields.copies, t("mistake.deck", { count: TOWER_SIZE }));
    }
    try {
      return { claim, keys: await readLogKeys(this.fields.log_keys.value) };
    } catch (error) {
      return { claim, keys: null, mistake: new Mistake(this.fields.log_keys, error.message) };
    }
  }

  showMistake(mistake) {
    for (const field of this.fields) field.ariaInvalid = field === mistake?.field ? "true" : null;
    say(byId("mistake"), mistake?.message);
    const group = mistake?.field.closest("fieldset");
    if (group && !group.contains(byId("mistake"))) group.append(byId("mistake"));
  }

  #read(name, read) {
    const field = this.fields[name];
    const isEmpty = (name === "client_seed" ? field.value : field.value.trim()) === "";
    if (isEmpty && OPTIONAL.includes(name)) return null;
    if (isEmpty) throw new Mistake(field, t("mistake.required"));
    try {
      return read(field.value, this.unit);
    } catch (error) {
      throw new Mistake(field, error.message);
    }
  }

  #spell(name, value) {
    if (Array.isArray(value)) return writeCards(value);
    const isAmount = AMOUNTS.includes(name) && /^\d+$/.test(value);
    return isAmount ? writeAmount(value, this.unit.decimals) : String(value ?? "");
  }
}
