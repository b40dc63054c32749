// The dialog in which players limit or exclude themselves.

import { byId, el, fill, onSubmit, say } from "../ui/dom.js";
import { column, grid } from "../ui/grid.js";
import { limitColumns, restrictionOn } from "../ui/limits.js";

export class Protection {
  /** `onChange` is called after the player's state has changed. */
  constructor(session, money, onChange) {
    Object.assign(this, { session, money, onChange });
    money.prepare(byId("set-limit").elements.amount, { min: 0 });
    onSubmit(byId("set-limit"), ({ kind, period, amount }) =>
      this.#send("limits", { kind: kind.value, period: period.value, amount: money.read(amount) }),
    );
    onSubmit(byId("exclude"), ({ days }) =>
      this.#send("self-exclusion", { days: Number(days.value) }),
    );
  }

  open() {
    byId("limits").showModal();
    this.#update(() => restrictionOn(this.session.player));
  }

  #send(route, body) {
    this.#update(async () => {
      await this.session.command(route, body);
      byId("exclude").reset();
      return route === "limits" ? "Saved." : restrictionOn(this.session.player);
    });
  }

  async #update(action) {
    try {
      const message = await action();
      await this.session.refresh();
      this.#list();
      this.onChange();
      say(byId("limits-message"), message);
    } catch (problem) {
      say(byId("limits-message"), problem.message);
    }
  }

  #list() {
    const remove = ({ kind, period, amount }) => {
      const onclick = () => this.#send("limits", { kind, period, amount: null });
      return amount === null ? null : el("button", { class: "small", onclick }, "Remove");
    };
    const columns = [...limitColumns(this.money), column("Action", remove)];
    const { limits } = this.session.player;
    fill(byId("limits-list"), grid("Your limits", columns, limits, "You have set no limits."));
  }
}
