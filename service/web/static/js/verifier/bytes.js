// Bytes, their spellings as text, and SHA-256.

export const utf8 = (text) => new TextEncoder().encode(text);

const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));

export const toHex = (bytes) => bytes.reduce((text, byte) => text + HEX[byte], "");

export const fromHex = (text) =>
  Uint8Array.from(text.match(/..?/g) ?? [], (pair) => parseInt(pair, 16));

export const fromBase64 = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));

export const randomHex = (length) => toHex(crypto.getRandomValues(new Uint8Array(length)));

/** The hash of the given byte strings, laid end to end. */
export async function sha256(...parts) {
  const bytes = Uint8Array.from(parts.flatMap((part) => [...part]));
  return new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
}
