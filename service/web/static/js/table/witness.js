// Checks a settled hand against what this browser saw for itself.
//
// A house could answer with any hand that is consistent in itself. So the commitment, the bet,
// each row shown and each choice are noted as they happen, and the hand must match the notes.

import { NEEDS_HTTPS } from "../ui/checklist.js";
import { tabSlot } from "../ui/credentials.js";
import { checkClaim, claimOf, failed, firstDifference, skipped } from "../verifier/checks.js";

const seen = tabSlot("seen");

const notesOn = (hand) =>
  seen.value?.player === hand.player && seen.value.number === hand.number ? seen.value : null;

/** Noted before it is sent, so that a reload cannot lose it. */
export function noteBet(player, table, wager) {
  const { rules, copies, heroes, par } = table;
  const bet = { ...wager, rules, copies, heroes, par, nonce: player.hands_played + 1 };
  seen.value = { player: player.id, number: bet.nonce, bet, rows: [], choice: null };
}

/** The bet was refused, so a hand of that number is not the one noted. */
export function forgetBet() {
  seen.value = null;
}

/** The house answered a move with `hand`: it is held to the notes, whatever number it bears. */
export function noteAnswer(hand, choice = null) {
  seen.value = { ...seen.value, player: hand.player, number: hand.number, choice };
}

export const isWitnessed = (hand) => notesOn(hand) !== null;

export function noteRows(hand) {
  const notes = notesOn(hand);
  if (!notes) return;
  seen.value = { ...notes, rows: [...notes.rows, ...hand.rows.slice(notes.rows.length)] };
}

function departure({ rows, choice }, hand) {
  const altered = firstDifference(rows, hand.rows);
  if (altered) return `Row ${altered.row} is not as it was shown during the hand.`;
  const { row } = hand.rows.at(-1);
  const ignored = choice && (choice.route === "deal" ? row < choice.row : row !== choice.row);
  return ignored && `The hand ends at row ${row}, but you chose row ${choice.row}.`;
}

export async function checkHand(hand) {
  if (!crypto.subtle) return { Hand: skipped(NEEDS_HTTPS) };
  if (!hand.fairness.server_seed) return { Hand: skipped("It was voided, and its seed is lost.") };
  const notes = notesOn(hand);
  const { checks } = await checkClaim({ ...claimOf(hand), ...notes?.bet });
  const why = notes && departure(notes, hand);
  if (why) checks.Cards = failed(why);
  if (!notes && checks.Commitment.status === "passed") {
    checks.Commitment = skipped("It fits the seed, but this tab did not see it before the bet.");
  }
  return checks;
}
