// Concerns: conduct that is lawful event by event, and suspect in sum.

import { el } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { column, figure, grid, when } from "../ui/grid.js";
import { ABOUT } from "./alerts.js";
import { panel } from "./panels.js";

const COLUMNS = [
  ...ABOUT,
  figure("Count", (concern) => count(concern.count)),
  figure("Probability", ({ probability }) => probability && `≤ ${probability.toExponential(1)}`),
  column("Latest", ({ at }) => when(at)),
];

export async function concerns({ api }) {
  const report = await api.get("/v1/audit/concerns");
  const unlisted = report.concern_count - report.concerns.length;
  const remarks = [
    "A probability is the most often that fair play gives evidence this strong.",
    unlisted > 0 && `Weaker concerns that are not listed: ${count(unlisted)}.`,
    report.lag > 0 && `Events that the verifier has yet to read: ${count(report.lag)}.`,
    ...report.unvouched.map((each) => `${each.detail} There are ${count(each.count)}.`),
  ];
  return [
    panel(
      { title: "Concerns" },
      grid("Concerns", COLUMNS, report.concerns, "No concern in what was read so far."),
      el("p", { class: "hint" }, remarks.filter(Boolean).join(" ")),
    ),
  ];
}
