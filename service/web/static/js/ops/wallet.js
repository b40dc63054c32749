// A seamless player's wallet: its last balance, and what it has yet to confirm.

import { playerPath } from "../ui/api.js";
import { el } from "../ui/dom.js";
import { utc } from "../ui/format.js";
import { announce } from "./outcomes.js";
import { actionButton } from "./prompt.js";

function retryButton(desk, path, { id, type }) {
  const onclick = async () => {
    await desk.api.post(`${path}/retry`, { id }).then(
      ({ player }) =>
        player.wallet.pending?.id === id
          ? announce("warn", "The wallet says that it closed this round by other means.")
          : announce("good", `The wallet confirmed the ${type}.`),
      (problem) => announce("bad", problem.message),
    );
    desk.refresh();
  };
  return desk.role === "ops" && el("button", { class: "small", onclick }, "Send again");
}

export function pendingNotice(desk, { id, wallet }) {
  const pending = wallet?.pending;
  if (!pending) return null;
  const path = `${playerPath(id)}/wallet`;
  const what = `the ${pending.type} of ${desk.money.named(pending.amount)} for hand ${pending.hand}`;
  const settle = actionButton(desk, "Settled by other means", {
    title: `Record that ${what} was settled by other means`,
    path: `${path}/settle`,
    read: () => ({ id: pending.id }),
  });
  return el(
    "div",
    { class: "notice heading warn" },
    el("p", {}, `Since ${utc(pending.since)} the wallet has not confirmed ${what}.`),
    pending.type !== "debit" &&
      el("div", { class: "actions" }, retryButton(desk, path, pending), settle),
  );
}
