// A paged list of the API, with a button that fetches more.

import { t } from "../language.js";
import { el, fill } from "./dom.js";

// A filtered page can come back empty although more follows. Look a little further before saying so.
const MOST_EMPTY_PAGES = 20;

async function nextItems(fetchPage, after) {
  let page = await fetchPage(after);
  for (let tries = 1; !page.items.length && page.next && tries < MOST_EMPTY_PAGES; tries++) {
    page = await fetchPage(page.next);
  }
  return page;
}

/** `fetchPage` takes a cursor or null; `draw` takes all the items so far. */
export async function pager(fetchPage, draw) {
  const list = el("div", { class: "stack", tabindex: -1 });
  const show = (items, next, problem = null) => {
    const onclick = async ({ target }) => {
      target.disabled = true;
      list.dataset.extended = "";
      await nextItems(fetchPage, next).then(
        (page) => show([...items, ...page.items], page.next),
        (failure) => show(items, next, failure),
      );
      list.focus({ preventScroll: true });
    };
    return fill(
      list,
      items.length || !next ? draw(items) : el("p", {}, t("page.search_on")),
      problem && el("p", { class: "notice bad", role: "alert" }, problem.message),
      next && el("button", { type: "button", onclick }, t("page.show_more")),
    );
  };
  const first = await nextItems(fetchPage, null);
  return show(first.items, first.next);
}
