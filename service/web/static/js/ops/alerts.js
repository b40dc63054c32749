// What needs a person: breaks in the books, the verifier's findings, and luck alarms.

import { playerPath } from "../ui/api.js";
import { el } from "../ui/dom.js";
import { inWords, Money } from "../ui/format.js";
import { column, figure, grid, pill, when } from "../ui/grid.js";
import { link } from "./address.js";
import { marketId } from "./markets.js";
import { WALLET_ID, handLink, panel, playerLink, roundLink, sentence } from "./panels.js";
import { longList } from "./place.js";
import { actionButton } from "./prompt.js";

export const OF_STATEMENTS = [
  ...["missing_in_log", "missing_in_statement", "duplicate", "refund", "chargeback"],
  ...["amount", "player", "direction", "currency", "status"].map((field) => `${field}_differs`),
  "more_mismatches",
];
// A note only acknowledges these. They end when the difference does.
export const LASTING = [
  ...["balance_differs", "ledger_differs", "total_differs", "deposit_to_return"],
  ...["stake_held", "wallet_overdue", "wallet_already_closed"],
];
// These may be about a deposit, or about a bet that failed, whose number then went to a later hand.
const NOT_ONLY_OF_HANDS = [
  ...["deposit_to_return", "stake_held"],
  ...["settled_otherwise", "hand_left_open", "client_seed_reused"],
];
const STAYS_OPEN = "Acknowledged. It stays open for as long as the difference lasts.";

/** The hand itself if there is one, or else the narrowest list of hands that holds the cause. */
function trace({ kind, detail, player, hand, table, day, brand, currency }) {
  const market = brand && { market: marketId({ brand, currency }) };
  if (OF_STATEMENTS.includes(kind)) return link("statements", { ...market }, "Statements");
  const [walletId] = WALLET_ID.exec(detail) ?? [];
  if (walletId && kind.startsWith("wallet_")) return roundLink(walletId);
  if (player && NOT_ONLY_OF_HANDS.includes(kind)) return link("player", { id: player }, "The account");
  if (player && hand) return handLink(player, hand);
  if (!player && !table && !day) return null;
  const dates = day && { from: day, to: day };
  return link("hands", { player, table, ...market, ...dates }, "Its hands");
}

/** The first columns of a break, a finding, an alarm or a concern. */
export const ABOUT = [
  column("Kind", (alert) => inWords(alert.kind)),
  column("Detail", (alert) => sentence(alert.detail)),
  column("Player", (alert) => playerLink(alert.player)),
  column("Leads to", trace),
];

const noted = ({ by, reason }) => sentence(`${by}: ${reason}`);

function breaks(desk, status, columns, player = null) {
  const { api } = desk;
  const signed = (each) => `${new Money(each).signed(each.amount)} ${each.currency}`;
  const amount = figure("Amount", signed);
  return longList(
    `${status} breaks`,
    (after) => api.get("/v1/reports/breaks", { status, player, after }),
    (items) => grid("Breaks", [...ABOUT, amount, ...columns], items, `No break is ${status}.`),
  );
}

/** Those of one player, or all. */
export function openBreaks(desk, player = null) {
  const acknowledgement = ({ acknowledged }) =>
    acknowledged && [pill("warn", "Acknowledged"), " ", noted(acknowledged)];
  const verb = (kind) => (LASTING.includes(kind) ? "Acknowledge" : "Close");
  const close = ({ id, kind, player, acknowledged }) =>
    !acknowledged &&
    actionButton(desk, verb(kind), {
      title: `${verb(kind)} the break: ${inWords(kind).toLowerCase()}${player ? ` for ${player}` : ""}`,
      path: `/v1/reports/breaks/${encodeURIComponent(id)}/close`,
      review: () => ({ done: (noted) => (noted.closed ? "Closed." : STAYS_OPEN) }),
    });
  const columns = [
    column("Found", (each) => when(each.found_at)),
    column("Note", acknowledgement),
    ...(desk.role === "ops" && !desk.brand ? [figure("Action", close)] : []),
  ];
  return breaks(desk, "open", columns, player);
}

const closedBreaks = (desk) =>
  breaks(desk, "closed", [
    column("Closed", ({ closed }) => when(closed.at)),
    column("Why", ({ closed }) => noted(closed)),
    column("Earlier note", ({ acknowledged }) => acknowledged && noted(acknowledged)),
  ]);

const findings = ({ api }) =>
  longList(
    "findings",
    (after) => api.get("/v1/audit/findings", { after }),
    (items) => grid("Findings", ABOUT, items, "The verifier has found no fault in the log."),
  );

const isGoodLuck = ({ kind }) => !kind.startsWith("unlucky_");

/** A seed key is in the secrets, which the API cannot change, so this is a command. */
const afterGoodLuck = () =>
  el(
    "p",
    { class: "notice bad" },
    "Luck this good suggests that a seed key has leaked. A player's new alarm suspends their " +
      "play, but not their withdrawals. To stop every account that has the key, run ",
    el("code", {}, "fortunes-tower keys retire all"),
    " where the secrets are. It voids the open hands.",
  );

async function luckAlarms(desk) {
  const { alarms } = await desk.api.get("/v1/reports/luck");
  const suspend = (alarm) =>
    alarm.player &&
    isGoodLuck(alarm) &&
    actionButton(desk, "Suspend fully", {
      title: `Suspend ${alarm.player}, withdrawals included`,
      path: `${playerPath(alarm.player)}/suspend`,
    });
  const columns = [
    ...ABOUT,
    column("Raised", (alarm) => when(alarm.at)),
    ...(desk.role === "ops" ? [figure("Action", suspend)] : []),
  ];
  return [
    alarms.some(isGoodLuck) && afterGoodLuck(),
    grid("Luck alarms", columns, alarms, "No luck has been too good to be true."),
  ];
}

const LISTS = {
  "Open breaks": openBreaks,
  Findings: findings,
  "Luck alarms": luckAlarms,
  "Closed breaks": closedBreaks,
};

/** Each list fails alone: the findings must still show when a damaged log stops the reports. */
export function alerts(desk) {
  const failure = (problem) => {
    if (!problem.status || problem.status === 401) throw problem;
    return el("p", { class: "notice bad" }, problem.message);
  };
  const draw = async ([title, list]) => panel({ title }, await list(desk).catch(failure));
  // Findings are by shard, so a brand's key is shown its own as breaks alone.
  const lists = Object.entries(LISTS).filter(([, list]) => !desk.brand || list !== findings);
  return Promise.all(lists.map(draw));
}
