// Finds the house's record of the hand that a link names: by player and number, by its server seed
// or commitment alone, or by the server's signature. The finder's own form only writes links.

import { query } from "../ui/api.js";
import { byId, fill, onSubmit, say } from "../ui/dom.js";
import {
  fetchEvidence,
  fetchHandsPlayed,
  fetchHandsUnder,
  fetchLinkedEvidence,
  isLocked,
} from "./evidence.js";
import { readDigest, readWhole } from "./values.js";

export const PLAYER_ID = /^[A-Za-z0-9][A-Za-z0-9._:|-]{0,63}$/;

const OUTAGE = "The record cannot be reached just now. Press Find to try again.";

export const linkInAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function labelled(label, read) {
  try {
    return read();
  } catch (error) {
    throw new RangeError(`${label}: ${error.message}`);
  }
}

/** {player, hand}, {digest} or {link}, or null if no record is named. No `hand` is the latest. */
export function wantedBy({ link, player, hand, client_seed, server_seed, commitment }) {
  if (link) return { link };
  if (player) {
    const id = player.trim();
    if (!PLAYER_ID.test(id)) {
      throw new RangeError(`Player: “${id}” is no id. Ids are letters, digits and . _ - : |`);
    }
    const read = () => readWhole(hand, 1, 10 ** 15);
    return { player: id, hand: hand?.trim() ? labelled("Hand", read) : null };
  }
  if (client_seed) return null;
  const digest = server_seed || commitment;
  if (digest) return { digest: labelled("Seed", () => readDigest(digest)) };
  if (hand)
    throw new RangeError("Player: Each player numbers their own hands, so give the id too.");
  return null;
}

async function locate({ player, hand, digest }) {
  if (!digest) return { player, hand };
  const hands = await fetchHandsUnder(digest);
  if (hands.length === 0) throw new Error("No hand here has this server seed or commitment.");
  if (hands.length === 1) return { player: hands[0].player, hand: hands[0].number };
  const named = hands.map((each) => `hand ${each.number} of ${each.player}`).join(", ");
  throw new Error(`This seed was played more than once, which is a fault: ${named}.`);
}

export class Finder {
  #form = byId("find");

  /** `onLink` is called when the finder has put a new link in the address. */
  constructor(onLink) {
    const follow = (link) => {
      try {
        if (!wantedBy(link)) throw new RangeError("Give a player, or a server seed.");
      } catch (error) {
        return say(byId("problem"), error.message);
      }
      history.pushState(null, "", `#${query(link)}`);
      onLink();
    };
    const { player, hand, seed } = this.#form.elements;
    onSubmit(this.#form, () =>
      follow({ player: player.value, hand: hand.value, server_seed: seed.value }),
    );
    // There are two ways to name a hand, and typing in one clears the other.
    this.#form.addEventListener("input", ({ target }) => {
      for (const field of target === seed ? [player, hand] : [seed]) field.value = "";
    });
    for (const id of ["earlier-hand", "later-hand"]) {
      byId(id).addEventListener("click", ({ target }) => follow({ ...target.dataset }));
    }
  }

  /** {evidence, place}, or {problem, place}. `place` is what `show` takes, as far as it is known. */
  async find(wanted) {
    let place = wanted;
    try {
      if (wanted.link) return { evidence: await fetchLinkedEvidence(wanted.link), place };
      const { player, hand } = await locate(wanted);
      const played = await fetchHandsPlayed(player);
      place = { player, hand: hand ?? played, played };
      if (played === 0) throw new Error(`${player} has played no hand yet.`);
      if (hand > played) throw new Error(`${player} has no hand ${hand}. The latest is ${played}.`);
      return { evidence: await fetchEvidence(player, place.hand), place };
    } catch (problem) {
      return { problem: problem.passing ? new Error(OUTAGE) : problem, place };
    }
  }

  /** Shows which hand was asked for and the ways on from it, or asks for a key to open it. */
  show({ player = "", hand = null, digest = "", played = 0 } = {}, problem = null) {
    const fields = this.#form.elements;
    [fields.player.value, fields.hand.value, fields.seed.value] = [player, hand ?? "", digest];
    const steps = { "earlier-hand": Math.min(hand - 1, played), "later-hand": hand + 1 };
    for (const [id, number] of Object.entries(steps)) {
      Object.assign(byId(id).dataset, { player, hand: number });
      byId(id).disabled = number < 1 || number > played;
    }
    byId("unlock").hidden = !(problem && isLocked(problem));
    const readers = digest
      ? "Only staff may find a hand by its seed."
      : "The signed record of this hand is open to its player and to staff.";
    fill(byId("readers"), readers);
  }
}
