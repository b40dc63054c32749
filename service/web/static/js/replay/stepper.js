// The tower of a checked claim, a row at a time. Below the recorded cards come the rows that the
// seeds had in store.

import { byId, fill } from "../ui/dom.js";
import { Money } from "../ui/format.js";
import { storyOf } from "../ui/story.js";
import { drawTower } from "../ui/tower.js";
import { buildTower, cardsAbove, intoRows } from "../verifier/rules.js";
import { drawWorking } from "./working.js";

// The log counts in the currency's smallest unit, and so does this page.
const UNITS = new Money({ currency: "", decimals: 0 });

export class Stepper {
  #slider = byId("step");

  /** `onChange` is given the recorded cards after the reader has changed one. */
  constructor(onChange) {
    this.onChange = onChange;
    this.#slider.addEventListener("input", () => this.#draw());
    byId("step-back").addEventListener("click", () => this.#step(-1));
    byId("step-on").addEventListener("click", () => this.#step(1));
  }

  show(claim, { picks, deck }, { keepRow }) {
    const recorded = claim.cards ?? [];
    const cards = [...recorded, ...deck.slice(recorded.length)];
    Object.assign(this, { claim, picks, deck, cards, rows: buildTower(claim, cards) });
    this.#slider.max = this.rows.at(-1).row;
    if (!keepRow) this.#slider.value = this.#slider.max;
    this.#draw();
  }

  #step(rows) {
    this.#slider.stepUp(rows);
    this.#draw(rows > 0);
  }

  #change(index) {
    const rowOfCard = intoRows(this.cards.slice(0, index)).length + 1;
    const recorded = this.claim.cards?.length ?? cardsAbove(this.rows.at(-1).row + 1);
    const cards = this.cards.slice(0, Math.max(recorded, cardsAbove(rowOfCard + 1)));
    this.onChange(cards.with(index, (cards[index] + 1) % 8));
  }

  #draw(animate = false) {
    const { claim, cards, deck } = this;
    const shown = this.#slider.valueAsNumber;
    const rows = this.rows.slice(0, shown - 1);
    const played = claim.cards ? intoRows(claim.cards).length : shown;
    const changed = [...cards.keys()].filter((index) => cards[index] !== deck[index]);
    const onPick = (index) => this.#change(index);
    const view = { rules: claim.rules, gate: cards[0], rows, money: UNITS };
    const focused = document.activeElement.dataset.index;
    fill(byId("tower"), drawTower({ ...view, played, animate, changed, onPick }));
    byId("tower").querySelector(`[data-index="${focused}"]`)?.focus();
    const declined = shown > played && `Declined, so never dealt. `;
    fill(byId("story"), declined, storyOf(rows, claim.rules));
    fill(byId("working-title"), `How the bytes became row ${shown}`);
    fill(byId("working"), drawWorking(this.picks, claim.rules, shown));
  }
}
