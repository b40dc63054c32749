// The form that holds a claim. It takes values as people paste them, and names what is wrong.

import { readCards, writeCards } from "../verifier/notation.js";
import { VERIFIER_KEY } from "../verifier/notes.js";
import { TOWER_SIZE } from "../verifier/rules.js";

function digest(text) {
  const digits = text.replace(/\s/g, "").toLowerCase();
  if (/^[0-9a-f]{64}$/.test(digits)) return digits;
  throw new RangeError(
    `This needs 64 hex digits, 0–9 and a–f; it has ${digits.length} characters.`,
  );
}

function logKeys(text) {
  const keys = text.split(/\s+/).filter(Boolean);
  if (keys.every((key) => VERIFIER_KEY.test(key))) return keys;
  throw new RangeError("A log key has three parts, joined by +: a name, an id and the key.");
}

const optional = (read) => (text) => (text.trim() === "" ? null : read(text));

const READERS = {
  server_seed: digest,
  client_seed: String, // spaces count: it is hashed exactly as it was sent
  nonce: Number,
  rules: String,
  copies: Number,
  heroes: Number,
  par: Number,
  stake: Number,
  commitment: optional(digest),
  cards: optional(readCards),
  payout: optional(Number),
  outcome: optional(String),
  log_keys: logKeys,
};

/** The claim in the form, or null once the reader has been shown what to put right. */
export function readClaim(form) {
  const claim = { rows: null };
  for (const [name, read] of Object.entries(READERS)) {
    const field = form.elements[name];
    field.setCustomValidity("");
    try {
      claim[name] = read(field.value);
    } catch (error) {
      field.setCustomValidity(error.message);
    }
  }
  if (claim.copies * 7 + claim.heroes < TOWER_SIZE) {
    form.elements.copies.setCustomValidity(`A deck needs at least ${TOWER_SIZE} cards.`);
  }
  return form.checkValidity() ? claim : null;
}

/** What is wrong with the first field that is. */
export function complaint(form) {
  const field = form.querySelector(":is(input, select, textarea):invalid");
  return `${field.labels[0].firstChild.textContent.trim()}: ${field.validationMessage}`;
}

/** Puts the given values in their fields, and leaves the other fields alone. */
export function writeFields(form, values) {
  for (const name of Object.keys(READERS).filter((each) => each in values)) {
    const value = values[name] ?? "";
    const write = name === "cards" ? writeCards : (keys) => keys.join("\n");
    form.elements[name].value = Array.isArray(value) ? write(value) : value;
  }
}
