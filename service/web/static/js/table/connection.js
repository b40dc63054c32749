// The table's requests, under the player's token.
//
// A command whose answer is lost is sent again under the same idempotency key, so it happens once.
// A guest's expired token is exchanged for a new one, and the request is then sent again.

import { Api, Problem, newIdempotencyKey } from "../ui/api.js";
import { guestToken, playerToken, renewGuest } from "../ui/credentials.js";

const RETRY_SECONDS = [0.5, 1, 2, 4];

// A bet must not be placed long after the player has walked away from it.
const COMMAND_PATIENCE_MS = 30_000;

const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

export class Connection {
  #api = new Api(playerToken.value);
  #gaveUp = false;
  isGuest = false;

  /**
   * `onDelay` is given the problem that makes a request wait, and whether a command has been given
   * up since the server last answered. It is given null when the wait is over.
   */
  constructor(onDelay) {
    this.onDelay = onDelay;
  }

  get signedIn() {
    return this.#api.credential !== null;
  }

  /** Takes up this browser's guest account, which any of its tabs may have opened. */
  resumeGuest() {
    this.#api = new Api(guestToken.value);
    this.isGuest = this.signedIn;
  }

  async joinAsGuest() {
    if (!guestToken.value) {
      const { token } = await this.post("/v1/guests");
      guestToken.value ??= token; // another tab may have been quicker
    }
    this.resumeGuest();
  }

  signOut() {
    const slot = this.isGuest ? guestToken : playerToken;
    if (slot.value === this.#api.credential) slot.value = null;
    this.#api = new Api();
  }

  /** One try. */
  get(path, fields) {
    return this.#renewing(() => this.#api.get(path, fields));
  }

  /** One try. */
  postOnce(path) {
    return this.#renewing(() => this.#api.post(path));
  }

  /** One try. */
  delete(path) {
    return this.#api.delete(path);
  }

  /** Waits for the server as long as it takes. */
  read(path, fields) {
    return this.#persist(() => this.#api.get(path, fields));
  }

  readAll(path, fields) {
    return this.#persist(() => this.#api.all(path, fields));
  }

  post(path, body) {
    const key = newIdempotencyKey();
    return this.#persist(() => this.#api.post(path, body, key), Date.now() + COMMAND_PATIENCE_MS);
  }

  async #renewing(request) {
    try {
      return await request();
    } catch (problem) {
      if (problem.status !== 401 || !this.isGuest) throw problem;
      await renewGuest(this.#api.credential);
      this.resumeGuest();
      return request();
    }
  }

  async #persist(request, deadline = Infinity) {
    let tries = 0;
    try {
      while (Date.now() <= deadline) {
        try {
          const answer = await this.#renewing(request);
          this.#gaveUp = false;
          return answer;
        } catch (problem) {
          if (!problem.passing) throw problem;
          this.onDelay(problem, this.#gaveUp);
          await pause(Math.max(problem.retryAfter, RETRY_SECONDS[tries++] ?? RETRY_SECONDS.at(-1)));
        }
      }
      this.#gaveUp = true;
      throw new Problem(0, { code: "unanswered" });
    } finally {
      if (tries > 0) this.onDelay(null);
    }
  }
}
