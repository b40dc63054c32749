// Checks a settled hand against what this tab saw for itself.
//
// A house could answer with any hand that is consistent in itself. So the commitment, the bet,
// each row shown and each choice are noted as they happen, and the hand must match the notes.
//
// A bet that was sent may never arrive, and another tab may then play a hand of that number. So
// notes bind a hand only once the house has answered the bet, or shows a hand with that very bet.

import { t } from "../language.js";
import { tabSlot } from "../ui/storage.js";
import { checkClaim, claimOf, failed, firstDifference, skipped } from "../verifier/checks.js";
import { stands } from "../verifier/rules.js";

const sent = tabSlot("sent");
const seen = tabSlot("seen");

// A restore can lose a hand and use its number again, so the epoch is part of a hand's identity.
const identity = (house, { player, number }) => [house.store, house.epoch, player, number].join();

/** Noted before it is sent, so that a reload cannot lose it. */
export function noteBet({ house, player, table }, { stake, client_seed, commitment }, target) {
  const { rules, copies, heroes, par } = table;
  const nonce = player.hands_played + 1;
  sent.value = {
    hand: identity(house, { player: player.id, number: nonce }),
    table: table.id,
    terms: { rules, copies, heroes, par },
    wager: { stake, client_seed, commitment, nonce },
    target,
  };
}

/** The house answered the bet with `hand`: it is held to the notes, whatever number it bears. */
export function noteBetPlaced(house, hand) {
  if (!sent.value) return;
  seen.value = { ...sent.value, hand: identity(house, hand), rows: [], choice: null };
  sent.value = null;
}

function holdsSentBet(house, hand) {
  if (sent.value?.hand !== identity(house, hand)) return false;
  const placed = { stake: hand.stake, ...hand.fairness };
  return Object.entries(sent.value.wager).every(([field, value]) => placed[field] === value);
}

function notesOn(house, hand) {
  if (holdsSentBet(house, hand)) noteBetPlaced(house, hand);
  return seen.value?.hand === identity(house, hand) ? seen.value : null;
}

/** The house answered a `choice` in `hand` with `answer`, which is held to that hand's notes. */
export function noteChoice(house, hand, choice, answer) {
  const notes = notesOn(house, hand);
  if (notes) seen.value = { ...notes, hand: identity(house, answer), choice };
}

export function noteRows(house, hand) {
  const notes = notesOn(house, hand);
  if (!notes || hand.rows.length <= notes.rows.length) return;
  seen.value = { ...notes, rows: [...notes.rows, ...hand.rows.slice(notes.rows.length)] };
}

/** Whether a hand that the server played for the player went past the target, or stopped short. */
function missesTarget({ row: targetRow = Infinity, payout = Infinity }, { rows, outcome }) {
  const reached = rows.find((row) => stands(row) && (row.row >= targetRow || row.payout >= payout));
  return reached ? reached !== rows.at(-1) : outcome === "cashed_out";
}

function departure({ rows, choice, target }, hand) {
  const altered = firstDifference(rows, hand.rows);
  if (altered) return t("fair.row_altered", altered);
  const { row } = hand.rows.at(-1);
  const wasNeverOpen = rows.length === 0 && !choice;
  if (target && wasNeverOpen && missesTarget(target, hand))
    return t("fair.target_ignored", { row });
  const ignored = choice && (choice.route === "deal" ? row < choice.row : row !== choice.row);
  return ignored && t("fair.choice_ignored", { row, chosen: choice.row });
}

const unvouched = (check, why) => (check.status === "passed" ? skipped(why) : check);

/** The result of each check, by its name. */
export async function checkHand(house, hand, money) {
  if (!crypto.subtle) return { Hand: skipped(t("check.needs_https")) };
  if (!hand.fairness.server_seed) return { Hand: skipped(t("fair.seed_lost")) };
  const notes = notesOn(house, hand);
  // A purse's bet names no table, so it is placed wherever another tab has moved the player.
  const moved = notes && notes.table !== hand.table;
  const claim = { ...claimOf(hand), ...notes?.wager, ...(moved ? {} : notes?.terms) };
  const { checks } = await checkClaim(claim, (amount) => money.plain(amount));
  if (!notes) return { ...checks, Commitment: unvouched(checks.Commitment, t("fair.unseen")) };
  if (moved) {
    const why = t("fair.moved", { table: hand.table, shown: notes.table });
    checks.Cards = unvouched(checks.Cards, why);
  }
  const why = departure(notes, hand);
  if (why) checks.Cards = failed(why);
  if (hand.stake !== claim.stake) {
    const stakes = { due: money.plain(claim.stake), stated: money.plain(hand.stake) };
    checks.Payout = failed(t("fair.stake_differs", stakes));
  }
  return checks;
}
