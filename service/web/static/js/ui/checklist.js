// Checks as a list. Each says its result in words as well as in colour.

import { t } from "../language.js";
import { el } from "./dom.js";

export const drawChecks = (checks) =>
  Object.entries(checks).map(([name, { status, detail }]) =>
    el(
      "li",
      { class: `check ${status}`, "data-check": name },
      el("b", {}, t(`check.name.${name}`)),
      el("span", { class: "check-status" }, t(`check.status.${status}`)),
      el("p", {}, detail),
    ),
  );
