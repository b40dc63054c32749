// Draws the whole page from the session, and runs each move: one at a time, and each followed by
// a drawing of the state and, if it was refused, the reason.

import { paragraph } from "../language.js";
import { Problem } from "../ui/api.js";
import { byId, say } from "../ui/dom.js";
import { showAccount, showClocks } from "./account.js";
import { Fairness } from "./fairness.js";
import { showLobby } from "./lobby.js";
import { Messenger } from "./messages.js";
import { showAlarm, showStanding, showTrouble } from "./notices.js";
import { shieldLastPress } from "./presses.js";
import { showRealityCheckIfDue } from "./reality-check.js";
import { explain } from "./refusals.js";
import { Seat } from "./seat.js";

const REFRESH_MS = 30_000;
const REFRESH_WHILE_WAITING_MS = 5000;

const main = document.querySelector("main");

/** Reads the state afresh, and gives the problem that stopped it, if any. */
export async function refresh(session) {
  try {
    await session.refresh();
  } catch (problem) {
    if (!(problem instanceof Problem)) throw problem;
    if (problem.status !== 401) return problem;
    session.end("expired");
  }
  return null;
}

export class Page {
  #nextRefresh = null;
  #catchingUp = false;
  #lastRefusal = null;

  /** `onSit` is given the table that the player chose, and its buy-in field. */
  constructor(session, money, onSit) {
    Object.assign(this, { session, money, onSit });
    this.seat = new Seat(session, money);
    this.fairness = new Fairness(money);
    this.messenger = new Messenger(session);
  }

  get #busy() {
    return main.ariaBusy === "true";
  }

  /** `problem` is what stopped the last refresh, if anything did. */
  show(problem = null) {
    const { session, money } = this;
    const { house, player, table, ended } = session;
    byId("loading").hidden = true;
    byId("lobby").hidden = table !== undefined || (ended !== null && !session.takesGuests);
    byId("seat").hidden = table === undefined;
    if (!player)
      for (const dialog of document.querySelectorAll("dialog:not(#rules)")) dialog.close();
    showAccount(session, money, this.#lastRefusal);
    showStanding(session, money);
    showTrouble(this.#sentence(problem));
    if (table) {
      this.seat.show();
      this.fairness.show(session);
    } else {
      showLobby(session, money, this.onSit);
      showAlarm(null);
    }
    showRealityCheckIfDue(session, money);
    this.messenger.update();

    const waiting = player && (house.paused || table?.paused || player.wallet?.balance === null);
    const delay = waiting ? REFRESH_WHILE_WAITING_MS : REFRESH_MS;
    clearTimeout(this.#nextRefresh);
    this.#nextRefresh = setTimeout(() => this.catchUp(), delay);
  }

  tick() {
    showClocks(this.session);
    if (!this.#busy) showRealityCheckIfDue(this.session, this.money);
  }

  async catchUp() {
    if (document.hidden || this.#catchingUp || this.#busy) return;
    this.#catchingUp = true;
    const problem = await refresh(this.session).finally(() => (this.#catchingUp = false));
    if (!this.#busy) this.show(problem);
  }

  /**
   * Runs an action and draws the state. If the action was refused, it gives the player's sentence.
   * `about` may give the `tableId`, the `limitKind` and the `stake` that the action concerns.
   */
  async attempt(action, about = {}) {
    const { session } = this;
    const { table, ended } = session;
    let sentence = (this.#lastRefusal = null);
    try {
      await action();
    } catch (problem) {
      if (!(problem instanceof Problem)) throw problem;
      this.#lastRefusal = problem.code;
      if (problem.code === "no_auto_cash_out") session.rules.auto_cash_out = false;
      const reason = (await refresh(session)) ?? problem;
      const justEnded = session.ended && session.ended !== ended; // which has a notice of its own
      if (!justEnded) sentence = this.#sentence(reason, { tableId: table?.id, ...about });
    }
    this.show();
    return sentence;
  }

  /** Makes one move, unless another is under way. */
  async move(action, about) {
    if (this.#busy) return;
    const pressed = document.activeElement;
    main.ariaBusy = "true";
    showTrouble();
    say(byId("seed-note"));
    const refusal = await this.attempt(action, about).finally(() => (main.ariaBusy = "false"));
    // On a phone the seed and its note are out of view.
    showTrouble(refusal && paragraph(refusal, byId("seed-note").textContent));
    shieldLastPress();
    if (pressed.offsetParent && !pressed.disabled) return;
    for (const scrolled of [window, byId("view")]) scrolled.scrollTo(0, 0);
    this.restFocus();
  }

  /** Focus rests on the news, not on a button that one more press would turn into a bet. */
  restFocus() {
    byId(this.session.table ? "move" : "lobby-title").focus({ preventScroll: true });
  }

  #sentence(problem, { tableId, ...about } = {}) {
    const { house, player, tables } = this.session;
    const table = tables.find((each) => each.id === tableId);
    return problem && explain(problem, { house, player, table, money: this.money, ...about });
  }
}
