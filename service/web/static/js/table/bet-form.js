// The form that starts a hand: the stake, its return, and the brand's wait between hands.

import { t } from "../language.js";
import { amountIn, setAmount } from "../ui/amounts.js";
import { byId, el, fill, say } from "../ui/dom.js";
import { bestReturn } from "../ui/returns.js";
import { largestStake, obstacleToBet, obstacleToFreeRound, takesStake } from "./obstacles.js";

export class BetForm {
  #typed = byId("typed-stake");
  #listed = byId("listed-stake");
  #offer = null;
  #countdown = null;

  constructor(session, money) {
    Object.assign(this, { session, money });
    byId("bet").addEventListener("input", () => this.#showReturn());
    this.#typed.addEventListener("keydown", (event) => this.#stepStake(event));
  }

  /** The stake that is typed or picked, or null if it cannot be read. */
  get stake() {
    return this.session.table?.stakes
      ? Number(this.#listed.value)
      : amountIn(this.#typed, this.money);
  }

  show() {
    const { player, table } = this.session;
    const { min_stake: least, stakes } = table;
    byId("bet").hidden = player.hand !== null;
    this.#typed.parentElement.hidden = stakes !== null;
    this.#listed.parentElement.hidden = stakes === null;
    const most = this.money.plain(largestStake(player, table) || table.max_stake);
    fill(byId("stake-label"), t("seat.stake_steps", { step: this.money.plain(least), most }));
    this.#offerStakes(table, player.max_stake ?? Infinity);
    this.#showReturn();
    this.#showButtons();
  }

  /** The player's choice stays for as long as the offer does. */
  #offerStakes({ id, min_stake: least, stakes }, cap) {
    const listed = stakes?.filter((stake) => stake <= cap || stake === least) ?? [];
    const offer = [id, least, listed].join();
    if (offer === this.#offer) return;
    this.#offer = offer;
    setAmount(this.#typed, this.money, least);
    fill(
      this.#listed,
      listed.map((value) => el("option", { value }, this.money.named(value))),
    );
  }

  /** The arrow keys move a typed stake to the table's next one. */
  #stepStake(event) {
    const steps = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!steps) return;
    event.preventDefault();
    const { table } = this.session;
    const stake = (Math.round(this.stake / table.min_stake) + steps) * table.min_stake;
    if (takesStake(table, stake)) setAmount(this.#typed, this.money, stake);
    this.#showReturn();
  }

  /** A table's own stakes all have the same return, unless payouts are rounded. */
  #showReturn() {
    const {
      stake,
      session: { table },
    } = this;
    const varies = table.stakes || table.min_stake % table.par !== 0;
    const isShown = varies && takesStake(table, stake);
    say(
      byId("stake-return"),
      isShown && t("seat.stake_return", { return: bestReturn(table, stake) }),
    );
  }

  #showButtons() {
    const { player, table, nextBetAt } = this.session;
    if (!table) return;
    const wait = nextBetAt - performance.now();
    const label = wait > 0 ? t("seat.bet_in", { count: Math.ceil(wait / 1000) }) : t("seat.bet");
    // A disabled button also keeps Enter in the seed field from submitting the form.
    fill(byId("place-bet"), label).disabled = wait > 0 || obstacleToBet(player, table) !== null;
    byId("play-free").disabled = wait > 0 || obstacleToFreeRound(player, table) !== null;
    clearTimeout(this.#countdown);
    if (wait > 0) this.#countdown = setTimeout(() => this.#showButtons(), wait % 1000);
  }
}
