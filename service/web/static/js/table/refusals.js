// Each refusal in a player's words: what happened, and what to do next. The API's own messages
// are for developers, and count in the currency's smallest unit, so the table never shows them.
//
// A sentence is made from {house, player, table, money}, as they stand after the refusal, and
// from `limitKind`, the kind of limit that the refused move counts against.

import { localTime } from "../ui/format.js";
import { buyInRange, largestStake, limitAgainst, tightestLimit } from "./obstacles.js";

const CAUGHT_UP = "The table now shows how things stand.";
const FAULT = "Something went wrong with this page. Reload it, and try again.";

const orFinish = (player) => (player?.hand ? " You can still finish this hand." : "");

function limitReached({ player, table, money, limitKind = "loss" }) {
  const barring = limitKind === "loss" && limitAgainst(player, table.min_stake);
  const limit = barring || tightestLimit(player, limitKind);
  if (!limit) return "A limit stopped that, but it has just ended. Try again.";
  const yours = `Your ${limit.kind} limit of ${money.named(limit.amount)} a ${limit.period}`;
  const leaves = `${yours} leaves ${money.named(limit.left)}`;
  if (limitKind === "deposit") {
    return `${leaves}, too little for a refill. It resets on ${localTime(limit.resets_at)}.`;
  }
  if (!barring) return `${leaves} until ${localTime(limit.resets_at)}. Choose a lower stake.`;
  const least = `less than the smallest stake of ${money.named(table.min_stake)}`;
  if (limit.until === Infinity) return `${yours} is ${least}. You cannot bet while it stands.`;
  return `${leaves}, ${least}. You can bet again on ${localTime(limit.until)}.`;
}

function insufficientStack({ house, player, table, money }) {
  const yours = `Your stack of ${money.named(player.stack)}`;
  const most = largestStake(player, table);
  if (most > 0) return `${yours} does not cover that stake. Bet ${money.named(most)} or less.`;
  const empty = `Your purse is empty too. ${house.demo ? "Refill it" : "Make a deposit"} to go on.`;
  const next = player.purse > 0 ? "Top up, or leave the table." : empty;
  return `${yours} is less than the smallest stake of ${money.named(table.min_stake)}. ${next}`;
}

function insufficientPurse({ house, player, table, money }) {
  const { min, max } = buyInRange(player, table);
  const more = house.demo ? "Refill it when your stack is low." : "Make a deposit to go on.";
  const holds = `Your purse holds ${money.named(player.purse)}`;
  if (max >= min) return `${holds}. Enter ${money.named(max)} or less.`;
  return `${holds}, too little ${player.table ? "for a top-up" : "for this table"}. ${more}`;
}

function buyInBounds({ player, table, money }) {
  const { min, max } = buyInRange(player, table);
  if (max >= min) return `Enter an amount from ${money.plain(min)} to ${money.named(max)}.`;
  return `Your stack is full: this table takes top-ups to ${money.named(table.max_buy_in)}.`;
}

function tablePaused({ house, player, table }) {
  const paused = house.paused ? "All tables are" : `${table.name} is`;
  const next = house.paused ? "Try again later." : "Wait, or choose another table.";
  return `${paused} paused for now.${orFinish(player) || ` ${next}`}`;
}

function playerExcluded({ player }) {
  if (!player.excluded_until) return "Your self-exclusion has just ended. Try again.";
  const until = player.excluded_permanently
    ? "You are permanently excluded"
    : `You are self-excluded until ${localTime(player.excluded_until)}`;
  const barred = player.wallet ? "bet in this game" : "bet or deposit";
  return `${until}, and cannot ${barred}.${orFinish(player) || " Your money stays yours."}`;
}

function walletPending({ player, money }) {
  const { type, amount } = player.wallet?.pending ?? {};
  const next = "You can bet again as soon as your wallet confirms it.";
  if (type === "rollback") {
    return `Your bet was not placed. If ${money.named(amount)} was taken, it is being returned. ${next}`;
  }
  if (type !== "credit" || amount === 0) return `Your last bet is still being booked. ${next}`;
  return `Your payout of ${money.named(amount)} is safe, and on its way. ${next}`;
}

