// The fair play panel: the commitment, the client seed, and the checks on the last hand.

import { drawChecks } from "../ui/checklist.js";
import { byId, fill } from "../ui/dom.js";
import { linkTarget, shareableLink } from "../ui/links.js";
import { randomHex } from "../verifier/bytes.js";
import { showAlarm } from "./notices.js";
import { checkHand, noteRows } from "./observations.js";

export class Fairness {
  #seedField = byId("client-seed");
  #commitment = null;
  #hand = null;

  constructor(money) {
    this.money = money;
  }

  show({ house, player, hand }) {
    const open = player.hand;
    const number = open?.number ?? player.hands_played + 1;
    fill(byId("commitment-label"), `The house’s commitment to hand ${number}`);
    fill(byId("commitment"), open?.fairness.commitment ?? player.commitment);
    this.#showSeed(player);
    if (open) noteRows(house, open);
    byId("audit").hidden = hand?.status !== "settled";
    this.#hand = hand;
    if (hand?.status === "settled") this.#audit(house, hand);
    else showAlarm(null);
  }

  // A seed is made only once the house is committed, so the house cannot have chosen to suit it.
  #showSeed({ hand, commitment }) {
    this.#seedField.readOnly = hand !== null;
    if (hand) this.#seedField.value = hand.fairness.client_seed;
    else if (commitment !== this.#commitment) this.#seedField.value = randomHex(16);
    this.#commitment = commitment;
  }

  async #audit(house, hand) {
    const link = fill(byId("replay-link"), `Replay hand ${hand.number} step by step`);
    if (link.getAttribute("href") !== shareableLink(hand)) fill(byId("checks"));
    Object.assign(link, { href: shareableLink(hand), target: linkTarget });
    const checks = await checkHand(house, hand, this.money);
    if (hand !== this.#hand) return;
    fill(byId("checks"), drawChecks(checks));
    const forged = Object.values(checks).some((check) => check.status === "failed");
    showAlarm(forged && "This hand failed its check. Keep a screenshot of this page.");
  }
}
