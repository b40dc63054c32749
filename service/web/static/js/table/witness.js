// Checks a settled hand against what this browser saw for itself.
//
// A house could answer with any hand that is consistent in itself. So the bet, the commitment shown
// before it and each row shown are noted as they happen, and the hand must match.

import { NEEDS_HTTPS } from "../ui/checklist.js";
import { tabSlot } from "../ui/credentials.js";
import { checkClaim, claimOf, failed, firstDifference, skipped } from "../verifier/checks.js";

const seen = tabSlot("seen");

const notesOn = (hand) =>
  seen.value?.player === hand.player && seen.value.bet.nonce === hand.number ? seen.value : null;

export function noteBet(player, table, bet) {
  const { rules, copies, heroes, par } = table;
  const terms = { rules, copies, heroes, par, nonce: player.hands_played + 1 };
  seen.value = { player: player.id, bet: { ...bet, ...terms }, rows: [] };
}

/** The bet was refused, so a hand of that number is not the one noted. */
export function forgetBet() {
  seen.value = null;
}

export function noteRows(hand) {
  const notes = notesOn(hand);
  if (!notes) return;
  seen.value = { ...notes, rows: [...notes.rows, ...hand.rows.slice(notes.rows.length)] };
}

export async function checkHand(hand) {
  if (!crypto.subtle) return { Hand: skipped(NEEDS_HTTPS) };
  if (!hand.fairness.server_seed) return { Hand: skipped("It was voided, and its seed is lost.") };
  const notes = notesOn(hand);
  const { checks } = await checkClaim({ ...claimOf(hand), ...notes?.bet });
  const altered = firstDifference(notes?.rows ?? [], hand.rows);
  if (altered) checks.Cards = failed(`Row ${altered.row} is not as it was shown during the hand.`);
  if (!notes) checks.Commitment.detail += " This tab did not see it before the bet.";
  return checks;
}
