// The seated player's view: the tower, the net result, and the moves that are open.

import { paragraph, t } from "../language.js";
import { amountIn, setAmount } from "../ui/amounts.js";
import { byId, el, fill, say } from "../ui/dom.js";
import { OUTCOMES, percent, utc } from "../ui/format.js";
import { bestReturn, edgeWarning } from "../ui/returns.js";
import { storyOf } from "../ui/story.js";
import { drawTower, gateState } from "../ui/tower.js";
import { largestStake, obstacleToBet, obstacleToBuyIn } from "./obstacles.js";
import { sentenceFor } from "./refusals.js";

/** Only a payout above the stake is called a win. */
function netResult(net, money) {
  if (net === 0) return ["plain", t("result.even")];
  const amount = money.named(Math.abs(net));
  return net > 0 ? ["good", t("result.won", { amount })] : ["bad", t("result.lost", { amount })];
}

function drawResult(hand, money) {
  const [tone, words] = netResult(hand.payout - hand.stake, money);
  const idle = hand.outcome === "cashed_out" && hand.ended_by.startsWith("system:");
  const outcome = idle ? t("result.away") : OUTCOMES[hand.outcome];
  const sums = { outcome, payout: money.plain(hand.payout), stake: money.plain(hand.stake) };
  return [
    el("h2", { class: tone }, words),
    el("p", {}, paragraph(t("result.sums", sums), hand.outcome === "void" && t("result.void"))),
    el(
      "p",
      { class: "hint" },
      t("result.settled", { number: hand.number, time: utc(hand.settled_at) }),
    ),
  ];
}

export class Seat {
  #shown = null;
  #tableId = null;

  constructor(session, money) {
    Object.assign(this, { session, money });
    const { stake } = byId("bet").elements;
    stake.addEventListener("input", () => this.#showReturn(session.table));
    stake.addEventListener("keydown", (event) => this.#stepStake(event));
  }

  /** The arrow keys move the stake to the table's next one. */
  #stepStake(event) {
    const steps = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!steps) return;
    event.preventDefault();
    const { min_stake: min, max_stake: max } = this.session.table;
    const stake = (Math.round(amountIn(event.target, this.money) / min) + steps) * min;
    if (stake >= min && stake <= max) setAmount(event.target, this.money, stake);
    this.#showReturn(this.session.table);
  }

  show() {
    const { player, table, hand } = this.session;
    byId("choice").hidden = byId("odds").hidden = !player.hand;
    byId("bet").hidden = player.hand !== null;
    byId("between-hands").hidden = Boolean(player.hand || player.wallet);
    this.#showBet(table, player);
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

  #showBet(table, player) {
    const { money } = this;
    const { min_stake: min, max_stake: max } = table;
    const { stake } = byId("bet").elements;
    if (table.id !== this.#tableId) setAmount(stake, money, min);
    this.#tableId = table.id;
    const most = largestStake(player, table) || max;
    fill(
      byId("stake-label"),
      t("seat.stake_steps", { step: money.plain(min), most: money.plain(most) }),
    );
    this.#showReturn(table);
    // A disabled button also keeps Enter in the seed field from submitting the form.
    byId("place-bet").disabled = obstacleToBet(player, table) !== null;
  }

  /** Only where payouts are rounded does the return depend on the stake. */
  #showReturn(table) {
    const stake = amountIn(byId("bet").elements.stake, this.money);
    const varies = table.min_stake % table.par !== 0 && stake > 0 && stake % table.min_stake === 0;
    const words = varies && t("seat.stake_return", { return: bestReturn(table, stake) });
    fill(byId("stake-return"), words);
    byId("stake-return").hidden = !varies || byId("bet").hidden;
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

  #showChoice({ rows, stake }) {
    const { money } = this;
    const { row, payout } = rows.at(-1);
    const offer = { row, payout: money.plain(payout), stake: money.plain(stake) };
    const net = t("seat.net", { amount: money.signed(payout - stake) });
    fill(byId("move"), el("h2", {}, t("seat.offer", offer)));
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
