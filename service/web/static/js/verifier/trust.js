// Whether a checkpoint is signed by a key that the reader has reason to believe. A *trust* is
//
//   {keys, rotations, published}
//
// `keys` never come from a hand file. `rotations` may come from anywhere, since each is signed by
// the key before it; they are null if there are none to be had. `published` lists every key of the
// checkpoint's store, if its own server could be asked, and is otherwise null.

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

const NOT_SIGNED = "The checkpoint is not signed by the log key.";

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

function adviceOn(signer, rotations) {
  if (rotations === null) {
    return `This file was saved without the key rotations: give key ${signer.id} itself.`;
  }
  if (rotations.some(isBreak)) {
    return (
      "The chain of keys is broken, since the house says that it lost one. " +
      "Ask the operator for the log key of this hand’s time."
    );
  }
  return "Give the store’s first log key. If that is the one you gave, do not believe this file.";
}

// Rotations lead forwards only, so an honest hand is out of reach of a key that came after it.
function judgeUnknownSigner(note, { keys, rotations, published }) {
  const { store } = readCheckpoint(note);
  const signer = readNote(note).signatures.find(({ name }) => name === `fortunes-tower/${store}`);
  if (!signer) return failed(`${NOT_SIGNED} It bears no signature of its own store.`);
  const isOwn = keys.some((key) => storeOf(key) === store);
  const why = isOwn
    ? `It is signed by key ${signer.id}, and no rotation leads there from the key given.`
    : `It is of store ${store}, and the key given is of store ${storeOf(keys[0])}.`;
  const mayBeHonest = published
    ? keys.some((key) => published.includes(key)) &&
      published.some((key) => signatureNaming(note, key))
    : isOwn || rotations === null;
  if (!mayBeHonest) return failed(`${NOT_SIGNED} ${why}`);
  return skipped(`The checkpoint’s signer is unknown. ${why} ${adviceOn(signer, rotations)}`);
}

/** The trusted keys whose name and id the note bears. Whether they signed it is yet to be seen. */
async function trustedSigners(note, trust) {
  const chains = await Promise.all(trust.keys.map((key) => successors(key, trust.rotations ?? [])));
  return chains.flat().filter((key) => signatureNaming(note, key));
}

export async function checkSignature(note, trust) {
  if (trust.keys.length === 0) {
    return skipped("Paste the house’s log key below. A key that comes in a file proves nothing.");
  }
  const named = await trustedSigners(note, trust);
  if (named.length === 0) return judgeUnknownSigner(note, trust);
  const signed = await Promise.all(named.map((key) => isSignedBy(note, key)));
  if (signed.includes(true)) return passed("The log key signed the checkpoint.");
  return failed(`${NOT_SIGNED} It bears that key’s name and id, but the signature does not hold.`);
}

export async function checkRedaction(note, trust) {
  const [key] = await trustedSigners(note, trust);
  if (!key) return skipped("The void is redacted, and the key that signs for it is unknown.");
  if (await isSignedBy(note, key)) return passed("The log key signed for the redacted void.");
  return failed("The void is redacted, and the log key has not signed for it.");
}
