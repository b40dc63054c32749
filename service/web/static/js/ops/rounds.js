// Seamless rounds: what the wallets are owed, the latest rounds, and one round by any of its ids.

import { el } from "../ui/dom.js";
import { inWords, Money, plural, utc } from "../ui/format.js";
import { column, facts, figure, grid, note } from "../ui/grid.js";
import { listPanel } from "./lists.js";
import { handLink, panel, playerLink, roundLink } from "./panels.js";
import { longList } from "./place.js";
import { deliveryActions } from "./wallet.js";

const UNITS = { day: 86_400, hour: 3600, minute: 60 };

/** Coarse, so that a list is not redrawn at every refresh. */
function age(seconds) {
  const [unit, length] = Object.entries(UNITS).find(([, each]) => seconds >= each) ?? [];
  return unit ? plural(Math.floor(seconds / length), unit) : "Under a minute";
}

const amountOf = (row, amount) => new Money(row).named(amount);

const stakeOf = (round) => `${amountOf(round, round.stake)}${round.free ? ", free" : ""}`;

const closingOf = (round) =>
  round.closing && `${inWords(round.closing)} of ${amountOf(round, round.closing_amount)}`;

/** A bet that failed has no hand. Its number goes to the player's next one. */
function handOf({ player, hand, status, code }) {
  if (code) return `None: ${inWords(code).toLowerCase()}`;
  return status === "requested" ? "None yet" : handLink(player, hand);
}

async function owed(desk) {
  const columns = [
    column("Owed for", (each) => age(each.seconds)),
    column("Player", (each) => playerLink(each.player)),
    column("What", (each) => roundLink(each.debit, inWords(each.type))),
    figure("Amount", (each) => amountOf(each, each.amount)),
    column("Action", (each) => deliveryActions(desk, each.player, each, new Money(each))),
  ];
  const list = await longList(
    "owed",
    (after) => desk.api.get("/v1/reports/owed", { after }),
    (items) => grid("Owed", columns, items, "No wallet is owed anything."),
  );
  return panel({ title: "Owed to wallets, oldest first" }, list);
}

export async function rounds(desk) {
  const { from, to } = desk.range;
  const openFor = ({ closed_at, requested_at }) =>
    !closed_at && age((Date.now() - Date.parse(requested_at)) / 1000);
  const latest = listPanel(desk, {
    title: "Rounds",
    path: "/v1/reports/rounds",
    fields: desk.range,
    file: `rounds-${from}-${to}`,
    columns: [
      column("Requested", (round) => roundLink(round.id, utc(round.requested_at))),
      column("Player", (round) => playerLink(round.player)),
      column("Hand", handOf),
      figure("Stake", stakeOf),
      column("Closing", closingOf),
      column("Status", (round) => inWords(round.status)),
      column("Open for", openFor),
    ],
    whenEmpty: "No wallet was asked for a stake in this period.",
  });
  // The rounds are refused while no worker runs, which is when what is owed matters most.
  const unlisted = (problem) => {
    if (problem.status !== 503) throw problem;
    return el("p", { class: "notice warn" }, problem.message);
  };
  return (await Promise.all([owed(desk), latest.catch(unlisted)])).flat();
}

function roundPanel(round) {
  const id = (text) => text && el("code", { class: "long" }, text);
  const replay = round.replay_url && el("a", { href: round.replay_url }, "Opens with no key");
  return panel(
    { title: "Round" },
    facts({
      Player: playerLink(round.player),
      Status: inWords(round.status),
      Table: round.table,
      Hand: handOf(round),
      Requested: utc(round.requested_at),
      Stake: stakeOf(round),
      "Debit’s id": id(round.id),
      Closing: closingOf(round) ?? "None",
      ...(round.closing && { [`${inWords(round.closing)}’s id`]: id(round.closing_id) }),
      ...(round.closed_at && { Closed: utc(round.closed_at) }),
      ...(replay && { "Link for the player": replay }),
    }),
  );
}

/** The round that has this id, as its debit's, its credit's or its rollback's. */
export async function roundById({ api }, { id }) {
  try {
    return [roundPanel(await api.get(`/v1/rounds/${encodeURIComponent(id)}`))];
  } catch (problem) {
    if (problem.status !== 404) throw problem;
    return [note(problem.message)];
  }
}
