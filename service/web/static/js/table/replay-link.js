// Links from the table to a hand's replay.

import { query } from "../ui/api.js";
import { el } from "../ui/dom.js";
import { shareableLink } from "../ui/links.js";
import { storageBlocked } from "../ui/storage.js";

/**
 * Without storage the token lives in this page alone. The replay then opens in a new tab, with the
 * key to that one hand that its `replay_url` holds.
 */
export function drawReplayLink({ connection, path }, hand, words) {
  const href = shareableLink(hand);
  if (!storageBlocked) return el("a", { href }, words);
  const onclick = async (event) => {
    const tab = window.open(); // at once, since a browser allows it only during a press
    if (!tab) return;
    event.preventDefault();
    const answer = await connection.postOnce(`${path}/hands/${hand.number}/link`).catch(() => null);
    const link = answer && new URLSearchParams(answer.replay_url.split("#")[1]).get("link");
    tab.location = new URL(`${href}&${query({ link })}`, location.href);
  };
  return el("a", { href, target: "_blank", onclick }, words);
}
