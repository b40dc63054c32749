// Concerns: conduct that is lawful event by event, and suspect in sum.

import { el } from "../ui/dom.js";
import { inWords } from "../ui/format.js";
import { column, figure, grid } from "../ui/grid.js";
import { when } from "../ui/hands.js";
import { link } from "./address.js";
import { handLink, panel, playerLink, sentence } from "./panels.js";

const counted = (number) => number.toLocaleString("en");

function evidence({ player, hand, table }) {
  if (player && hand) return handLink(player, hand);
  return player || table ? link("hands", { player, table }, "Its hands") : null;
}

const CONCERN_COLUMNS = [
  column("Kind", ({ kind }) => inWords(kind)),
  column("Detail", ({ detail }) => sentence(detail)),
  column("Player", ({ player }) => playerLink(player)),
  column("Leads to", evidence),
  figure("Count", ({ count }) => counted(count)),
  figure("Probability", ({ probability }) => probability && `≤ ${probability.toExponential(1)}`),
  column("Latest", ({ at }) => at && when(at)),
];

export async function concerns({ api }) {
  const report = await api.get("/v1/audit/concerns");
  const unlisted = report.concern_count - report.concerns.length;
  const remarks = [
    "A probability is the most often that fair play gives evidence this strong.",
    unlisted > 0 && `Weaker concerns that are not listed: ${counted(unlisted)}.`,
    report.lag > 0 && `Events that the verifier has yet to read: ${counted(report.lag)}.`,
    ...report.unvouched.map(({ detail, count }) => `${detail} There are ${counted(count)}.`),
  ];
  return [
    panel(
      { title: "Concerns" },
      grid("Concerns", CONCERN_COLUMNS, report.concerns, "No concern in what was read so far."),
      el("p", { class: "hint" }, remarks.filter(Boolean).join(" ")),
    ),
  ];
}
