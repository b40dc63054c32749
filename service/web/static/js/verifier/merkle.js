// RFC 9162 inclusion proofs.

import { fromHex, sha256, toHex, utf8 } from "./bytes.js";

const LEAF = [0];
const NODE = [1];

export const leafHash = async (text) => toHex(await sha256(LEAF, utf8(text)));

/** The root that a path leads to from a leaf, or null if no such tree has such a path. */
export async function rootFrom(leaf, index, size, path) {
  if (!(index >= 0 && index < size)) return null;
  const siblings = path.map(fromHex);
  let hash = fromHex(leaf);
  for (let last = size - 1; last > 0; index = half(index), last = half(last)) {
    const onRight = index % 2 === 1;
    if (!onRight && index === last) continue; // the odd one out rises a level unpaired
    const sibling = siblings.shift();
    if (sibling?.length !== hash.length) return null;
    hash = await (onRight ? sha256(NODE, sibling, hash) : sha256(NODE, hash, sibling));
  }
  return siblings.length === 0 ? toHex(hash) : null;
}

// Not `>> 1`, which would cut a position to 32 bits.
const half = (number) => Math.floor(number / 2);
