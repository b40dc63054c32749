// The reader's place in a view: how far they scrolled, and how much of each list they opened.
// It is kept in the browser's history entry, so Back returns to it and a new visit starts afresh.

import { pager } from "../ui/pager.js";

const place = () => history.state?.place ?? { scroll: 0, rows: {} };

const keep = (changes) =>
  history.replaceState({ ...history.state, place: { ...place(), ...changes } }, "");

/** The browser would restore the scroll before the view has loaded, so the page does it itself. */
export function watchScroll() {
  history.scrollRestoration = "manual";
  for (const event of ["click", "submit", "pagehide"]) {
    addEventListener(event, () => keep({ scroll: scrollY }), { capture: true });
  }
}

export const restoreScroll = () => scrollTo(0, place().scroll);

export const shortenLists = () => keep({ rows: {} });

/** A paged list, as `pager` makes one, that opens as long as the reader last left it. */
export async function longList(name, fetchPage, draw) {
  const [wanted, address] = [place().rows[name] ?? 0, location.hash];
  async function reopened() {
    let { items, next } = await fetchPage(null);
    while (next && items.length < wanted) {
      const page = await fetchPage(next);
      [items, next] = [[...items, ...page.items], page.next];
    }
    return { items, next };
  }
  let list = null;
  list = await pager(
    (after) => (after ? fetchPage(after) : reopened()),
    (items) => {
      const extended = list && location.hash === address;
      if (extended) keep({ rows: { ...place().rows, [name]: items.length } });
      return draw(items);
    },
  );
  if (wanted) list.dataset.extended = "";
  return list;
}
