// What anyone can check of a hand from its seeds. A *claim* is what the house says happened:
//
//   {rules, copies, heroes, par, stake, server_seed, client_seed, nonce,
//    commitment, cards, payout, outcome, rows}
//
// Those of the second line may be null. A check that lacks its input is skipped, never passed.

import { t } from "../language.js";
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
function rowFault(rows, tower, names, sentence, amount) {
  for (const [at, row] of (rows ?? []).slice(0, tower.length).entries()) {
    const field = mismatch(pick(row, names), tower[at], `rows[${at}]`);
    if (field) return t(sentence, { row: tower[at].row, ...describe(field, amount) });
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
  if (commitment === null) return skipped(t("check.no_commitment", { hash }));
  if (hash === commitment) return passed(t("check.commitment_fits"));
  if (server_seed === commitment || server_seed === (await commitmentTo(commitment))) {
    return failed(t("check.commitment_as_seed"));
  }
  return failed(t("check.commitment_differs", { hash }));
}

function checkCards({ cards, rows }, deck, tower) {
  if (cards === null) return skipped(t("check.no_cards"));
  const at = cards.findIndex((card, index) => card !== deck[index]);
  if (at < 0) {
    const fault = rowFault(rows, tower, ROW_CARDS, "check.row_against_seeds");
    if (fault) return failed(fault);
    return passed(t("check.cards_fit", { count: cards.length }));
  }
  const [stated, due] = [writeCard(cards[at]), writeCard(deck[at])];
  if (at === 0) return failed(t("check.gate_differs", { stated, due }));
  const row = intoRows(deck.slice(0, at)).length + 1;
  return failed(t("check.card_differs", { place: at - cardsAbove(row) + 1, row, stated, due }));
}

/** Without cards nothing says where play stopped, so a payout can fail but cannot pass. */
function checkBarePayout({ payout, stake, outcome }, tower, amount) {
  const mayBeVoid = (outcome ?? "void") === "void" && payout === stake;
  if (mayBeVoid || tower.some((row) => row.payout === payout)) return skipped(t("check.no_payout"));
  return failed(t("check.no_row_pays", { stated: amount(payout) }));
}

function checkPayout(claim, tower, amount) {
  if (claim.payout === null) return skipped(t("check.no_payout"));
  if (claim.cards === null) return checkBarePayout(claim, tower, amount);
  const rows = buildTower(claim, claim.cards);
  const last = rows.at(-1);
  if (cardsAbove(last.row + 1) < claim.cards.length) {
    return failed(t("check.rows_after_fall", { row: last.row }));
  }
  const outcome = ending(rows) ?? "cashed_out";
  const isVoid = claim.outcome === "void" && outcome === "cashed_out";
  const due = isVoid ? Math.max(claim.stake, last.payout) : last.payout;
  if (due !== claim.payout)
    return failed(t("check.payout_differs", { due: amount(due), stated: amount(claim.payout) }));
  if (!isVoid && (claim.outcome ?? outcome) !== outcome) {
    return failed(t("check.outcome_differs", { due: outcome, stated: claim.outcome }));
  }
  const misscored = rowFault(claim.rows, rows, ROW_SCORE, "check.row_against_rules", amount);
  if (misscored) return failed(misscored);
  const sum = { points: last.points, stake: amount(claim.stake), par: claim.par, due: amount(due) };
  return passed(t(isVoid ? "check.void_fits" : "check.payout_fits", sum));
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
    Payout: checkPayout(claim, tower, amount),
  };
  return { picks, deck, cards: claim.cards, checks };
}
