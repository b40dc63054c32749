// One deliberate press makes one move: a double click, a double tap or a held key counts once.
//
// A move can put another button under the finger, as Sit down comes to lie under Leave table. So
// an invisible shield covers the spot that was pressed, until a moment after the page has changed.

import { el } from "../ui/dom.js";

const SHIELD_MS = 400;

const shield = el("div", { class: "shield", onmousedown: (event) => event.preventDefault() });
let spot = null;
let timer = null;

/** Covers the spot of the last press afresh, if a pointer made it. Call it when a move is drawn. */
export function shieldLastPress() {
  if (!spot) return;
  Object.assign(shield.style, spot);
  // All that lies outside an open dialog is inert, and would let a tap through.
  ([...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body).append(shield);
  clearTimeout(timer);
  timer = setTimeout(() => shield.remove(), SHIELD_MS);
}

function ignoreRepeat(event) {
  const doubled = event.detail > 1 && event.target.closest("button");
  if (!doubled && !(event.repeat && event.key === "Enter")) return;
  event.preventDefault();
  event.stopPropagation();
}

function notePress({ target, detail, clientX, clientY }) {
  if (!target.closest("button")) return;
  const byPointer = detail > 0;
  spot = byPointer ? { left: `${clientX}px`, top: `${clientY}px` } : null;
  shieldLastPress();
}

export function guardPresses() {
  document.addEventListener("click", ignoreRepeat, { capture: true });
  document.addEventListener("keydown", ignoreRepeat, { capture: true });
  document.addEventListener("click", notePress);
}
