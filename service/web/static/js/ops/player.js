// One player: balances, limits, statement, and what staff can do to the account.

import { playerPath } from "../ui/api.js";
import { el } from "../ui/dom.js";
import { count, inWords } from "../ui/format.js";
import { column, facts, figure, grid, note } from "../ui/grid.js";
import { when } from "../ui/hands.js";
import { limitColumns, restrictionOn } from "../ui/limits.js";
import { pager } from "../ui/pager.js";
import { link } from "./address.js";
import { handsGrid } from "./hands.js";
import { csvButton, handLink, panel, textField } from "./panels.js";
import { actionButton } from "./prompt.js";

function actions(desk, { id, suspended }) {
  const { money } = desk;
  const verb = suspended ? "Reinstate" : "Suspend";
  const amount = { type: "number", step: 1 / money.scale, required: true };
  return [
    actionButton(desk, verb, {
      title: `${verb} ${id}`,
      path: `${playerPath(id)}/${verb.toLowerCase()}`,
    }),
    actionButton(desk, "Adjust", {
      title: `Adjust the purse of ${id}`,
      path: `${playerPath(id)}/adjustments`,
      fields: () => [
        textField(`Amount in ${money.currency}; negative takes away`, "amount", "", amount),
        textField("Reference", "reference", "", { required: true }),
      ],
      read: (fields) => ({ amount: money.read(fields.amount), reference: fields.reference.value }),
    }),
  ];
}

function account(desk, player) {
  const { money } = desk;
  return panel(
    { title: `Player ${player.id}`, tools: actions(desk, player) },
    restrictionOn(player) && el("p", { class: "notice warn" }, restrictionOn(player)),
    facts({
      Purse: money.named(player.purse),
      Stack: player.table ? `${money.named(player.stack)} at ${player.table}` : "not seated",
      "Staked on an open hand": money.named(player.hand?.stake ?? 0),
      "Hands ever played": count(player.hands_played),
      "In this period": [
        link("hands", { player: player.id }, "Hands"),
        " · ",
        link("trail", { player: player.id }, "Audit trail"),
      ],
    }),
    grid("Limits", limitColumns(money), player.limits, "This player has set no limits."),
  );
}

async function statement(desk, id) {
  const { api, money, range } = desk;
  const path = `${playerPath(id)}/statement`;
  const columns = [
    column("When", (line) => when(line.at)),
    column("What", (line) => inWords(line.type)),
    column("Concerns", (line) => handLink(id, line.hand) ?? line.reference ?? line.table),
    figure("Change", (line) => money.signed(line.amount)),
    figure("Purse", (line) => money.plain(line.purse)),
    figure("Stack", (line) => money.plain(line.stack)),
  ];
  const list = await pager(
    (after) => api.get(path, { ...range, after }),
    (lines) => grid("Statement", columns, lines, "Nothing moved in this period."),
  );
  return panel(
    { title: "Statement", tools: csvButton(desk, `statement-${id}`, path, range) },
    list,
  );
}

async function handsBySeed({ api, money }, digest) {
  const search = (field) => api.all("/v1/audit/hands", { [field]: digest });
  const found = await search("commitment").catch((problem) => {
    if (problem.body.code !== "seed_as_commitment") throw problem;
    return search("server_seed");
  });
  return panel({ title: "Hands with this seed or commitment" }, handsGrid(found, money));
}

export async function player(desk, { id = "" }) {
  const found = await desk.api.get(playerPath(id)).catch((problem) => {
    if (![404, 422].includes(problem.status)) throw problem;
  });
  if (found) return [account(desk, found), await statement(desk, id)];
  if (/^[0-9a-f]{64}$/i.test(id)) return [await handsBySeed(desk, id)];
  return [note(`No player has the id “${id}”. An id must be given whole, in its own capitals.`)];
}
