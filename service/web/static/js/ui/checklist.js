// Checks as a list. Each says its result in words as well as in colour.

import { el } from "./dom.js";

const WORDS = { passed: "Passed", failed: "Failed", skipped: "Not checked" };

export const NEEDS_HTTPS = "Browsers lend their cryptography only to pages served over HTTPS.";

export const drawChecks = (checks) =>
  Object.entries(checks).map(([name, { status, detail }]) =>
    el(
      "li",
      { class: `check ${status}`, "data-check": name },
      el("b", {}, name),
      el("span", { class: "check-status" }, WORDS[status]),
      el("p", {}, detail),
    ),
  );
