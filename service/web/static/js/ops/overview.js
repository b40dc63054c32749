// The first screen: whether the books balance, and then the figures behind that.

import { el } from "../ui/dom.js";
import { count, inWords, percent, plural, utc } from "../ui/format.js";
import { column, figure, grid, pill } from "../ui/grid.js";
import { addressOf, link } from "./address.js";
import { lastCompared } from "./coverage.js";
import { csvButton } from "./downloads.js";
import { marketsPanel } from "./markets.js";
import { handLink, panel, playerLink } from "./panels.js";
import { tablesPanel } from "./tables.js";
import { trendPanels } from "./trends.js";

const PATH = "/v1/reports/reconciliation";

const VERDICTS = {
  balanced: ["good", "The books balance"],
  breaks: ["bad", "The books do not balance"],
  behind: ["warn", "The books are behind"],
};

function verdict(report, house) {
  const [tone, words] = VERDICTS[report.status];
  const alert = (number, noun) =>
    el("a", { href: addressOf("alerts") }, pill(number ? "bad" : "plain", plural(number, noun)));
  const uncounted = report.lag
    ? `${plural(report.lag, "event")} not yet counted`
    : "every event counted";
  return el(
    "section",
    { class: `verdict heading ${tone}`, id: "verdict" },
    el(
      "div",
      {},
      el("h2", {}, words),
      el("p", {}, `As of ${utc(report.as_of)}, with ${uncounted}.`),
      el("p", {}, lastCompared(report.reconciled_at), report.behind && " Is a worker running?"),
    ),
    el(
      "div",
      { class: "actions" },
      report.behind && report.status === "breaks" && pill("warn", "The checks are behind too"),
      house.paused && pill("warn", "All betting is paused"),
      alert(report.open_breaks, "open break"),
      alert(report.findings, "finding"),
      alert(report.luck_alarms.length, "luck alarm"),
    ),
  );
}

function tiles({ totals }, money) {
  const tile = (name, value, remark, fields = {}) =>
    el(
      "a",
      { class: "panel tile", href: addressOf("hands", fields) },
      el("span", {}, name),
      el("b", {}, value),
      el("small", {}, remark),
    );
  const share =
    totals.actual_return === null ? "nothing staked" : `${percent(totals.actual_return)} of stakes`;
  return el(
    "div",
    { class: "tiles" },
    tile(
      "Stakes",
      money.plain(totals.stakes),
      `${money.currency}, on ${plural(totals.hands, "hand")}`,
    ),
    tile("Payouts", money.plain(totals.payouts), share),
    tile("Revenue", money.plain(totals.ggr), "stakes less payouts"),
    tile("Jackpots", count(totals.jackpots), "hands that paid one", { outcome: "jackpot" }),
    tile("Voids", count(totals.voids), "hands that could not go on", { outcome: "void" }),
  );
}

function liability(desk, { totals, exposure }) {
  const { money } = desk;
  const csv = csvButton(desk, "reconciliation", PATH, { ...desk.range, ...desk.scope });
  const staked = BigInt(totals.in_play) - BigInt(totals.owed_to_wallets);
  const line = (name, value, kind = null) =>
    el("div", { class: kind }, el("dt", {}, name), el("dd", {}, value));
  return panel(
    { title: "Liability", span: 4, tools: csv },
    el(
      "dl",
      { class: "sums" },
      line("Owed at the start", money.plain(totals.opening)),
      line("Deposits", money.signed(totals.deposits)),
      line("Withdrawals", money.signed(-totals.withdrawals)),
      line("Adjustments", link("trail", { type: "Adjusted" }, money.signed(totals.adjustments))),
      totals.wallet_net !== 0 && line("From wallets, net", money.signed(totals.wallet_net)),
      line("Players’ net result", link("hands", {}, money.signed(-totals.ggr))),
      totals.free_payouts !== 0 && line("Won in free rounds", money.signed(totals.free_payouts)),
      line("Owed at the end", money.plain(totals.closing), "total"),
      line("in purses", money.plain(totals.purses), "part"),
      totals.debts !== 0 && line("after players’ debts of", money.plain(totals.debts), "part"),
      line("in stacks", money.plain(totals.stacks), "part"),
      line("staked on open hands", money.plain(staked), "part"),
      totals.owed_to_wallets !== 0 &&
        line("on its way to wallets", money.plain(totals.owed_to_wallets), "part"),
      line("Open hands could pay, at most", money.plain(exposure)),
    ),
  );
}

function largeWins({ largest_wins: hands }, money) {
  const columns = [
    column("Hand", (hand) => handLink(hand.player, hand.number)),
    column("Player", (hand) => playerLink(hand.player)),
    figure("Payout", (hand) => money.plain(hand.payout)),
  ];
  const list = grid("Large wins", columns, hands, "No hand of this period paid more than its stake.");
  return panel({ title: "Large wins", span: 4 }, list);
}

function workerLag({ readers }) {
  const columns = [
    column("Worker", (reader) => inWords(reader.name)),
    figure("Events", (reader) => count(reader.lag)),
    figure("Oldest", (reader) => (reader.lag ? `${count(Math.ceil(reader.seconds))} s` : null)),
  ];
  const list = grid("Worker lag", columns, readers, "No worker has reported.");
  return panel({ title: "Worker lag", span: 4 }, list);
}

export async function overview(desk) {
  const [report, house, trends, whole] = await Promise.all([
    desk.api.get(PATH, { ...desk.range, ...desk.scope }),
    desk.api.get("/v1/house"),
    trendPanels(desk),
    desk.branded && desk.api.get(PATH, desk.range),
  ]);
  return [
    verdict(whole || report, house),
    whole && marketsPanel(desk, whole.by_brand),
    tiles(report, desk.money),
    ...trends,
    tablesPanel(desk, report.tables, desk.brand ? report.by_brand[0] : house),
    liability(desk, report),
    largeWins(report, desk.money),
    workerLag(report),
  ];
}
