// What the player can do. Each move checks what was typed, and throws a Problem if it is refused.

import { amountIn, setAmount } from "../ui/amounts.js";
import { Problem } from "../ui/api.js";
import { noteBet, noteBetPlaced, noteChoice } from "./observations.js";
import { buyInRange } from "./obstacles.js";

// What the server takes for printable: no control or format character, and no space but the plain.
const CLIENT_SEED = /^(?:[^\p{C}\p{Z}]| ){1,64}$/u;

const LEAVING_PATIENCE_MS = 2000;

/** The amount in a field. One that cannot be read, or is out of bounds, is refused with `code`. */
export function amountWithin(field, money, { min, max, step = 1 }, code) {
  const amount = amountIn(field, money);
  if (amount !== null && amount >= min && amount <= max && amount % step === 0) return amount;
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

  /** Ends the session. A stack goes back to the purse first, unless that would keep the player. */
  async leaveGame() {
    const { session } = this;
    if (session.player?.table && !session.player.hand) {
      const patience = new Promise((resolve) => setTimeout(resolve, LEAVING_PATIENCE_MS));
      await Promise.race([session.command("leave").catch(() => {}), patience]);
    }
    session.end("left");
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

  async bet(fields) {
    const { session } = this;
    const { min_stake: min, max_stake: max } = session.table;
    const wager = {
      stake: amountWithin(fields.stake, this.money, { min, max, step: min }, "invalid_stake"),
      client_seed: fields.client_seed.value,
      commitment: session.player.commitment,
    };
    if (!CLIENT_SEED.test(wager.client_seed))
      throw new Problem(422, { code: "invalid_client_seed" });
    noteBet(session, wager);
    const body = session.player.wallet ? { ...wager, table: session.table.id } : wager;
    noteBetPlaced(session.house, await session.command("hands", body));
  }

  /** `route` is "deal" or "cash-out". */
  async choose(route) {
    const { house, hand } = this.session;
    const row = hand.rows.at(-1).row + (route === "deal" ? 1 : 0);
    const answer = await this.session.command(`hands/${hand.number}/${route}`, { row });
    noteChoice(house, hand, { route, row }, answer);
  }
}
