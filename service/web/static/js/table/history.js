// The player's past hands.

import { byId, el, fill } from "../ui/dom.js";
import { t } from "../language.js";
import { timestamp } from "../ui/format.js";
import { column, grid, note, pill, when } from "../ui/grid.js";
import { resultColumns } from "../ui/hands.js";
import { pager } from "../ui/pager.js";
import { explain } from "./refusals.js";
import { drawReplayLink } from "./replay-link.js";

const TONES = { verified: "good", failed: "bad", pending: "plain", unverifiable: "warn" };

export async function openHistory(session, money) {
  const { connection, path } = session;
  const columns = [
    column(t("column.hand"), (hand) => drawReplayLink(session, hand, t("history.replay", hand))),
    column(t("column.table"), (hand) => hand.table),
    ...resultColumns(money),
    column(t("column.verification"), ({ verification }) =>
      pill(TONES[verification], t(`history.check.${verification}`)),
    ),
    column(t("column.started"), (hand) => when(hand.started_at, timestamp)),
  ];
  const fetchPage = (after) =>
    connection.get(`${path}/hands`, { limit: 20, after }).catch((problem) => {
      throw new Error(explain(problem, { money }));
    });
  fill(byId("history-list"), note(t("page.loading")));
  byId("history").showModal();
  const list = await pager(fetchPage, (hands) =>
    grid(t("history.title"), columns, hands, t("history.empty")),
  ).catch((problem) => el("p", { class: "notice bad", role: "alert" }, problem.message));
  fill(byId("history-list"), list);
}
