// Asks the house for its evidence on one hand: {hand, proof, log_keys}. The page trusts none of it
// until it is checked.

import { t } from "../language.js";
import { Api, playerPath } from "../ui/api.js";
import {
  guestToken,
  playerToken,
  renewGuest,
  staffKey,
  typedCredential,
} from "../ui/credentials.js";

export const OFFLINE = "offline" in document.body.dataset;

/** Whether another token or key might be given what was refused. */
export const isLocked = (problem) => [401, 403].includes(problem.status);

/** Asks with each credential that this browser holds, until one may read the path. */
async function readAsAnyone(path, fields) {
  const slots = [typedCredential, staffKey, playerToken, guestToken];
  const held = slots.map((slot) => slot.value).filter(Boolean);
  for (const credential of held.slice(0, -1)) {
    try {
      return await new Api(credential).get(path, fields);
    } catch (problem) {
      if (!isLocked(problem)) throw problem;
    }
  }
  const last = held.at(-1);
  return new Api(last).get(path, fields).catch(async (problem) => {
    // A guest has no other token to give, and nobody to ask for one.
    if (problem.status !== 401 || last !== guestToken.value) throw problem;
    const renewed = await renewGuest(last).catch(() => Promise.reject(problem));
    return new Api(renewed).get(path, fields);
  });
}

const handPath = (player, number) => `${playerPath(player)}/hands/${number}`;

/** The store that serves this page, or null where there is none to ask. */
export const fetchHouse = async () =>
  OFFLINE ? null : new Api().get("/v1/house").catch(() => null);

export const fetchHandsPlayed = async (player) =>
  (await readAsAnyone(playerPath(player))).hands_played;

/** The hands played under a server seed or a commitment, whichever of the two `digest` is. */
export async function fetchHandsUnder(digest) {
  const find = async (name) => (await readAsAnyone("/v1/audit/hands", { [name]: digest })).items;
  return find("server_seed").catch((problem) => {
    if (problem.body.code !== "commitment_as_seed") throw problem;
    return find("commitment");
  });
}

const fetchProof = (hand) => readAsAnyone(`${handPath(hand.player, hand.number)}/proof`);

/** {proof}. It is null while no checkpoint covers the hand, or while it is `unreachable`. */
const proofFrom = (request) =>
  request().then(
    (proof) => ({ proof, unreachable: false }),
    (problem) => {
      if (problem.status !== 409 && !problem.passing) throw problem;
      return { proof: null, unreachable: problem.passing };
    },
  );

export async function fetchEvidence(player, number) {
  const hand = await readAsAnyone(handPath(player, number));
  return evidenceOf(hand, () => fetchProof(hand));
}

/** The one hand that a round's `replay_url` opens. The link is its own credential. */
export async function fetchLinkedEvidence(link) {
  const open = () => new Api().post("/v1/replay/link", { link });
  const { hand, proof } = await open();
  return evidenceOf(hand, async () => proof ?? (await open()).proof);
}

/** The evidence keeps `fetchProof`, with which the page asks again until there is a proof. */
async function evidenceOf(hand, requestProof) {
  if (hand.status === "open") throw new Error(t("finder.still_open", hand));
  if (!hand.fairness.server_seed) throw new Error(t("finder.seed_lost", hand));
  const fetchProof = () => proofFrom(requestProof);
  // In this order, so that the keys include the proof's signer even just after a rotation.
  const fetched = await fetchProof();
  const { log_keys } = await new Api().get("/v1/house");
  return { hand, ...fetched, log_keys, fetchProof };
}
