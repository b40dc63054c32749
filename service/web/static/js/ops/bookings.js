// Booking money that has moved already. The API books each reference once.

import { amountIn } from "../ui/amounts.js";
import { playerPath } from "../ui/api.js";
import { el } from "../ui/dom.js";
import { plural } from "../ui/format.js";
import { textField } from "./forms.js";
import { announce } from "./outcomes.js";
import { NOT_BLANK, actionButton } from "./prompt.js";
import { plainly } from "./wording.js";

const BOOKINGS = {
  deposit: [
    "booked-deposits",
    "It counts towards the limits. What the player could not have deposited is to be returned.",
  ],
  chargeback: [
    "chargebacks",
    "If the purse is short, the player leaves their table, and owes the rest.",
  ],
};

/** What the purse holds that is not plainly the player's, or null. */
export function purseNotice({ purse, to_return: part }, money) {
  if (purse < 0) return `The player owes ${money.named(-purse)}.`;
  return part ? `${money.named(part)} of the purse is to be returned, and cannot be staked.` : null;
}

export function bookingButtons(desk, id) {
  const { money } = desk;
  const amount = { "data-amount": true, autocomplete: "off", required: true };
  const done = ({ player }) => `It is booked. ${purseNotice(player, money) ?? ""}`;
  return Object.entries(BOOKINGS).map(([what, [route, effect]]) =>
    actionButton(desk, `Book a ${what}`, {
      title: `Book a ${what} for ${id}`,
      path: `${playerPath(id)}/${route}`,
      fields: () => [
        el("p", { class: "hint" }, effect),
        textField(`Amount in ${money.currency}`, "amount", "", amount),
        textField("The provider’s reference", "reference", "", NOT_BLANK),
        textField("Provider", "provider", ""),
      ],
      read: ({ amount, reference, provider }) => ({
        amount: amountIn(amount, money),
        reference: reference.value.trim(),
        provider: provider.value.trim() || null,
      }),
      review: () => ({ done }),
      unanswered: "It may have been booked.",
    }),
  );
}

/** One refusal does not stop the others. The result is how many were booked. */
async function bookEach({ api }, lines, reason) {
  const refusals = [];
  for (const { player, reference: id, type, amount } of lines) {
    const path = `${playerPath(player)}/wallet/lost-calls`;
    await api.post(path, { id, type, amount, reason }).catch((problem) => {
      if (problem.passing) throw problem;
      refusals.push(`${player}: ${plainly(problem.message)}`);
    });
  }
  if (refusals.length > 0) {
    announce("bad", `${plural(refusals.length, "call")} could not be booked. ${refusals[0]}`);
  }
  return lines.length - refusals.length;
}

/** For a wallet's comparison. `again` compares the same file once more. */
export function lostCallsButton(desk, { breaks }, money, again) {
  const lines = breaks
    .filter(({ kind, statement }) => kind === "missing_in_log" && !statement.currency)
    .map(({ statement }) => statement);
  if (lines.length === 0) return null;
  if (lines.some(({ player }) => !player)) {
    return el("p", { class: "hint" }, "To book lost calls, use a file that names their players.");
  }
  const taken = lines.reduce((sum, x) => sum + (x.type === "debit" ? x.amount : -x.amount), 0);
  const effect =
    `This books ${plural(lines.length, "call")}, by which the wallet took ` +
    `${money.named(taken)} net. Nothing is sent to the wallet.`;
  const doubt =
    breaks.some(({ kind }) => kind === "missing_in_statement") &&
    "The file also lacks calls of ours. If its ids were misread, this would book them twice.";
  return actionButton(desk, "Book the lost calls", {
    title: "Book the lost calls",
    fields: () => [el("p", {}, effect)],
    review: () => ({ doubt, done: (booked) => `${plural(booked, "call")} booked.` }),
    send: ({ reason }) => bookEach(desk, lines, reason).finally(again),
    unanswered: "Some may have been booked.",
  });
}
