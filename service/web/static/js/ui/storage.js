// Values that outlive a reload.
//
// A browser may refuse storage to a page, above all in another site's frame. Values then live in
// the tab's history entry, which survives a reload but which no other page can read.

class HistoryStorage {
  #items = { ...history.state?.stored };

  getItem(name) {
    return this.#items[name] ?? null;
  }

  setItem(name, text) {
    this.#items[name] = text;
    history.replaceState({ ...history.state, stored: this.#items }, "");
  }

  removeItem(name) {
    this.setItem(name, null);
  }
}

const fallback = new HistoryStorage();

function usable(kind) {
  try {
    globalThis[kind].setItem("fortunes-tower.probe", "");
    globalThis[kind].removeItem("fortunes-tower.probe");
    return globalThis[kind];
  } catch {
    return fallback;
  }
}

const tabStorage = usable("sessionStorage");
const browserStorage = usable("localStorage");

export const storageBlocked = tabStorage === fallback;

class Slot {
  constructor(storage, name) {
    this.storage = storage;
    this.name = `fortunes-tower.${name}`;
  }

  get value() {
    return JSON.parse(this.storage.getItem(this.name));
  }

  set value(value) {
    if (value === null) this.storage.removeItem(this.name);
    else this.storage.setItem(this.name, JSON.stringify(value));
  }
}

/** A value that lasts until the tab is closed. */
export const tabSlot = (name) => new Slot(tabStorage, name);

/** A value that all tabs share, and that outlives them. */
export const browserSlot = (name) => new Slot(browserStorage, name);
