// What the server would refuse, known before asking, so that the page can disable the button and
// say why. Each obstacle is named by the code of the refusal that it foresees.

const lossLimits = (player) => player.limits.filter((limit) => limit.kind === "loss");

/** The player's limit of this kind that leaves least. */
export const tightestLimit = (player, kind) =>
  player.limits.filter((limit) => limit.kind === kind).sort((a, b) => a.left - b.left)[0];

/** When a limit will next allow a stake, in milliseconds; Infinity if it is too low ever to. */
function allowsFrom({ amount, left, used, resets_at, pending }, stake) {
  const reset = Date.parse(resets_at);
  const change = pending ? Date.parse(pending.starts_at) : Infinity;
  const raised = pending ? (pending.amount ?? Infinity) : amount;
  const lost = left > 0 ? amount - left : used;
  const allows = (time) => (time >= change ? raised : amount) - (time >= reset ? 0 : lost) >= stake;
  return Math.min(...[reset, change].filter(allows));
}

/** Of the loss limits that forbid this stake, the one that holds longest, with `until`. */
export function limitAgainst(player, stake) {
  return lossLimits(player)
    .filter((limit) => limit.left < stake)
    .map((limit) => ({ ...limit, until: allowsFrom(limit, stake) }))
    .sort((a, b) => b.until - a.until)[0];
}

export const takesStake = ({ stakes, min_stake: least, max_stake: most }, stake) =>
  stakes?.includes(stake) ?? (stake >= least && stake <= most && stake % least === 0);

/** The largest stake that the table, the stack, the cap and the limits allow; 0 if there is none. */
export function largestStake(player, table) {
  // A wallet may hold more than it last said, so it decides on any stake above the smallest.
  const held = player.wallet ? Infinity : player.stack;
  const left = lossLimits(player).map((limit) => limit.left);
  const most = Math.min(table.max_stake, player.max_stake ?? Infinity, held, ...left);
  if (table.stakes) return table.stakes.findLast((stake) => stake <= most) ?? 0;
  return most - (most % table.min_stake);
}

/** What stops every bet and buy-in. */
function restriction(player, table) {
  if (player?.closed) return "player_closed";
  if (player?.suspended) return "player_suspended";
  if (player?.excluded_until) return "player_excluded";
  if (table.withdrawn) return "not_offered";
  return table.paused ? "table_paused" : null;
}

export function obstacleToFreeRound(player, table) {
  if (restriction(player, table)) return restriction(player, table);
  if (player.hand) return "hand_open";
  return player.wallet?.pending ? "wallet_pending" : null;
}

export function obstacleToBet(player, table) {
  if (obstacleToFreeRound(player, table)) return obstacleToFreeRound(player, table);
  if ((player.max_stake ?? Infinity) < table.min_stake) return "stake_capped";
  if (limitAgainst(player, table.min_stake)) return "limit_reached";
  if (player.wallet)
    return (player.wallet.balance ?? Infinity) < table.min_stake ? "insufficient_funds" : null;
  return player.table && player.stack < table.min_stake ? "insufficient_stack" : null;
}

/** The least and the most that the player may bring to a table now. A visitor has no player. */
export function buyInRange(player, table) {
  const room = table.max_buy_in - (player?.stack ?? 0);
  const free = player ? player.purse - player.to_return : room;
  return { min: player?.table ? 1 : table.min_buy_in, max: Math.min(room, free) };
}

export function obstacleToBuyIn(player, table) {
  if (restriction(player, table)) return restriction(player, table);
  if (player?.wallet) return null; // a seamless player sits down without a buy-in
  if (player?.stack >= table.max_buy_in) return "stack_full";
  const { min, max } = buyInRange(player, table);
  return max < min ? "insufficient_purse" : null;
}

/** Whether a demo's player is too poor for some table, and may take more play gold. */
export function needsRefill({ house, player, tables }) {
  if (!house.demo || player.wallet || player.hand) return false;
  if (restriction(player, {})) return false;
  if (tightestLimit(player, "deposit")?.left === 0) return false;
  return tables.some((table) => player.purse + player.stack < table.min_buy_in);
}
