// Whether the house has signed for a hand: its events lie under a signed checkpoint, and they
// say what the claim says. `proof` is {checkpoint, events: [{position, raw, proof}]}.

import { failed, passed, skipped } from "./checks.js";
import { leafHash, rootFrom } from "./merkle.js";
import { isSignedBy, readCheckpoint } from "./notes.js";

async function firstOutside(events, { size, root }) {
  for (const event of events) {
    const reached = await rootFrom(
      await leafHash(event.raw),
      event.position - 1,
      size,
      event.proof,
    );
    if (reached !== root) return event;
  }
  return null;
}

/** The claim that one player's events make of a hand, or null if they do not tell all of it. */
function loggedClaim(events, player, number) {
  const records = events
    .toSorted((one, other) => one.position - other.position)
    .map((event) => JSON.parse(event.raw))
    .filter((record) => record.history === `player:${player}` && record.data.hand === number);
  const betAt = records.findIndex((record) => record.type === "BetPlaced");
  const dataOf = (type, among) =>
    among.filter((each) => each.type === type).map(({ data }) => data);
  const committed = dataOf("SeedCommitted", records.slice(0, betAt)).at(-1);
  const [settled] = dataOf("HandSettled", records);
  if (betAt < 0 || !committed || !settled) return null;
  const dealt = dataOf("RowDealt", records).flatMap((row) => row.dealt);
  return { ...records[betAt].data, ...committed, ...settled, dealt };
}

function firstDisagreement(logged, claim) {
  if (String(logged.dealt) !== String(claim.cards?.slice(1))) return "cards";
  if ((claim.outcome ?? logged.outcome) !== logged.outcome) return "outcome";
  const terms = ["rules", "copies", "heroes", "par", "stake"];
  const fields = ["commitment", "server_seed", "client_seed", "payout", ...terms];
  return fields.find((field) => logged[field] !== claim[field])?.replace("_", " ");
}

async function check(claim, player, { checkpoint, events }, logKeys) {
  const signed = await Promise.all(logKeys.map((key) => isSignedBy(checkpoint, key)));
  if (!signed.includes(true)) return failed("The checkpoint is not signed by the log key.");
  const tree = readCheckpoint(checkpoint);
  const outside = await firstOutside(events, tree);
  if (outside) return failed(`The event at position ${outside.position} is not in the checkpoint.`);
  const logged = loggedClaim(events, player, claim.nonce);
  if (!logged) return failed("The signed events do not hold this hand from commitment to payout.");
  const field = firstDisagreement(logged, claim);
  if (field) return failed(`The signed log disagrees on the ${field}.`);
  return passed(
    `Its ${events.length} events are among the ${tree.size} that the house signed as ` +
      `${tree.origin}, and the commitment comes before the bet.`,
  );
}

export async function checkInclusion(claim, player, proof, logKeys) {
  if (logKeys.length === 0) return skipped("It needs the house’s log key.");
  try {
    return await check(claim, player, proof, logKeys);
  } catch (error) {
    if (error.name === "NotSupportedError") return skipped("This browser cannot check Ed25519.");
    return failed("The proof is damaged and cannot be read.");
  }
}
