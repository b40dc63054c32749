// Every player, searched by id and filtered by standing or balance.

import { el } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { column, figure, pill, when } from "../ui/grid.js";
import { amountAsked, amountField, choiceField, filters, textField } from "./forms.js";
import { listPanel } from "./lists.js";
import { playerLink } from "./panels.js";

const STANDINGS = {
  "": "Any",
  active: "Active",
  suspended: "Suspended",
  excluded: "Excluded",
  excluded_permanently: "Excluded permanently",
  closed: "Closed",
};

function standingOf({ closed, suspended, excluded_until, excluded_permanently }) {
  const exclusion = excluded_permanently ? "excluded_permanently" : excluded_until && "excluded";
  const held = [closed && "closed", suspended && "suspended", exclusion].filter(Boolean);
  if (held.length === 0) return STANDINGS.active;
  return el("span", {}, held.flatMap((name) => [pill("warn", STANDINGS[name]), " "]));
}

export const holdingColumns = (money) => [
  figure("Purse", (row) => money.plain(row.purse)),
  figure("Stack", (row) => money.plain(row.stack)),
  figure("In play", (row) => money.plain(row.in_play)),
  figure(`Balance, ${money.currency}`, (row) => money.plain(row.balance)),
];

export async function players(desk, { search, standing, least, most }) {
  const { money } = desk;
  const [min_balance, max_balance] = [least, most].map((text) => amountAsked(text, money));
  const list = await listPanel(desk, {
    title: least || most ? "Players, largest balance first" : "Players",
    path: "/v1/players",
    fields: { search, standing, min_balance, max_balance },
    file: "players",
    columns: [
      column("Player", (player) => playerLink(player.id)),
      column("Standing", standingOf),
      column("Money in", (player) => (player.seamless ? "Operator’s wallet" : "Purse")),
      ...holdingColumns(money),
      figure("Hands", (player) => count(player.hands_played)),
      column("Last event", (player) => when(player.last_event_at)),
    ],
    whenEmpty: "No player matches.",
  });
  return [
    filters(
      textField("Part of the id", "search", search, { maxlength: 64, spellcheck: "false" }),
      choiceField("Standing", "standing", standing, STANDINGS),
      amountField("Balance of at least", "least", min_balance, money),
      amountField("Balance of at most", "most", max_balance, money),
    ),
    ...list,
  ];
}
