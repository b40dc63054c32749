// The fair play panel: the commitment, the client seed, and the checks on the last hand.

import { t } from "../language.js";
import { drawChecks } from "../ui/checklist.js";
import { byId, fill, say } from "../ui/dom.js";
import { randomHex } from "../verifier/bytes.js";
import { showAlarm } from "./notices.js";
import { checkHand, noteRows } from "./observations.js";
import { drawReplayLink } from "./replay-link.js";

export class Fairness {
  #seedField = byId("client-seed");
  #commitment = null;
  #hand = null;
  #linked = null;
  #isTyped = false;

  constructor(money) {
    this.money = money;
    this.#seedField.addEventListener("input", () => {
      this.#isTyped = true;
      say(byId("seed-note"));
    });
  }

  show(session) {
    const { house, player, hand } = session;
    const open = player.hand;
    const number = open?.number ?? player.hands_played + 1;
    fill(byId("commitment-label"), t("fair.commitment", { number }));
    fill(byId("commitment"), open?.fairness.commitment ?? player.commitment);
    this.#showSeed(player, hand);
    if (open) noteRows(house, open);
    byId("audit").hidden = hand?.status !== "settled";
    if (hand?.status === "settled" && hand.fairness.commitment !== this.#linked) {
      this.#linked = hand.fairness.commitment;
      fill(byId("checks"));
      fill(byId("replay-link"), drawReplayLink(session, hand, t("fair.replay", hand)));
    }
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
    const checks = await checkHand(house, hand, this.money);
    if (hand !== this.#hand) return;
    fill(byId("checks"), drawChecks(checks));
    const forged = Object.values(checks).some((check) => check.status === "failed");
    showAlarm(forged && t("fair.alarm"));
  }
}
