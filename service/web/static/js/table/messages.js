// What the table tells the page that frames it. Lobbies are written against these messages, so
// they may gain fields and types but never change. docs/integration.md has them.
//
// They go only to an origin that --frame-origin allows, and never hold the token.

import { byId } from "../ui/dom.js";
import { framed } from "./launch.js";

/** A message goes to one exact origin, so a wildcard helps only if the browser names the parent. */
function recipients() {
  const { origins, pattern } = JSON.parse(byId("view").dataset.framers);
  const parentOrigin = location.ancestorOrigins?.[0] ?? "null";
  if (parentOrigin === "null") return origins.filter((each) => each === "*" || !each.includes("*"));
  return new RegExp(`^(?:${pattern})$`).test(parentOrigin) ? [parentOrigin] : [];
}

const balanceOf = ({ wallet, purse, stack }) => (wallet ? wallet.balance : purse + stack);

export class Messenger {
  #recipients = framed ? recipients() : [];
  #balance = null;
  #over = false;

  // The numbers of the last hands that the parent knows to have started and ended.
  #started = null;
  #ended = null;

  constructor(session) {
    this.session = session;
  }

  /** Sends whatever has changed since the last call. */
  update() {
    const { player, hand, ended } = this.session;
    if (ended && !this.#over) this.#send("session.ended", { reason: ended.reason });
    this.#over = ended !== null;
    if (!player) return;
    if (this.#started === null) {
      this.#started = this.#ended = player.hands_played - (player.hand ? 1 : 0);
      this.#send("ready", { currency: player.currency, decimals: player.decimals });
    }
    if (hand) this.#follow(hand);
    if (![null, this.#balance].includes(balanceOf(player))) {
      this.#balance = balanceOf(player);
      this.#send("balance.changed", { balance: this.#balance });
    }
  }

  #follow({ number, table, stake, free, status, outcome, payout }) {
    const hand = { hand: number, table, stake, ...(free && { free }) };
    if (number > this.#started) {
      this.#started = number;
      this.#send("hand.started", hand);
    }
    if (number > this.#ended && status === "settled") {
      this.#ended = number;
      this.#send("hand.ended", { ...hand, outcome, payout });
    }
  }

  #send(type, fields) {
    const session = this.session.launch?.id ?? null;
    const message = { source: "fortunes-tower", type, session, ...fields };
    for (const origin of this.#recipients) window.parent.postMessage(message, origin);
  }
}
