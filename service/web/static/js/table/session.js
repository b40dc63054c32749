// The player's state, and the commands that change it.
//
// A command whose answer is lost is sent again under the same idempotency key, so it happens
// once. The state only moves forward: an answer that was overtaken by a later one is dropped.

import { Api, newIdempotencyKey, playerPath } from "../ui/api.js";
import { guestToken, playerToken } from "../ui/credentials.js";

const RETRY_SECONDS = [0.5, 1, 2, 4];

// A bet must not be placed long after the player has walked away from it.
const COMMAND_PATIENCE_MS = 30_000;

const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

export class Session {
  api = new Api(playerToken.value ?? guestToken.value);
  house = null;
  tables = [];
  player = null;

  /** The open hand, or else the last one played at this sitting. */
  hand = null;

  /** `onTrouble` is told why a request is being tried again, and null when that is over. */
  constructor(onTrouble) {
    this.onTrouble = onTrouble;
  }

  get table() {
    return this.tables.find((table) => table.id === this.player?.table);
  }

  get path() {
    return playerPath(this.player.id);
  }

  /** Reads everything afresh, and waits for the server as long as it takes. */
  async refresh() {
    const anyone = new Api();
    [this.house, this.tables] = await this.#persist(() =>
      Promise.all([anyone.get("/v1/house"), anyone.all("/v1/tables")]),
    );
    if (!this.api.credential) return;
    const id = this.player?.id ?? (await this.#whoAmI());
    const player = await this.#read(playerPath(id));
    const wanted = player.table && !player.hand && player.hands_played > 0;
    const last = wanted && (await this.#read(`${playerPath(id)}/hands/${player.hands_played}`));
    this.#adopt({ player, hand: last?.table === player.table ? last : null });
  }

  async joinAsGuest() {
    const result = await this.#post("/v1/guests");
    guestToken.value = result.token;
    this.api = new Api(result.token);
    this.#adopt(result);
  }

  async command(route, body) {
    this.#adopt(await this.#post(`${this.path}/${route}`, body));
  }

  signOut() {
    (playerToken.value ? playerToken : guestToken).value = null;
    Object.assign(this, { api: new Api(), player: null, hand: null });
  }

  async #whoAmI() {
    const { role, name } = await this.#read("/v1/me");
    if (role === "player") return name;
    this.signOut();
    throw new Error("That link holds a staff key. The table needs a player’s token.");
  }

  #adopt({ player, hand }) {
    if (player.seq < this.player?.seq) return;
    this.player = player;
    this.hand = player.table ? (player.hand ?? hand ?? this.hand) : null;
  }

  #read(path) {
    return this.#persist(() => this.api.get(path));
  }

  #post(path, body) {
    const key = newIdempotencyKey();
    return this.#persist(() => this.api.post(path, body, key), Date.now() + COMMAND_PATIENCE_MS);
  }

  async #persist(request, deadline = Infinity) {
    for (let tries = 0; ; tries++) {
      try {
        const answer = await request();
        if (tries > 0) this.onTrouble(null);
        return answer;
      } catch (problem) {
        if (!problem.passing) throw problem;
        this.onTrouble(`${problem.message} Trying again…`);
        await pause(Math.max(problem.retryAfter, RETRY_SECONDS[tries] ?? RETRY_SECONDS.at(-1)));
        if (Date.now() > deadline) {
          throw new Error("No answer came in time. The table shows how things now stand.");
        }
      }
    }
  }
}
