// C2SP signed notes, and the checkpoints that they carry.

import { fromBase64, toHex, utf8 } from "./bytes.js";

const KEY_ID_BYTES = 4;

/** A verifier key: a name, an id, and the byte 1 followed by an Ed25519 public key. */
export const VERIFIER_KEY = /^([^+\s]+)\+([0-9a-f]{8})\+(A[A-Za-z0-9+/]{43})$/;

function split(note) {
  const gap = note.lastIndexOf("\n\n");
  const lines = note.slice(gap + 2).matchAll(/^— (\S+) (\S+)$/gm);
  const signatures = Array.from(lines, ([, name, encoded]) => {
    const bytes = fromBase64(encoded);
    return { name, id: toHex(bytes.slice(0, KEY_ID_BYTES)), bytes: bytes.slice(KEY_ID_BYTES) };
  });
  return { text: note.slice(0, gap + 1), signatures };
}

export async function isSignedBy(note, verifierKey) {
  const [, name, id, encoded] = verifierKey.match(VERIFIER_KEY);
  const { text, signatures } = split(note);
  const signature = signatures.find((each) => each.name === name && each.id === id);
  if (!signature) return false;
  const publicKey = fromBase64(encoded).slice(1);
  const key = await crypto.subtle.importKey("raw", publicKey, "Ed25519", false, ["verify"]);
  return crypto.subtle.verify("Ed25519", key, signature.bytes, utf8(text));
}

export function readCheckpoint(note) {
  const [origin, size, root] = split(note).text.split("\n");
  return { origin, size: Number(size), root: toHex(fromBase64(root)) };
}
