// Keeps a view on screen and up to date. Whenever it is not, the page says so and shows no green.

import { byId, fill, sayIfNew } from "../ui/dom.js";
import { utc } from "../ui/format.js";
import { note } from "../ui/grid.js";
import { plainly } from "./wording.js";

const CONTROLS = "a, button, input, select";
const OLD_MS = 12_000; // two refreshes were missed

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
  #problem = null;

  /** `ping` asks the server for something small, to learn that it still answers. */
  constructor({ ping, onSignedOut }) {
    Object.assign(this, { ping, onSignedOut });
  }

  /** Why the view is not being redrawn, or null if it is. */
  get frozenBy() {
    if (byId("hold").ariaPressed === "true") return "refresh is held";
    if (this.#view.querySelector("[data-extended]")) return "you opened more of a list";
    if (byId("prompt").open) return "a dialog is open";
    return getSelection().isCollapsed ? null : "text is selected";
  }

  /** `load` fetches a view's data and returns its panels. */
  open(load) {
    this.#load = load;
    this.#loadedAt = this.#problem = null;
    fill(this.#view, note("Loading…"));
    this.describe();
    return this.refresh();
  }

  /** A refresh that nobody asked for. While the view is frozen it only asks after the server. */
  tick() {
    this.describe();
    if (this.#loading || document.hidden) return;
    if (this.frozenBy && this.#loadedAt) this.#attempt(this.ping, () => {});
    else this.#attempt(this.#load, (panels) => this.#showUnlessFrozen(panels));
  }

  refresh() {
    return this.#attempt(this.#load, (panels) => this.#show(panels));
  }

  /** Says how far what is on screen can be trusted. */
  describe() {
    const [loadedAt, frozenBy] = [this.#loadedAt, this.frozenBy];
    const stale = Boolean(loadedAt && this.#problem);
    const live = Boolean(loadedAt) && !stale && !frozenBy && Date.now() - loadedAt < OLD_MS;
    const why = frozenBy ?? "waiting for the server";
    const state = live ? "Live." : `Not live: ${why}.`;
    sayIfNew(byId("freshness"), loadedAt ? `${state} Loaded ${utc(loadedAt)}.` : "Not loaded.");
    byId("pulse").classList.toggle("warn", Boolean(loadedAt) && !live);
    byId("resume").hidden = !frozenBy || byId("prompt").open;
    this.#view.classList.toggle("frozen", !live);
    this.#view.classList.toggle("stale", stale);
    const age = stale ? ` What follows is from ${utc(loadedAt)}, and may be wrong now.` : "";
    sayIfNew(byId("trouble"), this.#problem && plainly(this.#problem.message) + age);
  }

  async #attempt(request, use) {
    const turn = ++this.#latest;
    this.#loading = true;
    try {
      const answer = await request();
      if (turn !== this.#latest) return;
      this.#problem = null;
      use(answer);
    } catch (problem) {
      if (turn !== this.#latest) return;
      this.#problem = problem;
      if (!this.#loadedAt) fill(this.#view);
      if (problem.status === 401) this.onSignedOut(problem.message);
    }
    this.#loading = false;
    this.describe();
  }

  /** The reader may have begun something while the answer was on its way. */
  #showUnlessFrozen(panels) {
    if (!this.frozenBy || !this.#loadedAt) this.#show(panels);
  }

  #show(panels) {
    this.#loadedAt = Date.now();
    patch(this.#view, panels.filter(Boolean));
  }
}
