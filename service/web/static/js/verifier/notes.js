// C2SP signed notes, their keys, and the checkpoints that they carry.

import { fromBase64, sha256, toHex, utf8 } from "./bytes.js";

const KEY_ID_BYTES = 4;

/** A verifier key: a name, an id, and the byte 1 followed by an Ed25519 public key. */
export const VERIFIER_KEY = /^([^+\s]+)\+([0-9a-f]{8})\+(A[A-Za-z0-9+/]{43})$/;

export function readKey(verifierKey) {
  const [, name, id, encoded] = verifierKey.match(VERIFIER_KEY);
  return { name, id, bytes: fromBase64(encoded) };
}

/** Whether this is a verifier key whose id is the hash of its own name and public key. */
export async function idFits(verifierKey) {
  if (!VERIFIER_KEY.test(verifierKey)) return false;
  const { name, id, bytes } = readKey(verifierKey);
  return id === toHex((await sha256(utf8(`${name}\n`), bytes)).slice(0, KEY_ID_BYTES));
}

export function readNote(note) {
  const gap = note.lastIndexOf("\n\n");
  const lines = note.slice(gap + 2).matchAll(/^— (\S+) (\S+)$/gm);
  const signatures = Array.from(lines, ([, name, encoded]) => {
    const bytes = fromBase64(encoded);
    return { name, id: toHex(bytes.slice(0, KEY_ID_BYTES)), bytes: bytes.slice(KEY_ID_BYTES) };
  });
  return { text: note.slice(0, gap + 1), signatures };
}

/** The signature that bears the key's name and id, whether or not the key made it. */
export function signatureNaming(note, verifierKey) {
  const { name, id } = readKey(verifierKey);
  return readNote(note).signatures.find((each) => each.name === name && each.id === id);
}

export async function isSignedBy(note, verifierKey) {
  const signature = signatureNaming(note, verifierKey);
  if (!signature) return false;
  const publicKey = readKey(verifierKey).bytes.slice(1);
  const key = await crypto.subtle.importKey("raw", publicKey, "Ed25519", false, ["verify"]);
  return crypto.subtle.verify("Ed25519", key, signature.bytes, utf8(readNote(note).text));
}

export function readCheckpoint(note) {
  const [origin, size, root] = readNote(note).text.split("\n");
  const [, store, , shard] = origin.split("/");
  return { origin, store, shard: Number(shard), size: Number(size), root: toHex(fromBase64(root)) };
}
