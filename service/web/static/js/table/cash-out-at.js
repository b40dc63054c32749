// "Cash out at": a row or a payout at which the server ends each hand. Each hand still takes a press.

import { t } from "../language.js";
import { amountIn, setAmount } from "../ui/amounts.js";
import { byId, fill, onSubmit } from "../ui/dom.js";

export class CashOutAt {
  #chosen = {};

  constructor(session, money) {
    Object.assign(this, { session, money });
    const form = onSubmit(byId("set-target"), (fields) => this.#choose(fields));
    byId("open-target").addEventListener("click", () => {
      form.elements.row.value = this.#chosen.row ?? "";
      setAmount(form.elements.payout, money, this.#chosen.payout ?? null);
      byId("target").showModal();
    });
  }

  get #isOffered() {
    return this.session.rules?.auto_cash_out ?? true;
  }

  /** A bet's `cash_out_at`, or undefined for a hand that the player decides row by row. */
  get target() {
    return this.#isOffered && (this.#chosen.row || this.#chosen.payout) ? this.#chosen : undefined;
  }

  show() {
    const { row, payout } = this.#chosen;
    const label = ["off", "row", "payout", "either"][(row ? 1 : 0) + (payout ? 2 : 0)];
    const button = fill(
      byId("open-target"),
      t(`target.${label}`, { row, payout: this.money.plain(payout) }),
    );
    button.hidden = !this.#isOffered;
    button.classList.toggle("chosen", label !== "off");
  }

  // The browser submits no amount that cannot be read: see ui/amounts.js.
  #choose({ row, payout }) {
    this.#chosen = {
      row: Number(row.value) || undefined,
      payout: Math.max(amountIn(payout, this.money), 0) || undefined,
    };
    byId("target").close();
    this.show();
  }
}
