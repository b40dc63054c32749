// The dialog in which players limit or exclude themselves.

import { LOCALE, paragraph, t } from "../language.js";
import { byId, el, fill, onSubmit, say } from "../ui/dom.js";
import { localTime } from "../ui/format.js";
import { column, grid } from "../ui/grid.js";
import { limitColumns } from "../ui/limits.js";
import { amountWithin } from "./moves.js";
import { sentenceFor } from "./refusals.js";

const DAY_MS = 86_400_000;
const ANY_LIMIT = { min: 0, max: Infinity };

// Each break's length in days, and as it is said.
const BREAKS = [
  [1, 1, "day"],
  [7, 1, "week"],
  [30, 30, "day"],
  [183, 6, "month"],
  [365, 1, "year"],
  [1825, 5, "year"],
];

const drawBreak = ([days, number, unit]) =>
  el(
    "option",
    { value: days },
    number.toLocaleString(LOCALE, { style: "unit", unit, unitDisplay: "long" }),
  );

export class Protection {
  /** `attempt` runs an action, draws the page, and gives the sentence for a refusal. */
  constructor(session, money, attempt) {
    Object.assign(this, { session, money, attempt });
    onSubmit(byId("set-limit"), ({ kind, period, amount }) =>
      this.#save(() => {
        const most = amountWithin(amount, money, ANY_LIMIT, "invalid_limit");
        return this.#setLimit(kind.value, period.value, most);
      }),
    );
    const { days } = byId("exclude").elements;
    days.prepend(...BREAKS.map(drawBreak));
    days.selectedIndex = 0;
    onSubmit(byId("exclude"), () => {
      if (days.value === "Infinity") byId("for-ever").showModal();
      else this.#exclude("self-exclusion", { days: Number(days.value) });
    });
    byId("exclude-for-ever").addEventListener("click", () =>
      this.#exclude("permanent-exclusion", { reason: "Chosen at the table" }),
    );
  }

  open() {
    this.#show(null);
    byId("limits").showModal();
    this.#update(() => this.session.refresh());
  }

  async #setLimit(kind, period, amount) {
    await this.session.command("limits", { kind, period, amount });
    const set = this.session.player.limits.find((l) => l.kind === kind && l.period === period);
    return paragraph(
      amount === null
        ? t("protection.removed")
        : t(`protection.saved.${period}`, { amount: this.money.named(amount) }),
      set?.pending && t("protection.starts", { time: localTime(set.pending.starts_at) }),
    );
  }

  #exclude(route, body) {
    this.#save(async () => {
      await this.session.command(route, body);
      byId("exclude").reset();
    });
  }

  // The dialog covers the page's notices, and on a phone its own is scrolled away from its buttons.
  async #save(action) {
    const notice = byId("limits-message");
    say(notice, t("protection.saving"));
    notice.scrollIntoView({ block: "center" });
    await this.#update(action);
    notice.scrollIntoView({ block: "center" });
  }

  /** `action` may give a message to show. */
  async #update(action) {
    let message = null;
    const refusal = await this.attempt(async () => (message = await action()));
    if (this.session.player) this.#show(refusal ?? message);
  }

  #show(message) {
    const { player } = this.session;
    const excluded = player.excluded_until && sentenceFor("player_excluded", { player });
    say(byId("limits-message"), message ?? excluded);
    // A seamless player makes no deposit here, so only the operator can limit or stop those.
    if (player.wallet) byId("deposit-limit")?.remove();
    fill(
      byId("understand"),
      t(player.wallet ? "protection.understand_seamless" : "protection.understand"),
    );
    this.#showLimits(player.limits);
    byId("exclude").hidden = player.excluded_permanently || player.closed;
    byId("set-limit").hidden = player.closed;
    const { days } = byId("exclude").elements;
    for (const option of days) {
      option.disabled = Date.now() + option.value * DAY_MS < Date.parse(player.excluded_until);
    }
    if (days.selectedOptions[0]?.disabled) days.value = days.querySelector(":enabled")?.value;
  }

  #showLimits(limits) {
    const remove = ({ kind, period, pending }) => {
      const onclick = () => this.#save(() => this.#setLimit(kind, period, null));
      return (
        pending?.amount !== null &&
        el("button", { class: "small", onclick }, t("protection.remove"))
      );
    };
    const columns = [...limitColumns(this.money, localTime), column(t("column.action"), remove)];
    fill(byId("limits-list"), grid(t("protection.limits"), columns, limits, t("protection.empty")));
  }
}
