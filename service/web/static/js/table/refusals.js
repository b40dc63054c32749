// Each refusal in a player's words: what happened, and what to do next. The API's own messages
// are for developers, and count in the currency's smallest unit, so the table never shows them.
//
// A refusal that needs no figures is the catalogue's refusal.CODE. The others are put together
// here from {house, player, table, money}, as they stand after the refusal, and from `limitKind`,
// the kind of limit that the refused move counts against.

import { hasText, paragraph, t } from "../language.js";
import { localTime } from "../ui/format.js";
import { buyInRange, largestStake, limitAgainst, tightestLimit } from "./obstacles.js";

// The player moved in another tab, or the house moved for them.
const OVERTAKEN = [
  "conflict",
  "hand_ended",
  "hand_not_found",
  "seated_elsewhere",
  "stale_row",
  "unanswered",
];

const mayFinish = (player) => player?.hand && t("advice.finish");

function limitReached({ player, table, money, limitKind = "loss" }) {
  const barring = limitKind === "loss" && limitAgainst(player, table.min_stake);
  const limit = barring || tightestLimit(player, limitKind);
  if (!limit) return [t("limited.just_ended")];
  const amounts = { amount: money.named(limit.amount), left: money.named(limit.left) };
  const leaves = t(`limited.${limit.kind}.${limit.period}`, amounts);
  const resets = t("limited.resets", { time: localTime(limit.resets_at) });
  if (limitKind === "deposit") return [leaves, t("limited.no_refill"), resets];
  if (!barring) return [leaves, resets, t("advice.lower_stake")];
  return [
    leaves,
    t("limited.no_stake", { least: money.named(table.min_stake) }),
    limit.until === Infinity
      ? t("limited.while_it_stands")
      : t("limited.until", { time: localTime(limit.until) }),
  ];
}

function insufficientStack({ house, player, table, money }) {
  const [stack, most] = [money.named(player.stack), largestStake(player, table)];
  if (most > 0) {
    return [
      t("reason.stack_below_stake", { stack }),
      t("advice.bet_at_most", { amount: money.named(most) }),
    ];
  }
  const short = t("reason.stack_below_least", { stack, least: money.named(table.min_stake) });
  if (player.purse > 0) return [short, t("advice.top_up")];
  return [short, t("reason.purse_empty"), t(house.demo ? "advice.refill" : "advice.deposit")];
}

function insufficientPurse({ house, player, table, money }) {
  const { min, max } = buyInRange(player, table);
  const purse = money.named(player.purse);
  if (max >= min) {
    return [
      t("reason.purse_holds", { purse }),
      t("advice.enter_at_most", { amount: money.named(max) }),
    ];
  }
  return [
    t(player.table ? "reason.purse_below_top_up" : "reason.purse_below_table", { purse }),
    t(house.demo ? "advice.refill_later" : "advice.deposit"),
  ];
}

// A wallet that refuses the smallest stake may still report more, as with money that is on hold.
function insufficientFunds({ player, table, money, stake = table.min_stake }) {
  const mayLower =
    stake > table.min_stake && (player.wallet?.balance ?? Infinity) >= table.min_stake;
  if (mayLower) return [t("reason.balance_below_stake")];
  return [
    t("reason.balance_below_least", { least: money.named(table.min_stake) }),
    t("advice.deposit"),
  ];
}

function buyInBounds({ player, table, money }) {
  const { min, max } = buyInRange(player, table);
  if (max < min) return [t("reason.stack_full", { most: money.named(table.max_buy_in) })];
  return [t("reason.buy_in_bounds", { least: money.plain(min), most: money.named(max) })];
}

function invalidStake({ player, table, money }) {
  if (table.stakes) return [t("refusal.stake_unlisted")];
  const most = money.named(largestStake(player, table) || table.max_stake);
  return [t("reason.stake_steps", { step: money.named(table.min_stake), most })];
}

const tablePaused = ({ house, player, table }) => [
  house.paused ? t("reason.house_paused") : t("reason.table_paused", { table: table.name }),
  mayFinish(player) || t(house.paused ? "advice.later" : "advice.other_table"),
];

function playerExcluded({ player }) {
  if (!player.excluded_until) return [t("reason.exclusion_ended")];
  return [
    player.excluded_permanently
      ? t("reason.excluded_for_ever")
      : t("reason.excluded_until", { time: localTime(player.excluded_until) }),
    t(player.wallet ? "reason.cannot_bet" : "reason.cannot_bet_or_deposit"),
    mayFinish(player) || t("advice.money_stays"),
  ];
}

function walletPending({ player, money }) {
  const { type, amount = 0 } = player.wallet?.pending ?? {};
  const owed = {
    rollback: "reason.rollback_pending",
    credit: amount > 0 && "reason.payout_pending",
  };
  return [
    t(owed[type] || "reason.bet_pending", { amount: money.named(amount) }),
    t("advice.await_wallet"),
  ];
}

const WITH_FIGURES = {
  insufficient_funds: insufficientFunds,
  insufficient_purse: insufficientPurse,
  insufficient_stack: insufficientStack,
  invalid_buy_in: buyInBounds,
  invalid_limit: ({ money }) => [t("reason.limit_steps", { step: money.named(1) })],
  invalid_stake: invalidStake,
  limit_reached: limitReached,
  player_excluded: playerExcluded,
  player_suspended: ({ player }) => [t("reason.suspended"), mayFinish(player)],
  stack_full: buyInBounds,
  stake_capped: ({ player, money }) => [
    t("reason.stake_capped", { most: money.named(player.max_stake) }),
  ],
  table_paused: tablePaused,
  wallet_pending: walletPending,
};

/** Null for a code that has no sentence. */
export function sentenceFor(code, state) {
  if (Object.hasOwn(WITH_FIGURES, code)) return paragraph(...WITH_FIGURES[code](state));
  if (!hasText(`refusal.${code}`)) return null;
  return paragraph(t(`refusal.${code}`), OVERTAKEN.includes(code) && t("advice.caught_up"));
}

/** Whatever the server's trouble is, the player can only wait. */
export const outage = (problem) => t(problem.status ? "outage.no_answer" : "outage.unreachable");

/** The sentence for any failed request. */
export function explain(problem, state) {
  const unforeseen = problem.passing
    ? paragraph(outage(problem), t("advice.soon"))
    : t("reason.fault");
  const message = problem.body.failed_bet?.wallet_message;
  return paragraph(
    sentenceFor(problem.code, state) ?? unforeseen,
    message && t("reason.wallet_says", { message }),
  );
}