const SENTENCES = {
  limit_reached: limitReached,
  insufficient_stack: insufficientStack,
  insufficient_purse: insufficientPurse,
  invalid_buy_in: buyInBounds,
  stack_full: buyInBounds,
  table_paused: tablePaused,
  player_excluded: playerExcluded,
  player_suspended: ({ player }) =>
    `Your account is suspended. Ask the site’s support why.${orFinish(player)}`,
  player_closed: () => "Your account is closed. You can still see your hands under History.",
  exclusion_stands: () => "Your present break lasts longer than that. Choose a longer one.",
  invalid_stake: ({ player, table, money }) =>
    `Choose a stake in steps of ${money.named(table.min_stake)}, ` +
    `up to ${money.named(largestStake(player, table) || table.max_stake)}.`,
  purse_full: () => "Your account can hold no more. Withdraw some of it first.",
  refill_not_needed: () => "You have all the play gold that a refill gives. Play on.",
  not_a_demo: () => "This site has no guest accounts. Open the game from your operator’s site.",
  table_not_found: () => "That table does not exist. Choose another.",
  table_required: () => "Choose a table first.",

  // The player moved in another tab, or the house moved for them.
  hand_open: () => "A hand is already under way. Finish it first.",
  hand_ended: () => `That hand had already ended. ${CAUGHT_UP}`,
  stale_row: () => `That hand had already moved on. ${CAUGHT_UP}`,
  stale_commitment: () => "That bet was for an earlier deck, so it was not placed. Bet again.",
  not_seated: () => "You had already left the table. Choose one to sit down again.",
  seated_elsewhere: () => `You are already seated at another table. ${CAUGHT_UP}`,

  // The operator's wallet.
  insufficient_funds: () =>
    "Your balance does not cover that stake, so no bet was placed. Lower it, or make a deposit.",
  wallet_refused: () =>
    "Your account did not allow that bet, and nothing was taken. Ask the site’s support why.",
  wallet_unavailable: () =>
    "Your wallet did not answer, so no bet was placed. Any stake taken will be returned. " +
    "Try again in a moment.",
  wallet_pending: walletPending,
  no_wallet: () => "The game cannot reach your wallet, so no bet was placed. Try again later.",
  wrong_wallet: () => "Your money is in the site’s own wallet. Use its cashier for that.",

  unauthorized: () => "Your session has ended. Open the game again to go on.",
  forbidden: () => "This link is not a player’s. Open the game from your operator’s site.",
  request_timeout: () => "Your connection is too slow just now. Try again.",
  rate_limited: () => "That was too much at once. Wait a moment, and try again.",
  invalid_value: () => "That entry cannot be accepted. Check what you typed, and try again.",
  player_not_found: () => "Your account cannot be found. Open the game again from its site.",
  hand_not_found: () => `That hand cannot be found. ${CAUGHT_UP}`,
  conflict: () => `That is not possible just now. ${CAUGHT_UP}`,

  // The page's own codes.
  unanswered: () => `No answer came in time. ${CAUGHT_UP}`,
  invalid_client_seed: () => "Give a client seed of 1 to 64 letters, digits or signs.",
  invalid_limit: ({ money }) => `Enter a limit of 0 or more, in steps of ${money.named(1)}.`,

  // Only a fault in this page could meet these.
  idempotency_key_reused: () => FAULT,
  not_found: () => FAULT,
  too_large: () => FAULT,
  unreadable: () => FAULT,
  unsupported_media_type: () => FAULT,
};

export const hasSentence = (code) => Object.hasOwn(SENTENCES, code);

export const sentenceFor = (code, state) => (hasSentence(code) ? SENTENCES[code](state) : FAULT);

/** Whatever the server's trouble is, the player can only wait. */
export const outage = (problem) =>
  problem.status ? "The game is not answering just now." : "The game cannot be reached.";

/** The sentence for any failed request. */
export function explain(problem, state) {
  if (hasSentence(problem.code)) return sentenceFor(problem.code, state);
  return problem.passing ? `${outage(problem)} Try again in a moment.` : FAULT;
}
