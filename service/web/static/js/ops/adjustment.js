// Adjusting a purse. The API pays each exact reference once; the page also queries a near repeat.

import { amountIn } from "../ui/amounts.js";
import { playerPath } from "../ui/api.js";
import { utc } from "../ui/format.js";
import { textField } from "./forms.js";
import { NOT_BLANK, actionButton } from "./prompt.js";

/** T-100, "T-100 " and t100 are alike. */
const likeness = (reference) =>
  reference
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s\p{P}]/gu, "");

async function review({ api, money }, id, { amount, reference }) {
  const transfers = await api.all(`${playerPath(id)}/transfers`, { limit: 1000 });
  const described = (transfer) =>
    `the ${transfer.type} “${transfer.reference}” of ${money.named(transfer.amount)}, ` +
    `made at ${utc(transfer.at)}`;
  const same = transfers.find((transfer) => transfer.reference === reference);
  if (same) return { done: () => `Nothing moved this time. It repeats ${described(same)}.` };
  const near = transfers.find((transfer) => likeness(transfer.reference) === likeness(reference));
  return {
    doubt: near && `“${reference}” is much like ${described(near)}. This would move money again.`,
    done: () => `${money.named(Math.abs(amount))} was ${amount > 0 ? "added" : "taken away"}.`,
  };
}

export function adjustButton(desk, id) {
  const { money } = desk;
  const amount = { "data-amount": true, autocomplete: "off", required: true };
  return actionButton(desk, "Adjust", {
    title: `Adjust the purse of ${id}`,
    path: `${playerPath(id)}/adjustments`,
    fields: () => [
      textField(`Amount in ${money.currency}; negative takes away`, "amount", "", amount),
      textField("Reference", "reference", "", NOT_BLANK),
    ],
    read: ({ amount, reference }) => ({
      amount: amountIn(amount, money),
      reference: reference.value,
    }),
    review: (body) => review(desk, id, body),
    unanswered: "The money may have moved.",
  });
}
