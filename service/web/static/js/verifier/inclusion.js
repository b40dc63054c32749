// Whether the house has signed for a hand: its events lie under a checkpoint that a trusted key
// signed, and they say what the hand's record and the claim say. The *evidence* is
//
//   {hand, log_keys,
//    proof: {shard, checkpoint, events: [{position, raw, proof}], rotations, store, account}}
//
// `store` and `account` are proofs of the same shape for the first event of the store and of a
// seamless account. Older files lack them and `rotations`.

import { paragraph, t } from "../language.js";
import { claimOf, failed, passed, skipped } from "./checks.js";
import { describe, mismatch, uncompared } from "./compare.js";
import { handIn, mayLackRows, unknownIn } from "./events.js";
import { rootFrom } from "./merkle.js";
import { writeCards } from "./notation.js";
import { idFits, readCheckpoint } from "./notes.js";
import { leafOf, redactionNote } from "./redactions.js";
import { shuffle } from "./shuffle.js";
import { checkRedaction, checkSignature } from "./trust.js";

const DAMAGED = t("inclusion.damaged");

const recordsOf = ({ events }) =>
  events.toSorted((one, other) => one.position - other.position).map(({ raw }) => JSON.parse(raw));

/** The record that a proof gives, checked or not, if it is of this type. */
function recordIn(proof, type) {
  try {
    const [record] = recordsOf(proof);
    return record.type === type ? record : null;
  } catch {
    return null;
  }
}

const storeIn = (proof) => recordIn(proof?.store, "StoreCreated")?.data;

const openingIn = (proof) => recordIn(proof?.account, "SeamlessAccountOpened");

/** The brand and currency as the proof gives them, checked or not. Null if it gives none. */
export function moneyIn(proof) {
  const opened = openingIn(proof)?.data;
  const { currency, decimals = 0 } = (opened?.currency ? opened : storeIn(proof)) ?? {};
  return currency ? { brand: opened?.brand ?? "main", currency, decimals } : null;
}

async function treeFault({ shard, checkpoint, events }) {
  const tree = readCheckpoint(checkpoint);
  if (![shard, ...events.map(({ position }) => position)].every(Number.isInteger)) return DAMAGED;
  for (const { position, raw, proof } of events) {
    if ((await rootFrom(await leafOf(raw), position - 1, tree.size, proof)) !== tree.root) {
      return t("inclusion.outside", { position });
    }
  }
  return shard !== tree.shard && t("inclusion.wrong_shard", { stated: shard, due: tree.shard });
}

async function storeFault(proof) {
  if (!proof.store) return null;
  const isOwn = storeIn(proof)?.store === readCheckpoint(proof.checkpoint).store;
  return (await treeFault(proof.store)) || (!isOwn && t("inclusion.wrong_store"));
}

async function accountFault(proof) {
  if (!proof.account) return null;
  const [own, hands] = [proof.account, proof].map((each) => readCheckpoint(each.checkpoint).store);
  const isOwn = own === hands && openingIn(proof)?.history === recordsOf(proof)[0].history;
  return (await treeFault(proof.account)) || (!isOwn && t("inclusion.wrong_account"));
}

async function keyFault(keys) {
  const fits = await Promise.all(keys.map(idFits));
  const misfit = keys[fits.indexOf(false)];
  return fits.includes(false) && t("inclusion.wrong_key_id", { key: misfit });
}

// No event gives the stack, so only its change can be checked. A bet with a `debit` moves none.
function recordFault(hand, logged, amount) {
  const field = mismatch(hand, logged);
  if (field) return t("inclusion.record_against_log", describe(field, amount));
  if (logged.debit) return null;
  if (!Number.isInteger(hand.stack_before)) return t("inclusion.no_stack");
  const stack = mismatch(hand, { stack_after: hand.stack_before - logged.stake + logged.payout });
  return stack && t("inclusion.record_against_stack", describe(stack, amount));
}

function claimFault({ rows, ...claim }, logged, amount) {
  const written = (each) => ({ ...each, cards: each.cards && writeCards(each.cards) });
  const given = Object.entries(written(claim)).filter(([, value]) => value !== null);
  const due = written(claimOf({ gate: claim.cards?.[0], ...logged }));
  const field = mismatch(Object.fromEntries(given), due);
  return field && t("inclusion.form_against_log", describe(field, amount));
}

async function check(claim, { hand, proof, log_keys }, trust, amount) {
  const notes = [proof, proof.store, proof.account].filter(Boolean).map((each) => each.checkpoint);
  const redactions = proof.events.map(({ raw }) => redactionNote(raw)).filter(Boolean);
  const signatures = await Promise.all([
    ...notes.map((note) => checkSignature(note, trust)),
    ...redactions.map((note) => checkRedaction(note, trust)),
  ]);
  const forged = signatures.find(({ status }) => status === "failed");
  if (forged) return forged;
  const fault =
    (await keyFault(log_keys)) ||
    (await treeFault(proof)) ||
    (await storeFault(proof)) ||
    (await accountFault(proof));
  if (fault) return failed(fault);

  const records = recordsOf(proof);
  const unknown = unknownIn([...records, openingIn(proof)].filter(Boolean));
  if (unknown) return { ...skipped(paragraph(unknown, t("inclusion.too_new"))), tooNew: true };
  const played = handIn(records);
  if (!played) return failed(t("inclusion.not_whole"));
  // Only a purse is sure to be in the store's currency.
  const money = played.debit && !proof.account ? null : moneyIn(proof);
  const logged = { ...played, ...money };
  const differs = (due) => recordFault(hand, due, amount) || claimFault(claim, due, amount);
  // No event names the Gate. The claim's seeds give it, once they are known to be the logged ones.
  const [{ card: gate }] = await shuffle(claim, claim);
  const difference = differs(logged) || differs({ ...logged, gate });
  if (difference) return failed(difference);
  const unsigned = signatures.find(({ status }) => status === "skipped");
  if (unsigned) return unsigned;

  const { size, origin } = readCheckpoint(proof.checkpoint);
  const unchecked = uncompared(hand, { ...logged, gate });
  if (mayLackRows(records)) unchecked.push(t("inclusion.more_rows"));
  if (redactions.length) unchecked.push(t("inclusion.void_text"));
  const detail = t("inclusion.proved", { count: records.length, size, origin });
  return { ...passed(detail), unchecked, hasCurrency: Boolean(money) };
}

/**
 * A check's result. One that passed also lists what stays `unchecked`, and says if the log
 * `hasCurrency`. One that met events of a later version is marked `tooNew`.
 */
export async function checkInclusion(claim, evidence, trust, amount = String) {
  try {
    return await check(claim, evidence, trust, amount);
  } catch (error) {
    if (error.name === "NotSupportedError") return skipped(t("inclusion.no_ed25519"));
    return failed(DAMAGED);
  }
}
