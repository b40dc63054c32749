// A session that an operator's lobby launched: its terms, its time, and its net result.

import { tabSlot } from "../ui/storage.js";

export const framed = window.parent !== window;

const kept = tabSlot("launch");

export class Launch {
  /** The launch that this tab last had, so that its lobby is known even when its token is dead. */
  static kept() {
    return kept.value && new Launch(kept.value);
  }

  static forget() {
    kept.value = null;
  }

  /** `session` is as /v1/me gives it. Its age is the server's: the device's clock may be off. */
  static start(session) {
    const resumed = kept.value?.session.started_at === session.started_at;
    const startedAt = Date.now() - session.seconds * 1000;
    kept.value = { session, startedAt, checkedAt: resumed ? kept.value.checkedAt : 0 };
    return Launch.kept();
  }

  #state;

  constructor(state) {
    this.#state = state;
    this.id = state.session.id;
    this.lobbyUrl = state.session.lobby_url;
    this.table = state.session.table;
    this.language = state.session.language;
    this.cashierUrl = state.session.cashier_url;
  }

  get playedMs() {
    return Date.now() - this.#state.startedAt;
  }

  /** The server's time, in milliseconds. */
  get now() {
    return Date.parse(this.#state.session.started_at) + this.playedMs;
  }

  /** Payouts less stakes, over the hands that were settled since the launch. */
  netOf(player) {
    return player.net - this.#state.session.net_before;
  }

  get checkIsDue() {
    const minutes = this.#state.session.reality_check_minutes;
    return Boolean(minutes) && this.playedMs - this.#state.checkedAt >= minutes * 60_000;
  }

  acknowledgeCheck() {
    kept.value = this.#state = { ...this.#state, checkedAt: this.playedMs };
  }
}
