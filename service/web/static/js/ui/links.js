// Links to the replay page. All is in the fragment, so none of it reaches a server's log.

import { claimOf } from "../verifier/checks.js";
import { pick } from "../verifier/compare.js";
import { writeCards } from "../verifier/notation.js";
import { query } from "./api.js";

/** For a reader whose key or token may read the hand. The query keeps this page's language. */
export const replayLink = (player, hand) => `/replay${location.search}#${query({ player, hand })}`;

/** For anyone: it also carries the seeds and what was recorded. */
export function shareableLink(hand) {
  if (!hand.fairness.server_seed) return replayLink(hand.player, hand.number);
  const claim = claimOf(hand);
  const fields = {
    ...claim,
    cards: writeCards(claim.cards),
    rows: null,
    ...pick(hand, ["currency", "decimals"]),
  };
  return `${replayLink(hand.player, hand.number)}&${query(fields)}`;
}
