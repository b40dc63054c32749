// Every open hand, oldest first, so that a stuck one is at the top.

import { column, figure, when } from "../ui/grid.js";
import { endHandButton } from "./endings.js";
import { listPanel } from "./lists.js";
import { playerLink } from "./panels.js";

export function openHands(desk) {
  const { money } = desk;
  return listPanel(desk, {
    title: "Open hands, oldest first",
    path: "/v1/reports/open-hands",
    file: "open-hands",
    columns: [
      column("Started", (hand) => when(hand.started_at)),
      column("Last move", (hand) => when(hand.moved_at)),
      column("Player", (hand) => playerLink(hand.player)),
      column("Table", (hand) => hand.table),
      figure("Hand", (hand) => hand.number),
      figure("Row", (hand) => hand.row),
      figure("Stake", (hand) => money.plain(hand.stake)),
      figure("Row pays", (hand) => money.plain(hand.payout)),
      ...(desk.role === "ops" ? [column("Action", (hand) => endHandButton(desk, hand))] : []),
    ],
    whenEmpty: "No hand is open.",
  });
}
