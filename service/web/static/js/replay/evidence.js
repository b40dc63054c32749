// Evidence is all that the house gives out about one hand: {format, hand, proof, log_keys}.
// It comes from the API or from a file, and the page trusts neither.

import { Api, playerPath } from "../ui/api.js";
import { guestToken, playerToken, staffKey, typedCredential } from "../ui/credentials.js";
import { download } from "../ui/dom.js";
import { claimOf } from "../verifier/checks.js";

const FORMAT = "fortunes-tower hand v1";
const MAX_FILE_BYTES = 1_000_000;

/** Asks with each credential that this browser holds, until one may read the path. */
async function readAsAnyone(path) {
  const slots = [typedCredential, staffKey, playerToken, guestToken];
  const held = slots.map((slot) => slot.value).filter(Boolean);
  for (const credential of held.slice(0, -1)) {
    try {
      return await new Api(credential).get(path);
    } catch (problem) {
      if (![401, 403].includes(problem.status)) throw problem;
    }
  }
  return new Api(held.at(-1)).get(path);
}

const handPath = (player, number) => `${playerPath(player)}/hands/${encodeURIComponent(number)}`;

/** The hand's proof, or null while no checkpoint covers it. */
export const fetchProof = (hand) =>
  readAsAnyone(`${handPath(hand.player, hand.number)}/proof`).catch((problem) => {
    if (problem.status === 409 || problem.passing) return null;
    throw problem;
  });

export async function fetchEvidence(player, number) {
  const hand = await readAsAnyone(handPath(player, number));
  if (hand.status === "open") throw new Error("This hand is still open, so its seed is secret.");
  if (!hand.fairness.server_seed) {
    throw new Error("This hand was voided because its seed was lost, so it cannot be replayed.");
  }
  const [proof, house] = await Promise.all([fetchProof(hand), new Api().get("/v1/house")]);
  return { format: FORMAT, hand, proof, log_keys: house.log_keys };
}

export async function openEvidence(file) {
  if (file.size > MAX_FILE_BYTES) throw new Error(`${file.name} is over 1 MB, so it is no hand.`);
  try {
    const evidence = JSON.parse(await file.text());
    if (evidence.format === FORMAT && claimOf(evidence.hand)) return evidence;
  } catch {
    // Unreadable and foreign files get the same advice.
  }
  throw new Error(`${file.name} is not a hand file. Make one with “Save this hand”.`);
}

export function saveEvidence(evidence) {
  const { player, number } = evidence.hand;
  download(`hand-${player}-${number}.json`, new Blob([JSON.stringify(evidence, null, 2)]));
}
