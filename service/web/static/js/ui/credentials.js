// Where the pages keep a token or a key. One arrives in the address's fragment, which a browser
// never sends, and is taken out of the address at once.

import { Api } from "./api.js";
import { browserSlot, tabSlot } from "./storage.js";

export const staffKey = tabSlot("key");
export const playerToken = tabSlot("token");

// What is typed on the replay page is kept apart, so that a wrong one signs nobody out.
export const typedCredential = tabSlot("typed");

// A guest has no operator to send them back to the table, so their token outlives the tab.
export const guestToken = browserSlot("guest");

/** Exchanges a guest's expired token for a new one, which it keeps and gives. */
export async function renewGuest(expired) {
  const { token } = await new Api().post("/v1/guests", { token: expired });
  guestToken.value = token;
  return token;
}

/** Moves `#name=…` from the address into a slot, and says whether there was one. */
export function takeFromAddress(name, slot) {
  const value = new URLSearchParams(location.hash.slice(1)).get(name);
  if (!value) return false;
  slot.value = value;
  history.replaceState(history.state, "", location.pathname + location.search);
  return true;
}
