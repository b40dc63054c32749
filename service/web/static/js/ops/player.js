// One player: balances, limits, statement, and what staff can do to the account.

import { playerPath } from "../ui/api.js";
import { el } from "../ui/dom.js";
import { count, inWords, Money, utc } from "../ui/format.js";
import { column, facts, figure, grid, note, when } from "../ui/grid.js";
import { limitColumns } from "../ui/limits.js";
import { link } from "./address.js";
import { adjustButton } from "./adjustment.js";
import { openBreaks } from "./alerts.js";
import { bookingButtons, purseNotice } from "./bookings.js";
import { csvButton } from "./downloads.js";
import { closeButton, endHandButton, excludeButton } from "./endings.js";
import { noSuchPlayer } from "./forms.js";
import { handsGrid } from "./hands.js";
import { inMarket } from "./markets.js";
import { WALLET_ID, handLink, panel, roundLink } from "./panels.js";
import { longList } from "./place.js";
import { actionButton } from "./prompt.js";
import { roundById } from "./rounds.js";
import { pendingNotice } from "./wallet.js";

// The events of a bet that may have no hand. Its number then belongs to a later one.
const OF_ROUNDS = ["BetFailed", "WalletConfirmed", "SettledByOtherMeans"];

function actions(desk, { id, purse, suspended, wallet, hand, closed, excluded_permanently }) {
  const adjust = (!closed || purse !== 0) && adjustButton(desk, id);
  const onPurse = wallet ? [] : [adjust, ...bookingButtons(desk, id)];
  if (closed) return onPurse;
  const verb = suspended ? "Reinstate" : "Suspend";
  const standing = { title: `${verb} ${id}`, path: `${playerPath(id)}/${verb.toLowerCase()}` };
  return [
    actionButton(desk, verb, standing),
    ...onPurse,
    hand && endHandButton(desk, hand),
    !excluded_permanently && excludeButton(desk, id),
    closeButton(desk, id),
  ];
}

/** Hidden unless the player has one, since the balances below may then be wrong. */
async function breaks(desk, id) {
  const list = await openBreaks(desk, id);
  const found = panel({ title: "Open breaks" }, list);
  found.hidden = !list.querySelector("table");
  return found;
}

function holdings({ wallet, purse, stack, table }, money) {
  if (wallet) {
    return { "Wallet, when last asked": wallet.balance === null ? "—" : money.named(wallet.balance) };
  }
  const seat = table ? `${money.named(stack)} at ${table}` : "not seated";
  return { Purse: money.named(purse), Stack: seat };
}

/** Why the player may not bet, or null. */
function restrictionOn({ closed, suspended, excluded_permanently, excluded_until: until }) {
  if (closed) return "This account is closed.";
  const excluded = excluded_permanently
    ? "Excluded permanently."
    : until && `Self-excluded until ${utc(until)}.`;
  return [suspended && "This account is suspended.", excluded].filter(Boolean).join(" ") || null;
}

function account(desk, player) {
  const { money } = desk;
  return panel(
    { title: `Player ${player.id}`, tools: actions(desk, player) },
    restrictionOn(player) && el("p", { class: "notice warn" }, restrictionOn(player)),
    purseNotice(player, money) && el("p", { class: "notice warn" }, purseNotice(player, money)),
    pendingNotice(desk, player),
    facts({
      ...holdings(player, money),
      "Staked on an open hand": money.named(player.hand?.stake ?? 0),
      "Hands ever played": count(player.hands_played),
      "In this period": [
        link("hands", { player: player.id }, "Hands"),
        " · ",
        link("transfers", { player: player.id }, "Transfers"),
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
  const about = ({ type, hand, reference, table }) =>
    OF_ROUNDS.includes(type) ? roundLink(reference) : (handLink(id, hand) ?? reference ?? table);
  const columns = [
    column("When", (line) => when(line.at)),
    column("What", (line) => inWords(line.type)),
    column("About", about),
    figure("Change", (line) => money.signed(line.amount)),
    figure("Purse", (line) => money.plain(line.purse)),
    figure("Stack", (line) => money.plain(line.stack)),
  ];
  const list = await longList(
    "statement",
    (after) => api.get(path, { ...range, order: "newest", after }),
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
  const list = handsGrid(found, found.length > 0 ? new Money(found[0]) : money);
  return panel({ title: "Hands with this seed or commitment" }, list);
}

export async function player(desk, { id = "" }) {
  const found = await desk.api.get(playerPath(id)).catch((problem) => {
    if (![404, 422].includes(problem.status)) throw problem;
  });
  if (found) {
    const own = inMarket(desk, found);
    return Promise.all([breaks(own, id), account(own, found), statement(own, id)]);
  }
  if (/^[0-9a-f]{64}$/i.test(id)) return [await handsBySeed(desk, id)];
  if (WALLET_ID.test(id)) return roundById(desk, { id: WALLET_ID.exec(id)[0] });
  return [note([noSuchPlayer(id), " ", link("players", { search: id }, "Search for part of an id")])];
}
