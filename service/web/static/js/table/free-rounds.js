// The free rounds that an operator has granted: how many are left, and what they have won.

import { paragraph, t } from "../language.js";
import { byId, say } from "../ui/dom.js";

/** The grant to play at this table: the one that runs out first. */
export const grantAt = (player, table) =>
  player?.free_rounds
    .filter((grant) => grant.table === table.id && grant.left > 0)
    .sort((a, b) => a.expires_at.localeCompare(b.expires_at))[0];

// A grant is no longer listed once its last round is bet, so what the others won is kept here.
const wonBeforeLast = new Map();

function standing({ player, table, tables, hand }, money) {
  const grant = grantAt(player, table);
  const elsewhere = tables.find((each) => grantAt(player, each));
  if (grant?.left === 1) wonBeforeLast.set(grant.reference, grant.won);
  const isSpent = wonBeforeLast.has(hand?.free) && grant?.reference !== hand.free;
  return paragraph(
    isSpent && t("free.over", { amount: money.named(wonBeforeLast.get(hand.free) + hand.payout) }),
    grant && t("free.left", { count: grant.left, stake: money.named(grant.stake) }),
    grant && grant.left < grant.count && t("free.won", { amount: money.named(grant.won) }),
    !grant && elsewhere && t("free.elsewhere", { table: elsewhere.name }),
  );
}

export function showFreeRounds(session, money) {
  const { player, table } = session;
  byId("play-free").hidden = !grantAt(player, table);
  say(byId("free-note"), (!player.hand && standing(session, money)) || null);
}
