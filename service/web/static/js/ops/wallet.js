// What a seamless wallet has yet to confirm, and what ops can do about it.

import { playerPath } from "../ui/api.js";
import { el } from "../ui/dom.js";
import { utc } from "../ui/format.js";
import { announce } from "./outcomes.js";
import { roundLink } from "./panels.js";
import { actionButton } from "./prompt.js";

// Both are by the call's id, and outlive a redraw. A failure is shown only beside what is owed.
const sending = new Set();
const failures = new Map();

const described = ({ type, amount, hand }, money) =>
  `the ${type} of ${money.named(amount)} for ${type === "credit" ? `hand ${hand}` : "a bet"}`;

function retryButton(desk, path, { id, type }) {
  const onclick = async ({ target }) => {
    target.disabled = true;
    sending.add(id);
    failures.delete(id);
    await desk.api.post(`${path}/retry`, { id }).then(
      ({ player }) =>
        player.wallet.pending?.id === id
          ? failures.set(id, "The wallet says that it closed this round by other means.")
          : announce("good", `The wallet confirmed the ${type}.`),
      (problem) => failures.set(id, problem.message),
    );
    sending.delete(id);
    target.disabled = false;
    desk.refresh();
  };
  const button = el("button", { class: "small", disabled: sending.has(id), onclick }, "Send again");
  return desk.role === "ops" && button;
}

export function deliveryActions(desk, playerId, owed, money) {
  const path = `${playerPath(playerId)}/wallet`;
  const settle = actionButton(desk, "Settled by other means", {
    title: `Record that ${described(owed, money)} was settled by other means`,
    path: `${path}/settle`,
    read: () => ({ id: owed.id }),
  });
  return [
    el("div", { class: "actions" }, retryButton(desk, path, owed), settle),
    failures.has(owed.id) && el("p", { class: "long", role: "status" }, failures.get(owed.id)),
  ];
}

export function pendingNotice(desk, { id, wallet }) {
  const pending = wallet?.pending;
  if (!pending) return null;
  const what = roundLink(pending.debit, described(pending, desk.money));
  return el(
    "div",
    { class: "notice heading warn" },
    el("p", {}, `Since ${utc(pending.since)} the wallet has not confirmed `, what, "."),
    pending.type !== "debit" && deliveryActions(desk, id, pending, desk.money),
  );
}
