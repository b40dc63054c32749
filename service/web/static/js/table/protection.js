// The dialog in which players limit or exclude themselves.

import { byId, el, fill, onSubmit, say } from "../ui/dom.js";
import { localTime } from "../ui/format.js";
import { column, grid } from "../ui/grid.js";
import { limitColumns } from "../ui/limits.js";
import { amountWithin } from "./moves.js";
import { sentenceFor } from "./refusals.js";

const DAY_MS = 86_400_000;
const ANY_LIMIT = { min: 0, max: Infinity };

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
    onSubmit(byId("exclude"), ({ days }) => this.#save(() => this.#exclude(Number(days.value))));
  }

  open() {
    this.#show(null);
    byId("limits").showModal();
    this.#update(() => this.session.refresh());
  }

  async #setLimit(kind, period, amount) {
    await this.session.command("limits", { kind, period, amount });
    const set = this.session.player.limits.find((l) => l.kind === kind && l.period === period);
    const saved = amount === null ? "Saved." : `Saved: ${this.money.named(amount)} a ${period}.`;
    return set?.pending ? `${saved} It starts on ${localTime(set.pending.starts_at)}.` : saved;
  }

  async #exclude(days) {
    if (Number.isFinite(days)) await this.session.command("self-exclusion", { days });
    else await this.session.command("permanent-exclusion", { reason: "Chosen at the table" });
    byId("exclude").reset();
  }

  // The dialog covers the page's notices, and on a phone its own is scrolled away from its buttons.
  async #save(action) {
    const notice = byId("limits-message");
    say(notice, "Saving…");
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
    if (player.wallet) for (const each of document.querySelectorAll("[data-purse]")) each.remove();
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
      return pending?.amount !== null && el("button", { class: "small", onclick }, "Remove");
    };
    const columns = [...limitColumns(this.money, localTime), column("Action", remove)];
    fill(byId("limits-list"), grid("Your limits", columns, limits, "You have set no limits."));
  }
}
