// The player's past hands.

import { byId, el, fill } from "../ui/dom.js";
import { inWords } from "../ui/format.js";
import { column, grid, note, pill, when } from "../ui/grid.js";
import { resultColumns } from "../ui/hands.js";
import { linkTarget, shareableLink } from "../ui/links.js";
import { pager } from "../ui/pager.js";
import { explain } from "./refusals.js";

const TONES = { verified: "good", failed: "bad", pending: "plain", unverifiable: "warn" };

export async function openHistory({ connection, path }, money) {
  const columns = [
    column("Hand", (hand) =>
      el("a", { href: shareableLink(hand), target: linkTarget }, `Replay ${hand.number}`),
    ),
    column("Table", (hand) => hand.table),
    ...resultColumns(money),
    column("House’s check", ({ verification }) => pill(TONES[verification], inWords(verification))),
    column("Started", (hand) => when(hand.started_at)),
  ];
  const fetchPage = (after) =>
    connection.get(`${path}/hands`, { limit: 20, after }).catch((problem) => {
      throw new Error(explain(problem, { money }));
    });
  fill(byId("history-list"), note("Loading…"));
  byId("history").showModal();
  const list = await pager(fetchPage, (hands) =>
    grid("Your hands", columns, hands, "You have not played a hand yet."),
  ).catch((problem) => el("p", { class: "notice bad", role: "alert" }, problem.message));
  fill(byId("history-list"), list);
}
