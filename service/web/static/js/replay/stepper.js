// The tower of a checked claim, a row at a time. It opens at the row where play ended, and the
// reader can step on to the rows that the seeds had in store.

import { paragraph, t } from "../language.js";
import { byId, fill } from "../ui/dom.js";
import { Money } from "../ui/format.js";
import { storyOf } from "../ui/story.js";
import { drawTower } from "../ui/tower.js";
import { buildTower, cardsAbove, gateIndex, intoRows } from "../verifier/rules.js";
import { drawWorking } from "./working.js";

export class Stepper {
  #slider = byId("step");

  /** `onChange` is given the recorded cards after the reader has changed one. */
  constructor(onChange) {
    this.onChange = onChange;
    this.#slider.addEventListener("input", () => this.#draw());
    byId("step-back").addEventListener("click", () => this.#step(-1));
    byId("step-on").addEventListener("click", () => this.#step(1));
  }

  show({ claim, hand, unit, picks, deck }, { keepRow }) {
    const recorded = claim.cards ?? [];
    const cards = [...recorded, ...deck.slice(recorded.length)];
    const rows = buildTower(claim, cards);
    const played = claim.cards ? intoRows(claim.cards).length : (hand ?? { rows }).rows.length + 1;
    Object.assign(this, { claim, picks, deck, cards, rows, played, money: new Money(unit) });
    this.#slider.max = rows.at(-1).row;
    if (!keepRow) this.#slider.value = played;
    this.#draw();
  }

  #step(rows) {
    this.#slider.stepUp(rows);
    this.#draw(rows > 0);
  }

  #change(index) {
    const rowOfCard = intoRows(this.cards.slice(0, index)).length + 1;
    const cards = this.cards.slice(0, cardsAbove(Math.max(this.played, rowOfCard) + 1));
    let card = (cards[index] + 1) % 8;
    // The Gate's own rank in the Gate's place would be read as the honest card, and change nothing.
    if (card === this.deck[0] && index === gateIndex(buildTower(this.claim, this.deck))) card++;
    this.onChange(cards.with(index, card % 8));
  }

  #draw(animate = false) {
    const { claim, cards, deck, played, money } = this;
    const shown = this.#slider.valueAsNumber;
    const rows = this.rows.slice(0, shown - 1);
    const changed = [...cards.keys()].filter((index) => cards[index] !== deck[index]);
    const onPick = (index) => this.#change(index);
    const view = { rules: claim.rules, gate: cards[0], rows, money };
    const focused = document.activeElement.dataset.index;
    fill(byId("tower"), drawTower({ ...view, played, animate, changed, onPick }));
    byId("tower").querySelector(`[data-index="${focused}"]`)?.focus();
    const declined = shown > played && t("story.declined");
    fill(byId("story"), paragraph(declined, storyOf(rows, claim.rules)));
    fill(byId("working-title"), t("working.title", { row: shown }));
    fill(byId("working"), drawWorking(this.picks, claim.rules, shown));
  }
}
