// Finds the house's record of the hand that a link names: by player and number, by its server seed
// or commitment alone, or by the server's signature. The finder's own form only writes links.

import { t } from "../language.js";
import { query } from "../ui/api.js";
import { byId, fill, onSubmit, say } from "../ui/dom.js";
import { listOf } from "../ui/format.js";
import {
  fetchEvidence,
  fetchHandsPlayed,
  fetchHandsUnder,
  fetchLinkedEvidence,
  isLocked,
} from "./evidence.js";
import { readDigest, readWhole } from "./values.js";

export const PLAYER_ID = /^[A-Za-z0-9][A-Za-z0-9._:|-]{0,63}$/;

export const linkInAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function labelled(label, read) {
  try {
    return read();
  } catch (error) {
    throw new RangeError(t("mistake.in", { label, message: error.message }));
  }
}

function readPlayer(text = "") {
  const typed = text.trim();
  if (PLAYER_ID.test(typed)) return typed;
  throw new RangeError(typed ? t("finder.no_id", { typed }) : t("finder.give_player"));
}

/** What a link asks for, as it spells it: {player, hand}, {digest} or {link}. Null for nothing. */
export function wantedBy({ link, player, hand, client_seed, server_seed, commitment }) {
  if (link) return { link };
  if (player) return { player, hand };
  if (client_seed) return null;
  const digest = server_seed || commitment;
  if (digest) return { digest };
  return hand ? { hand } : null;
}

/** {player, hand}, where a null `hand` is the latest. */
async function locate({ player, hand, digest }) {
  if (!digest) {
    return {
      player: labelled(t("finder.player"), () => readPlayer(player)),
      hand: hand?.trim() ? labelled(t("finder.hand"), () => readWhole(hand, 1, 10 ** 15)) : null,
    };
  }
  const hands = await fetchHandsUnder(labelled(t("form.server_seed"), () => readDigest(digest)));
  if (hands.length === 0) throw new Error(t("finder.no_seed"));
  if (hands.length === 1) return { player: hands[0].player, hand: hands[0].number };
  const named = listOf(hands.map((each) => t("finder.hand_of", each)));
  throw new Error(t("finder.seed_reused", { hands: named }));
}

/** The API's own messages are in English, and for developers. */
function forReader(problem, { player }) {
  if (problem.passing) return new Error(t("finder.outage"));
  if (problem.code === "player_not_found") return new Error(t("finder.no_player", { player }));
  return problem.code === "link_not_found" ? new Error(t("finder.link_expired")) : problem;
}

export class Finder {
  #form = byId("find");

  /** `onLink` is called when the finder has put a new link in the address. */
  constructor(onLink) {
    const follow = (link) => {
      if (!wantedBy(link)) return say(byId("problem"), t("finder.give_something"));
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
      if (played === 0) throw new Error(t("finder.no_hands", { player }));
      if (hand > played)
        throw new Error(t("finder.no_hand", { player, number: hand, latest: played }));
      return { evidence: await fetchEvidence(player, place.hand), place };
    } catch (problem) {
      return { problem: forReader(problem, place), place };
    }
  }

  /** Shows which hand was asked for and the ways on from it, or asks for a key to open it. */
  show({ player = "", hand = null, digest = "", played = 0 } = {}, problem = null) {
    const fields = this.#form.elements;
    [fields.player.value, fields.hand.value, fields.seed.value] = [player, hand ?? "", digest];
    const steps = { "earlier-hand": Math.min(hand - 1, played), "later-hand": hand + 1 };
    for (const [id, number] of Object.entries(steps)) {
      Object.assign(byId(id).dataset, { player, hand: number });
      byId(id).disabled = !(number >= 1 && number <= played);
    }
    byId("unlock").hidden = !(problem && isLocked(problem));
    fill(byId("readers"), t(digest ? "finder.staff_only" : "finder.readers"));
  }
}
