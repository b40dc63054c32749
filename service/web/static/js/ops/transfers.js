// Every player's deposits, withdrawals and adjustments.

import { inWords } from "../ui/format.js";
import { column, figure, when } from "../ui/grid.js";
import { choiceField, filters, textField } from "./forms.js";
import { listPanel } from "./lists.js";
import { playerLink, sentence } from "./panels.js";

const TYPES = { "": "Any", deposit: "Deposits", withdrawal: "Withdrawals", adjustment: "Adjustments" };

const change = ({ type, amount }) => (type === "withdrawal" ? -amount : amount);

export async function transfers(desk, { type, player, reference, provider }) {
  const { money, range } = desk;
  const list = await listPanel(desk, {
    title: "Transfers and adjustments",
    path: "/v1/reports/transfers",
    fields: { ...range, type, player, reference, provider },
    file: `transfers-${range.from}-${range.to}`,
    columns: [
      column("When", (transfer) => when(transfer.at)),
      column("Player", (transfer) => playerLink(transfer.player)),
      column("What", (transfer) => inWords(transfer.type)),
      figure(`Change, ${money.currency}`, (transfer) => money.signed(change(transfer))),
      column("Reference", (transfer) => sentence(transfer.reference)),
      column("Provider or reason", ({ provider, reason }) => sentence(provider ?? reason)),
      column("By", (transfer) => transfer.actor),
    ],
    whenEmpty: "No transfer of this period matches. A player, reference or provider must be exact.",
  });
  return [
    filters(
      choiceField("Type", "type", type, TYPES),
      textField("Player", "player", player),
      textField("Reference", "reference", reference),
      textField("Provider", "provider", provider),
    ),
    ...list,
  ];
}
