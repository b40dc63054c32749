// Keeps a view on screen and up to date. Figures that could not be refreshed are marked as old.

import { byId, fill, say } from "../ui/dom.js";
import { utc } from "../ui/format.js";
import { note } from "../ui/grid.js";

const CONTROLS = "a, button, input, select";

/** Replaces only the panels that changed, so that typing, focus and reading go undisturbed. */
function patch(view, panels) {
  const old = [...view.children];
  if (old.length !== panels.length) return fill(view, panels);
  for (const [at, panel] of panels.entries()) {
    if (panel.isEqualNode(old[at])) continue;
    const focused = [...old[at].querySelectorAll(CONTROLS)].indexOf(document.activeElement);
    old[at].replaceWith(panel);
    panel.querySelectorAll(CONTROLS)[focused]?.focus({ preventScroll: true });
  }
}

export class Screen {
  #view = byId("view");
  #load = null;
  #latest = 0;
  #loading = false;
  #loadedAt = null;

  constructor(onSignedOut) {
    this.onSignedOut = onSignedOut;
  }

  /** `load` fetches a view's data and returns its panels. */
  open(load) {
    this.#load = load;
    this.#loadedAt = null;
    say(byId("trouble"));
    fill(byId("freshness"));
    fill(this.#view, note("Loading…")).classList.remove("stale");
    return this.refresh();
  }

  /** A refresh that nobody asked for. It waits while the reader is in the middle of something. */
  tick() {
    const extended = this.#view.querySelector("[data-extended]");
    const busy = extended || byId("prompt").open || !getSelection().isCollapsed;
    if (!busy && !this.#loading && !document.hidden) this.refresh();
  }

  async refresh() {
    const turn = ++this.#latest;
    this.#loading = true;
    try {
      const panels = await this.#load();
      if (turn === this.#latest) this.#show(panels.filter(Boolean));
    } catch (problem) {
      if (turn === this.#latest) this.#fail(problem);
    }
    if (turn === this.#latest) this.#loading = false;
  }

  #show(panels) {
    this.#loadedAt = Date.now();
    patch(this.#view, panels);
    this.#view.classList.remove("stale");
    say(byId("trouble"));
    fill(byId("freshness"), `Loaded ${utc(this.#loadedAt)}.`);
  }

  #fail(problem) {
    if (problem.status === 401) return this.onSignedOut(problem.message);
    const old =
      this.#loadedAt && ` What follows is from ${utc(this.#loadedAt)}, and may be wrong now.`;
    if (old) this.#view.classList.add("stale");
    else fill(this.#view);
    const message = problem.message + (old ?? "");
    if (byId("trouble").textContent !== message) say(byId("trouble"), message);
  }
}
