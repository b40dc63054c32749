// Compares what a record states with what it should state, and names the field that differs.

import { t } from "../language.js";

const AMOUNT = /(^|\.)(stake|payout|stack_after)$/;

const isRecord = (value) => value?.constructor === Object;

function* fields(stated, due, path) {
  if (isRecord(stated) && isRecord(due)) {
    for (const [name, value] of Object.entries(stated)) {
      const other = Object.hasOwn(due, name) ? due[name] : undefined;
      yield* fields(value, other, path ? `${path}.${name}` : name);
    }
  } else if (Array.isArray(stated) && Array.isArray(due) && due.some(isRecord)) {
    yield { path: `${path}.length`, stated: stated.length, due: due.length };
    for (const [at, each] of stated.entries()) yield* fields(each, due[at], `${path}[${at}]`);
  } else {
    yield { path, stated, due };
  }
}

/** The first field that both have and that differs, as {path, stated, due}. */
export const mismatch = (stated, due, path = "") =>
  [...fields(stated, due, path)].find(
    (field) =>
      field.due !== undefined && JSON.stringify(field.stated) !== JSON.stringify(field.due),
  );

/** The paths of the fields that `stated` has and `due` lacks, which `mismatch` cannot judge. */
export const uncompared = (stated, due) =>
  [...fields(stated, due, "")].filter((field) => field.due === undefined).map(({ path }) => path);

export const pick = (record, names) =>
  Object.fromEntries(names.map((name) => [name, record[name]]));

/** A mismatch as a sentence takes it: {field, stated, due}. */
export function describe({ path, stated, due }, amount) {
  function write(value) {
    if (value === undefined) return t("check.missing");
    if (AMOUNT.test(path) && Number.isSafeInteger(value)) return amount(value);
    return typeof value === "string" ? `“${value}”` : JSON.stringify(value);
  }
  return { field: path, stated: write(stated), due: write(due) };
}
