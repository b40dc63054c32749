// From three seeds to 36 cards. This shares no code with the server's shuffle, and it keeps its
// working, so that a page can show how each card was picked.

import { sha256, toHex, utf8 } from "./bytes.js";
import { HERO, TOWER_SIZE } from "./rules.js";

const WORD_RANGE = 2 ** 32;

export const commitmentTo = async (serverSeed) => toHex(await sha256(utf8(serverSeed)));

/** The endless stream of 32-bit words, each with its HMAC block and that block's message. */
export async function* words({ server_seed, client_seed, nonce }) {
  const hmac = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", utf8(server_seed), hmac, false, ["sign"]);
  for (let number = 0; ; number++) {
    const message = `${client_seed}:${nonce}:${number}`;
    const bytes = new DataView(await crypto.subtle.sign(hmac, key, utf8(message)));
    const block = toHex(new Uint8Array(bytes.buffer));
    for (let at = 0; at < 32; at += 4) yield { message, block, word: bytes.getUint32(at) };
  }
}

/** Picks `count` cards. A word that would favour some cards over others is passed over. */
export async function draw(deck, stream, count) {
  const left = [...deck];
  const picks = [];
  for await (const { message, block, word } of stream) {
    const among = left.length;
    const scaled = word * among;
    if (scaled % WORD_RANGE < WORD_RANGE % among) continue;
    const index = Math.floor(scaled / WORD_RANGE);
    picks.push({ message, block, word, among, index, card: left.splice(index, 1)[0] });
    if (picks.length === count) break;
  }
  return picks;
}

function orderedDeck({ copies, heroes }) {
  const numbers = [1, 2, 3, 4, 5, 6, 7].flatMap((rank) => Array(copies).fill(rank));
  return [...numbers, ...Array(heroes).fill(HERO)];
}

/** The picks for a whole tower in deal order, the Gate first. */
export const shuffle = (terms, seeds) => draw(orderedDeck(terms), words(seeds), TOWER_SIZE);
