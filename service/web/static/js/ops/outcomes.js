// What became of each thing that the reader did. A message stays until it is dismissed, except
// that good news goes when the reader moves to another view, or when newer good news needs its
// room: the messages stay at the top of the screen, and would otherwise come to cover it.

import { byId, el } from "../ui/dom.js";

const MOST_GOOD_NEWS = 2;

/** Shows a message, and returns it so that a later one can take its place. */
export function announce(tone, text, replaced = null) {
  const dismiss = el("button", { class: "small", onclick: () => message.remove() }, "Dismiss");
  const message = el("div", { class: `notice heading ${tone}` }, el("p", {}, text), dismiss);
  replaced?.remove();
  byId("outcomes").append(message);
  const goodNews = [...byId("outcomes").querySelectorAll(".good")];
  for (const old of goodNews.slice(0, -MOST_GOOD_NEWS)) old.remove();
  return message;
}

export function dismissAll(selector = "*") {
  for (const message of [...byId("outcomes").children]) {
    if (message.matches(selector)) message.remove();
  }
}
