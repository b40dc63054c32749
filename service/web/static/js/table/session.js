// The player's state, and the commands that change it.
//
// The state only moves forward: an answer that was overtaken by a later one is dropped.

import { Problem, playerPath } from "../ui/api.js";

export class Session {
  house = null;
  tables = [];
  player = null;

  /** The open hand, or else the last one played since the player sat down. */
  hand = null;

  /** Once the token is refused: {player}, as last seen, or null if never. */
  ended = null;

  constructor(connection) {
    this.connection = connection;
  }

  get table() {
    return this.tables.find((table) => table.id === this.player?.table);
  }

  get path() {
    return playerPath(this.player.id);
  }

  /** Reads everything afresh, and waits for the server as long as it takes. */
  async refresh() {
    const { connection } = this;
    [this.house, this.tables] = await Promise.all([
      connection.read("/v1/house"),
      connection.readAll("/v1/tables"),
    ]);
    if (this.house.demo && !connection.signedIn && !this.ended) connection.resumeGuest();
    if (!connection.signedIn) return;
    const id = this.player?.id ?? (await this.#whoAmI());
    await this.#adopt(await connection.read(playerPath(id)));
    this.ended = null;
  }

  /** Gives the hand that the command touched. */
  async command(route, body) {
    const { player, hand } = await this.connection.post(`${this.path}/${route}`, body);
    await this.#adopt(player, hand);
    return hand;
  }

  end() {
    this.connection.signOut();
    this.ended ??= { player: this.player };
    this.player = this.hand = null;
  }

  async #whoAmI() {
    const { role, name } = await this.connection.read("/v1/me");
    if (role === "player") return name;
    this.connection.signOut();
    throw new Problem(403, { code: "forbidden" });
  }

  async #adopt(player, touched = null) {
    const hand = player.hand ?? touched ?? (await this.#lastHand(player));
    if (player.seq < this.player?.seq || !this.connection.signedIn) return;
    this.player = player;
    this.hand = hand?.table === player.table ? hand : null;
  }

  // A result is news if this tab is following the play, or if nothing has happened since but the
  // commitment to the next hand. Otherwise the player may have left the table and come back.
  async #lastHand({ id, seq, table, hands_played: number }) {
    if (!table || number === 0) return null;
    if (this.hand?.number === number && this.hand.status === "settled") return this.hand;
    const last = await this.connection.read(`${playerPath(id)}/hands/${number}`);
    return this.hand || seq === last.seqs.at(-1) + 1 ? last : null;
  }
}
