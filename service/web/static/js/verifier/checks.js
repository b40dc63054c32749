// What anyone can check of a hand from its seeds. A *claim* is what the house says happened:
//
//   {rules, copies, heroes, par, stake, server_seed, client_seed, nonce,
//    commitment, cards, payout, outcome, rows}
//
// Those of the second line may be null. A check that lacks its input is skipped, never passed.

import { writeCard } from "./notation.js";
import { buildTower, cardsAbove, ending, intoRows } from "./rules.js";
import { commitmentTo, shuffle } from "./shuffle.js";

const ROW_FIELDS = ["row", "cards", "gate_at", "burned", "offer", "multiplier", "points", "payout"];

export const passed = (detail) => ({ status: "passed", detail });
export const failed = (detail) => ({ status: "failed", detail });
export const skipped = (detail) => ({ status: "skipped", detail });

/** The claim that a settled hand of the API makes. */
export function claimOf(hand) {
  const { rules, copies, heroes, par, stake, payout, outcome, rows } = hand;
  const cards = [hand.gate, ...rows.flatMap((row) => row.dealt)];
  return { rules, copies, heroes, par, stake, ...hand.fairness, cards, payout, outcome, rows };
}

/** The first row that two towers score differently, over the length of the first. */
export const firstDifference = (rows, others) =>
  rows.find((row, at) =>
    ROW_FIELDS.some((field) => String(row[field]) !== String(others[at]?.[field])),
  );

async function checkCommitment({ server_seed, commitment }) {
  const hash = await commitmentTo(server_seed);
  if (commitment === null) return skipped(`No commitment given. This seed’s is ${hash}.`);
  if (hash === commitment) return passed("The server seed hashes to the commitment.");
  if (server_seed === commitment || server_seed === (await commitmentTo(commitment))) {
    return failed("The commitment has been put where the server seed belongs.");
  }
  return failed(`The server seed hashes to ${hash}, which is not the commitment.`);
}

function checkCards({ cards }, deck) {
  if (cards === null) return skipped("No recorded cards given.");
  const at = cards.findIndex((card, index) => card !== deck[index]);
  if (at < 0) return passed(`All ${cards.length} cards are the ones that the seeds draw.`);
  const row = intoRows(deck.slice(0, at)).length + 1;
  const place = at === 0 ? "The Gate" : `Card ${at - cardsAbove(row) + 1} of row ${row}`;
  return failed(`${place} is ${writeCard(cards[at])}, but the seeds draw ${writeCard(deck[at])}.`);
}

function checkPayout(claim) {
  if (claim.cards === null || claim.payout === null) {
    return skipped("It needs the recorded cards and payout.");
  }
  const rows = buildTower(claim, claim.cards);
  const last = rows.at(-1);
  if (cardsAbove(last.row + 1) < claim.cards.length) {
    return failed(`These cards fall at row ${last.row}, yet more rows are recorded.`);
  }
  const outcome = ending(rows) ?? "cashed_out";
  const isVoid = claim.outcome === "void" && outcome === "cashed_out";
  const due = isVoid ? Math.max(claim.stake, last.payout) : last.payout;
  if (due !== claim.payout) return failed(`The rules pay ${due}, not ${claim.payout}.`);
  if (!isVoid && (claim.outcome ?? outcome) !== outcome) {
    return failed(`These cards end as “${outcome}”, not “${claim.outcome}”.`);
  }
  const misscored = firstDifference(claim.rows ?? [], rows);
  if (misscored) return failed(`Row ${misscored.row} is not scored as the rules score it.`);
  if (isVoid) return passed(`A void hand pays the greater of its stake and its last row: ${due}.`);
  return passed(`${last.points} points × stake ${claim.stake} ÷ par ${claim.par} pays ${due}.`);
}

/** The picks that the seeds make, and the result of each check by its name. */
export async function checkClaim(claim) {
  const picks = await shuffle(claim, claim);
  const deck = picks.map((pick) => pick.card);
  const checks = {
    Commitment: await checkCommitment(claim),
    Cards: checkCards(claim, deck),
    Payout: checkPayout(claim),
  };
  return { picks, deck, checks };
}
