// The controls that cannot be undone. Each says so before it is confirmed.

import { playerPath } from "../ui/api.js";
import { el } from "../ui/dom.js";
import { actionButton } from "./prompt.js";

const warning = (text) => () => [el("p", { class: "notice warn" }, text)];

export const endHandButton = (desk, { player, number }) =>
  actionButton(desk, "End hand", {
    title: `End hand ${number} of ${player}`,
    path: `${playerPath(player)}/hands/${number}/void`,
    fields: warning(
      "The hand is void, and pays the greater of its stake and its last row. " +
        "Auditors see it as a concern, and the player can read the reason.",
    ),
    unanswered: "The hand may have been paid.",
  });

export const excludeButton = (desk, id) =>
  actionButton(desk, "Exclude permanently", {
    title: `Exclude ${id} permanently`,
    path: `${playerPath(id)}/permanent-exclusion`,
    fields: warning("They can never bet or deposit again, but can withdraw. Nobody can undo this."),
  });

export const closeButton = (desk, id) =>
  actionButton(desk, "Close account", {
    title: `Close the account ${id}`,
    path: `${playerPath(id)}/close`,
    fields: warning(
      "It must have no balance, no open hand and nothing owed to its wallet. " +
        "It can never be reopened, and its id cannot be used again.",
    ),
  });
