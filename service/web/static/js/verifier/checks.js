// What anyone can check of a hand from its seeds. A *claim* is what the house says happened:
//
//   {rules, copies, heroes, par, stake, server_seed, client_seed, nonce,
//    commitment, cards, payout, outcome, rows}
//
// Those of the second line may be null. A check that lacks its input is skipped, never passed.

import { describe, mismatch, pick } from "./compare.js";
import { writeCard } from "./notation.js";
import { buildTower, cardsAbove, ending, gateIndex, intoRows } from "./rules.js";
import { commitmentTo, shuffle } from "./shuffle.js";

const TERMS = ["rules", "copies", "heroes", "par", "stake"];
const SEEDS = ["commitment", "client_seed", "nonce", "server_seed"];
const ROW_CARDS = ["row", "dealt", "cards", "gate_at", "burned"];
const ROW_SCORE = ["offer", "multiplier", "points", "payout"];

export const passed = (detail) => ({ status: "passed", detail });
export const failed = (detail) => ({ status: "failed", detail });
export const skipped = (detail) => ({ status: "skipped", detail });

/** The claim that a settled hand of the API makes. */
export function claimOf(hand) {
  const cards = [hand.gate, ...hand.rows.flatMap((row) => row.dealt)];
  const recorded = pick(hand, ["payout", "outcome", "rows"]);
  return { ...pick(hand, TERMS), ...pick(hand.fairness, SEEDS), cards, ...recorded };
}

/** The first row that two towers score differently, over the length of the first. */
export const firstDifference = (rows, others) =>
  rows.find(
    (row, at) => !others[at] || mismatch(pick(row, [...ROW_CARDS, ...ROW_SCORE]), others[at]),
  );

/** The first of the named fields in which a recorded row departs from the tower, in words. */
function rowFault(rows, tower, names, source, amount) {
  for (const [at, row] of (rows ?? []).slice(0, tower.length).entries()) {
    const field = mismatch(pick(row, names), tower[at], `rows[${at}]`);
    if (field) return `Row ${tower[at].row}: ${describe(field, source, amount)}`;
  }
  return null;
}

/** Cards may be given as the tower shows them, with the Gate in place of the card it replaced. */
function asDealt(cards, deck, tower) {
  const at = gateIndex(tower);
  return at !== null && cards?.[at] === deck[0] ? cards.with(at, deck[at]) : cards;
}

async function checkCommitment({ server_seed, commitment }) {
  const hash = await commitmentTo(server_seed);
  if (commitment === null) return skipped(`No commitment given. This seed’s is ${hash}.`);
  if (hash === commitment) return passed("The server seed hashes to the commitment.");
  if (server_seed === commitment || server_seed === (await commitmentTo(commitment))) {
    return failed("The commitment has been put where the server seed belongs.");
  }
  return failed(`The server seed hashes to ${hash}, which is not the commitment.`);
}

function checkCards({ cards, rows }, deck, tower) {
  if (cards === null) return skipped("No recorded cards given.");
  const at = cards.findIndex((card, index) => card !== deck[index]);
  if (at < 0) {
    const fault = rowFault(rows, tower, ROW_CARDS, "the seeds give");
    if (fault) return failed(fault);
    return passed(`All ${cards.length} cards are the ones that the seeds draw.`);
  }
  const row = intoRows(deck.slice(0, at)).length + 1;
  const place = at === 0 ? "The Gate" : `Card ${at - cardsAbove(row) + 1} of row ${row}`;
  return failed(`${place} is ${writeCard(cards[at])}, but the seeds draw ${writeCard(deck[at])}.`);
}

function checkPayout(claim, amount) {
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
  if (due !== claim.payout)
    return failed(`The rules pay ${amount(due)}, not ${amount(claim.payout)}.`);
  if (!isVoid && (claim.outcome ?? outcome) !== outcome) {
    return failed(`These cards end as “${outcome}”, not “${claim.outcome}”.`);
  }
  const misscored = rowFault(claim.rows, rows, ROW_SCORE, "the rules give", amount);
  if (misscored) return failed(misscored);
  if (isVoid) {
    return passed(`A void hand pays the greater of its stake and its last row: ${amount(due)}.`);
  }
  const sum = `${last.points} points × stake ${amount(claim.stake)} ÷ par ${claim.par}`;
  return passed(`${sum} pays ${amount(due)}.`);
}

/**
 * The picks and the deck that the seeds make, the recorded `cards` as they were dealt, and the
 * result of each check by its name. `amount` writes an amount for the results' sentences.
 */
export async function checkClaim(stated, amount = String) {
  const picks = await shuffle(stated, stated);
  const deck = picks.map(({ card }) => card);
  const tower = buildTower(stated, deck);
  const claim = { ...stated, cards: asDealt(stated.cards, deck, tower) };
  const checks = {
    Commitment: await checkCommitment(claim),
    Cards: checkCards(claim, deck, tower),
    Payout: checkPayout(claim, amount),
  };
  return { picks, deck, cards: claim.cards, checks };
}
