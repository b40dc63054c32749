// What the player can do. Each move checks what was typed, and throws a Problem if it is refused.

import { Problem } from "../ui/api.js";
import { noteBet, noteBetPlaced, noteChoice } from "./observations.js";

// What the server takes for printable: no control or format character, and no space but the plain.
const CLIENT_SEED = /^(?:[^\p{C}\p{Z}]| ){1,64}$/u;

const LEAVING_PATIENCE_MS = 2000;

/** The amount in a number field. One that is out of the field's bounds is refused with `code`. */
export function amountIn(field, money, code) {
  if (!field.validity.valid) throw new Problem(422, { code });
  return money.read(field);
}

export class Moves {
  constructor(session, money) {
    Object.assign(this, { session, money });
  }

  async sit(table, field) {
    const { session } = this;
    if (session.player?.wallet) return session.chooseTable(table.id);
    const amount = amountIn(field, this.money, "invalid_buy_in");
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
    const amount = amountIn(field, this.money, "invalid_buy_in");
    await this.session.command("buy-ins", { table: this.session.table.id, amount });
    field.value = "";
  }

  async bet(fields) {
    const { session } = this;
    const wager = {
      stake: amountIn(fields.stake, this.money, "invalid_stake"),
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
