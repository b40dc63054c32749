// The player's state, and the commands that change it.
//
// The state only moves forward: an answer that was overtaken by a later one is dropped.

import { Problem, playerPath } from "../ui/api.js";
import { tabSlot } from "../ui/storage.js";
import { Launch, framed } from "./launch.js";

// A seamless player does not buy in, so the server knows no seat for them, and the tab keeps it:
// {table, after}, where `after` is the number of hands that they had played on sitting down.
const seat = tabSlot("seat");

// Why the session ended, so that a reload says the same, though the token is gone.
const ending = tabSlot("ending");

/** A new token starts afresh. */
export function forgetSession() {
  seat.value = ending.value = null;
  Launch.forget();
}

export class Session {
  house = null;
  tables = [];
  player = null;
  launch = Launch.kept();

  /** The brand's, as /v1/me gives them. */
  rules = null;

  /** When the brand allows the next bet, by `performance.now()`. */
  nextBetAt = 0;

  /** While the server demands a reality check: the time since which the player has played. */
  uncheckedSince = null;

  /** The player's last hand, if the house ended it before this page was opened. */
  missed = null;

  /** The open hand, or else the last one played since the player sat down. */
  hand = null;

  /** Once it is over: {reason, player}, with the player as last seen, or null if never. */
  ended = null;

  /** Whether the wallet answered when it was last asked. If not, its balance is given as null. */
  #walletAnswers = false;

  constructor(connection) {
    this.connection = connection;
  }

  get table() {
    return this.tables.find((table) => table.id === this.#tableOf(this.player));
  }

  /** The table that the lobby named, until the player leaves one. */
  get suggestedTable() {
    return seat.value ? undefined : this.tables.find((table) => table.id === this.launch?.table);
  }

  get path() {
    return playerPath(this.player.id);
  }

  get takesGuests() {
    return this.house.demo && !this.launch && !framed;
  }

  /** Reads everything afresh, and waits for the server as long as it takes. */
  async refresh() {
    const { connection } = this;
    this.house = await connection.read("/v1/house", { brand: this.player?.brand });
    if (this.takesGuests && !connection.signedIn && !this.ended) connection.resumeGuest();
    if (!connection.signedIn && !this.takesGuests && ending.value) this.end(ending.value);
    const player = await this.#readPlayer().catch(async (problem) => {
      await this.#readTables(this.player); // a demo still offers its tables
      throw problem;
    });
    await this.#readTables(player);
    if (!player) return;
    await this.#adopt(player);
    if (this.player) this.ended = null;
    if (this.player?.wallet?.pending === null) await this.#askWallet();
  }

  /** The balance can change outside the game. A wallet that is behind is not troubled for it. */
  async #askWallet() {
    const answer = await this.connection.postOnce(`${this.path}/wallet/balance`).catch(() => null);
    this.#walletAnswers = answer !== null;
    if (this.player) await this.#adopt(answer?.player ?? this.player);
  }

  /** Gives the hand that the command touched. */
  async command(route, body) {
    const { player, hand } = await this.connection.post(`${this.path}/${route}`, body);
    if (route === "hands") this.#walletAnswers = true; // it has taken the stake
    await this.#adopt(player, hand);
    return hand;
  }

  waitToBet(seconds) {
    this.nextBetAt = performance.now() + seconds * 1000;
  }

  acknowledgeCheck() {
    this.uncheckedSince = null;
    this.launch?.acknowledgeCheck();
  }

  /** Seats a seamless player; with null, it lets any player choose among all the tables. */
  chooseTable(table) {
    seat.value = { table, after: this.player.hands_played };
    this.hand = null;
  }

  /** `reason` is "left", or "expired" if the server no longer takes the token. */
  end(reason) {
    this.connection.signOut();
    this.ended ??= { reason, player: this.player };
    ending.value = this.ended.reason;
    this.player = this.hand = this.missed = null;
  }

  #tableOf(player) {
    return player?.wallet ? seat.value?.table : player?.table;
  }

  async #readPlayer() {
    if (!this.connection.signedIn) return null;
    return this.connection.read(playerPath(this.player?.id ?? (await this.#identify())));
  }

  /** A withdrawn table is not listed, yet its player must be able to finish a hand and leave. */
  async #readTables(player) {
    const market = { brand: player?.brand, currency: player?.currency };
    const tables = await this.connection.readAll("/v1/tables", market);
    const held = player?.hand?.table ?? player?.table ?? this.hand?.table;
    if (held && !tables.some(({ id }) => id === held)) {
      const table = (await this.connection.readAll("/v1/tables")).find(({ id }) => id === held);
      tables.push({ ...table, stakes: null, withdrawn: true });
    }
    this.tables = tables;
  }

  async #identify() {
    const { role, name, session, rules, missed_hand } = await this.connection.read("/v1/me");
    if (role !== "player") {
      this.connection.signOut();
      throw new Problem(403, { code: "forbidden" });
    }
    [this.rules, this.missed] = [rules, missed_hand ?? null];
    this.launch = session ? Launch.start(session) : null;
    return name;
  }

  async #adopt(player, touched = null) {
    if (player.hands_played > this.missed?.number) this.missed = null;
    const hand = player.hand ?? touched ?? this.missed ?? (await this.#lastHand(player));
    if (player.seq < this.player?.seq || !this.connection.signedIn) return;
    this.player = player;
    if (player.wallet?.pending) this.#walletAnswers = false;
    if (player.wallet && !this.#walletAnswers) player.wallet.balance = null;
    if (player.wallet) this.#seatSeamless(player);
    this.hand = hand && hand.table === this.#tableOf(player) ? hand : null;
  }

  #seatSeamless({ hand, hands_played }) {
    if (hand) seat.value = { table: hand.table, after: hand.number - 1 };
    else if (this.suggestedTable) seat.value = { table: this.launch.table, after: hands_played };
  }

  async #lastHand(player) {
    const { id, seq, wallet, hands_played: number } = player;
    if (!this.#tableOf(player) || number <= (wallet ? seat.value.after : 0)) return null;
    if (this.hand?.number === number && this.hand.status === "settled") return this.hand;
    const last = await this.connection.read(`${playerPath(id)}/hands/${number}`);
    // If more has happened than the commitment to the next hand, and this tab was not following,
    // a player with a purse may have left the table and come back.
    return wallet || this.hand || seq === last.seqs.at(-1) + 1 ? last : null;
  }
}
