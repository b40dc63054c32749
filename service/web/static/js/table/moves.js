// What the player can do. Each move checks what was typed, and throws a Problem if it is refused.

import { amountIn, setAmount } from "../ui/amounts.js";
import { Problem, playerPath } from "../ui/api.js";
import { noteBet, noteBetPlaced, noteChoice } from "./observations.js";
import { buyInRange, takesStake } from "./obstacles.js";

// What the server takes for printable: no control or format character, and no space but the plain.
const CLIENT_SEED = /^(?:[^\p{C}\p{Z}]| ){1,64}$/u;

const LEAVING_PATIENCE_MS = 2000;

const briefly = (request) =>
  Promise.race([
    request.catch(() => {}),
    new Promise((resolve) => setTimeout(resolve, LEAVING_PATIENCE_MS)),
  ]);

/** The amount in a field. One that cannot be read, or is out of bounds, is refused with `code`. */
export function amountWithin(field, money, { min, max }, code) {
  const amount = amountIn(field, money);
  if (amount !== null && amount >= min && amount <= max) return amount;
  throw new Problem(422, { code });
}

export class Moves {
  constructor(session, money) {
    Object.assign(this, { session, money });
  }

  async sit(table, field) {
    const { session } = this;
    if (session.player?.wallet) return session.chooseTable(table.id);
    const amount = this.#buyIn(field, table);
    if (!session.player) await session.connection.joinAsGuest();
    // If another tab has sat down meanwhile, a buy-in would be taken as a top-up.
    await session.refresh();
    if (!session.table) await session.command("buy-ins", { table: table.id, amount });
  }

  async leaveTable() {
    if (!this.session.player.wallet) await this.session.command("leave");
    this.session.chooseTable(null);
  }

  /** Logs out. A stack goes back to the purse first. Neither may keep the player waiting. */
  async leaveGame() {
    const { connection, player } = this.session;
    if (player?.table && !player.hand) await briefly(this.session.command("leave"));
    if (connection.isGuest) return; // a guest's token is their only way back to the account
    if (player) await briefly(connection.delete(`${playerPath(player.id)}/session`));
    this.session.end("left");
  }

  async topUp(field) {
    const amount = this.#buyIn(field, this.session.table);
    await this.session.command("buy-ins", { table: this.session.table.id, amount });
    setAmount(field, this.money, null);
  }

  #buyIn(field, table) {
    const range = buyInRange(this.session.player, table);
    return amountWithin(field, this.money, range, "invalid_buy_in");
  }

  /**
   * Gives the hand, or null if a reality check must come first. `free` is a grant's reference, and
   * `cash_out_at` has the server play the hand to its end.
   */
  async bet({ stake, client_seed, ...options }) {
    const { session } = this;
    const { player, table } = session;
    if (!options.free && !takesStake(table, stake))
      throw new Problem(422, { code: "invalid_stake" });
    if (!CLIENT_SEED.test(client_seed)) throw new Problem(422, { code: "invalid_client_seed" });
    const wager = { stake, client_seed, commitment: player.commitment };
    noteBet(session, wager, options.cash_out_at);
    try {
      const hand = await session.command("hands", {
        ...wager,
        ...options,
        table: player.wallet ? table.id : undefined,
      });
      noteBetPlaced(session.house, hand);
      session.waitToBet(session.rules?.min_hand_seconds ?? 0);
      return hand;
    } catch (problem) {
      if (problem.code === "too_soon") session.waitToBet(problem.body.retry_after);
      if (problem.code !== "reality_check_due") throw problem;
      session.uncheckedSince = problem.body.playing_since;
      return null;
    }
  }

  /** `route` is "deal" or "cash-out". */
  async choose(route) {
    const { house, hand } = this.session;
    const row = hand.rows.at(-1).row + (route === "deal" ? 1 : 0);
    const answer = await this.session.command(`hands/${hand.number}/${route}`, { row });
    noteChoice(house, hand, { route, row }, answer);
  }
}
