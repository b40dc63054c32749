// A player is not shown the reason that staff gave for a void. That event comes with a last field,
// `redacted`: a note in which the house signs that the rest stands for the event with some hash.

import { leafHash } from "./merkle.js";
import { readNote } from "./notes.js";

const FIELD = ',"redacted":';

/** The note of a redacted void. Any other event has none, and must give its own hash. */
export function redactionNote(raw) {
  if (!raw.includes(FIELD)) return null;
  const { type, redacted } = JSON.parse(raw);
  return type === "HandVoided" ? redacted : null;
}

/** The hash that an event has in the log. It does not check who signed a redaction's note. */
export async function leafOf(raw) {
  const note = redactionNote(raw);
  if (!note) return leafHash(raw);
  const { text } = readNote(note);
  const stored = text.split("\n")[1];
  const shown = await leafHash(`${raw.slice(0, raw.lastIndexOf(FIELD))}}`);
  const isWhole = raw.endsWith(`${FIELD}${JSON.stringify(note)}}`);
  const isNamed = text === `fortunes-tower redaction v1\n${stored}\n${shown}\n`;
  return isWhole && isNamed ? stored : leafHash(raw);
}
