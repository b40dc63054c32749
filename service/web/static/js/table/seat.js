// The seated player's view: the tower, the net result, and the moves that are open.

import { paragraph, t } from "../language.js";
import { byId, el, fill, say } from "../ui/dom.js";
import { OUTCOMES, percent, timestamp } from "../ui/format.js";
import { netOf } from "../ui/hands.js";
import { edgeWarning } from "../ui/returns.js";
import { storyOf } from "../ui/story.js";
import { drawTower, gateState } from "../ui/tower.js";
import { BetForm } from "./bet-form.js";
import { CashOutAt } from "./cash-out-at.js";
import { showFreeRounds } from "./free-rounds.js";
import { obstacleToBuyIn } from "./obstacles.js";
import { sentenceFor } from "./refusals.js";

const ROW_MS = 700;

/** Only a payout above the stake is called a win. */
function netResult(hand, money) {
  const net = netOf(hand);
  if (net === 0) return ["plain", t(hand.free ? "free.nothing" : "result.even")];
  const amount = money.named(Math.abs(net));
  return net > 0 ? ["good", t("result.won", { amount })] : ["bad", t("result.lost", { amount })];
}

function drawResult(hand, money) {
  const [tone, words] = netResult(hand, money);
  const idle = hand.outcome === "cashed_out" && hand.ended_by.startsWith("system:");
  const outcome = idle ? t("result.away") : OUTCOMES[hand.outcome];
  const sums = { outcome, payout: money.plain(hand.payout), stake: money.plain(hand.stake) };
  return [
    el("h2", { class: tone }, words),
    el(
      "p",
      {},
      paragraph(
        t(hand.free ? "free.sums" : "result.sums", sums),
        hand.outcome === "void" && t("result.void"),
      ),
    ),
    el(
      "p",
      { class: "hint" },
      t("result.settled", { number: hand.number, time: timestamp(hand.settled_at) }),
    ),
  ];
}

export class Seat {
  #shown = null;

  constructor(session, money) {
    Object.assign(this, { session, money });
    this.betForm = new BetForm(session, money);
    this.cashOutAt = new CashOutAt(session, money);
  }

  /** Deals out, a row at a time, a hand that the server played to its end. `show` tells the end. */
  async reveal(hand) {
    const { table } = this.session;
    const offered = hand.outcome === "cashed_out" ? hand.rows : hand.rows.slice(0, -1);
    byId("bet").hidden = byId("audit").hidden = true;
    byId("move").focus({ preventScroll: true }); // so that one key too many bets nothing
    for (const { row } of offered) {
      const soFar = { ...hand, gate: null, rows: hand.rows.slice(0, row - 1) };
      this.#showTower(table, soFar, true);
      this.#showChoice(soFar);
      await new Promise((resolve) => setTimeout(resolve, ROW_MS));
    }
  }

  show() {
    const { player, table, hand } = this.session;
    byId("choice").hidden = byId("odds").hidden = !player.hand;
    byId("between-hands").hidden = Boolean(player.hand || player.wallet);
    this.betForm.show();
    this.cashOutAt.show();
    showFreeRounds(this.session, this.money);
    if (!player.wallet) this.#showTopUp(table, player);

    // The live regions speak whenever they are drawn, so they are drawn only for news.
    const moment = [table.id, hand?.number, hand?.rows.length, hand?.status].join();
    if (moment === this.#shown) return;
    const animate = this.#shown !== null && hand?.outcome !== "cashed_out";
    this.#shown = moment;
    this.#showTower(table, hand, animate);
    if (player.hand) this.#showChoice(hand);
    else if (hand) fill(byId("move"), drawResult(hand, this.money));
    else fill(byId("move"), el("h2", {}, t("seat.your_stake")));
    if (player.hand) this.#showOdds(table, hand, moment);
  }

  #showTopUp(table, player) {
    const { money, session } = this;
    const obstacle = obstacleToBuyIn(player, table);
    const { elements } = byId("top-up");
    for (const control of elements) control.disabled = obstacle !== null;
    const state = { house: session.house, player, table, money };
    const unexplained = ["stack_full", "insufficient_purse"].includes(obstacle);
    say(byId("top-up-note"), unexplained && sentenceFor(obstacle, state));
  }

  #showTower(table, hand, animate) {
    const { money } = this;
    const { rows = [], gate = null } = hand ?? {};
    fill(byId("table-name"), table.name);
    fill(byId("table-terms"), t("seat.par", { count: table.par }), " ", edgeWarning(table));
    fill(byId("tower"), drawTower({ rules: table.rules, gate, rows, money, animate }));
    byId("tower").style.setProperty("--newest-row", rows.length + 1);
    fill(byId("story"), hand ? storyOf(rows, table.rules) : t("seat.first"));
  }

  #showChoice({ rows, stake, free }) {
    const { money } = this;
    const { row, payout } = rows.at(-1);
    const offer = { row, payout: money.plain(payout), stake: money.plain(stake) };
    const net = t("seat.net", { amount: money.signed(netOf({ payout, stake, free })) });
    fill(byId("move"), el("h2", {}, t(free ? "free.offer" : "seat.offer", offer)));
    fill(byId("cash-out"), t("seat.cash_out", offer), " ", el("small", {}, net));
    fill(byId("deal"), t("seat.deal", { row: row + 1 }), " ", el("small", {}, gateState(rows)));
  }

  async #showOdds(table, hand, moment) {
    fill(byId("odds"));
    if (!table.show_odds) return;
    const { connection, path } = this.session;
    const odds = await connection.get(`${path}/hands/${hand.number}/odds`).catch(() => null);
    if (moment !== this.#shown || !odds) return;
    const [stands, gate, falls] = [odds.stands, odds.spends_gate, odds.falls].map((chance) =>
      percent(chance),
    );
    const sentence = odds.spends_gate > 0 ? "seat.odds_with_gate" : "seat.odds";
    fill(byId("odds"), t(sentence, { row: odds.row, stands, gate, falls }));
  }
}
