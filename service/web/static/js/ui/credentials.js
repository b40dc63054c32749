// Where the pages keep a token or a key. One arrives in the address's fragment, which a browser
// never sends, and is taken out of the address at once.

class Slot {
  constructor(storage, name) {
    this.storage = storage;
    this.name = `fortunes-tower.${name}`;
  }

  get value() {
    return JSON.parse(globalThis[this.storage].getItem(this.name));
  }

  set value(value) {
    if (value === null) globalThis[this.storage].removeItem(this.name);
    else globalThis[this.storage].setItem(this.name, JSON.stringify(value));
  }
}

/** A value that lasts until the tab is closed. */
export const tabSlot = (name) => new Slot("sessionStorage", name);

export const staffKey = tabSlot("key");
export const playerToken = tabSlot("token");

// What is typed on the replay page is kept apart, so that a wrong one signs nobody out.
export const typedCredential = tabSlot("typed");

// A guest has no operator to issue another token, so theirs outlives the tab.
export const guestToken = new Slot("localStorage", "guest");

/** Moves `#name=…` from the address into a slot, and says whether there was one. */
export function takeFromAddress(name, slot) {
  const value = new URLSearchParams(location.hash.slice(1)).get(name);
  if (!value) return false;
  slot.value = value;
  history.replaceState(null, "", location.pathname);
  return true;
}
