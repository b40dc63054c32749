// Whether a checkpoint is signed by a key that the reader has reason to believe. A *trust* is
//
//   {keys, rotations, listed, published}
//
// `keys` never come from a hand file. `rotations` may come from anywhere, since each is signed by
// the key before it; they are null if there are none to be had. `listed` is every key of the
// checkpoint's store, oldest first: as its own server gives them if `published`, or else as the
// file does. That list can condemn a signature, and never proves one.

import { paragraph, t } from "../language.js";
import { failed, passed, skipped } from "./checks.js";
import {
  idFits,
  isSignedBy,
  readCheckpoint,
  readKey,
  readNote,
  signatureNaming,
  VERIFIER_KEY,
} from "./notes.js";

const notSigned = (why) => failed(paragraph(t("signature.not_signed"), why));

const storeOf = (key) => readKey(key).name.split("/").at(-1);

/** `key`, and each that the one before it has signed for. Any other note changes nothing. */
async function successors(key, rotations) {
  const keys = [key];
  for (const note of rotations) {
    const { text } = readNote(note);
    const next = text.split("\n").at(-2);
    const isRotation = text === `fortunes-tower log key v1\n${storeOf(key)}\n${next}\n`;
    if (isRotation && (await idFits(next)) && (await isSignedBy(note, keys.at(-1))))
      keys.push(next);
  }
  return keys;
}

/** A key that took the place of a lost one signs for itself, which proves nothing about it. */
function isBreak(rotation) {
  const next = readNote(rotation).text.split("\n").at(-2);
  return VERIFIER_KEY.test(next) && Boolean(signatureNaming(rotation, next));
}

function adviceOn({ id }, rotations) {
  if (rotations === null) return t("signature.give_signer", { id });
  return t(rotations.some(isBreak) ? "signature.chain_broken" : "signature.give_first");
}

// Rotations lead forwards only, so an honest note is out of reach of a key that came after its
// signer, or before a break. An honest signer is always one of the store's own keys.
function mayBeHonest(note, { keys, rotations, listed, published }) {
  const signerAt = listed.findIndex((key) => signatureNaming(note, key));
  const givenAt = listed.findIndex((key) => keys.includes(key));
  if (signerAt < 0 || (published && givenAt < 0)) return false;
  return givenAt < 0 || givenAt > signerAt || rotations === null || rotations.some(isBreak);
}

function judgeUnknownSigner(note, trust) {
  const { keys, rotations } = trust;
  const { store } = readCheckpoint(note);
  const signer = readNote(note).signatures.find(({ name }) => name === `fortunes-tower/${store}`);
  if (!signer) return notSigned(t("signature.none_of_store"));
  const isOwn = keys.some((key) => storeOf(key) === store);
  const why = isOwn
    ? t("signature.no_rotation", { id: signer.id })
    : t("signature.other_store", { store, given: storeOf(keys[0]) });
  if (!mayBeHonest(note, trust) || (!isOwn && rotations !== null)) return notSigned(why);
  return skipped(paragraph(t("signature.unknown"), why, adviceOn(signer, rotations)));
}

/** The trusted keys whose name and id the note bears. Whether they signed it is yet to be seen. */
async function trustedSigners(note, trust) {
  const chains = await Promise.all(trust.keys.map((key) => successors(key, trust.rotations ?? [])));
  return chains.flat().filter((key) => signatureNaming(note, key));
}

export async function checkSignature(note, trust) {
  if (trust.keys.length === 0) return skipped(t("signature.no_key"));
  const named = await trustedSigners(note, trust);
  if (named.length === 0) return judgeUnknownSigner(note, trust);
  const signed = await Promise.all(named.map((key) => isSignedBy(note, key)));
  return signed.includes(true) ? passed() : notSigned(t("signature.does_not_hold"));
}

export async function checkRedaction(note, trust) {
  const [key] = await trustedSigners(note, trust);
  if (key && (await isSignedBy(note, key))) return passed();
  const isUnknown = !key && (trust.keys.length === 0 || mayBeHonest(note, trust));
  return isUnknown
    ? skipped(t("signature.redaction_unknown"))
    : failed(t("signature.redaction_unsigned"));
}
