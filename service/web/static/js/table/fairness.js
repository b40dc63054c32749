// The fair play panel: the commitment, the client seed, and the checks on the last hand.

import { t } from "../language.js";
import { drawChecks } from "../ui/checklist.js";
import { byId, fill, say } from "../ui/dom.js";
import { linkTarget, shareableLink } from "../ui/links.js";
import { randomHex } from "../verifier/bytes.js";
import { showAlarm } from "./notices.js";
import { checkHand, noteRows } from "./observations.js";

export class Fairness {
  #seedField = byId("client-seed");
  #commitment = null;
  #hand = null;
  #isTyped = false;

  constructor(money) {
    this.money = money;
    this.#seedField.addEventListener("input", () => {
      this.#isTyped = true;
      say(byId("seed-note"));
    });
  }

  show({ house, player, hand }) {
    const open = player.hand;
    const number = open?.number ?? player.hands_played + 1;
    fill(byId("commitment-label"), t("fair.commitment", { number }));
    fill(byId("commitment"), open?.fairness.commitment ?? player.commitment);
    this.#showSeed(player, hand);
    if (open) noteRows(house, open);
    byId("audit").hidden = hand?.status !== "settled";
    this.#hand = hand;
    if (hand?.status === "settled") this.#audit(house, hand);
    else showAlarm(null);
  }

  // A seed is made only once the house is committed, so the house cannot have chosen to suit it.
  // For the same reason a typed one does not outlive its commitment, even if its bet failed.
  #showSeed({ hand: open, commitment }, hand) {
    const field = this.#seedField;
    field.readOnly = open !== null;
    if (!open && commitment === this.#commitment) return;
    const isUnplayed = this.#isTyped && field.value !== hand?.fairness.client_seed;
    say(byId("seed-note"), !open && isUnplayed && t("fair.seed_replaced"));
    field.value = open?.fairness.client_seed ?? randomHex(16);
    [this.#commitment, this.#isTyped] = [open ? null : commitment, false];
  }

  async #audit(house, hand) {
    const link = fill(byId("replay-link"), t("fair.replay", hand));
    if (link.getAttribute("href") !== shareableLink(hand)) fill(byId("checks"));
    Object.assign(link, { href: shareableLink(hand), target: linkTarget });
    const checks = await checkHand(house, hand, this.money);
    if (hand !== this.#hand) return;
    fill(byId("checks"), drawChecks(checks));
    const forged = Object.values(checks).some((check) => check.status === "failed");
    showAlarm(forged && t("fair.alarm"));
  }
}
