// The panel that every view is made of, and the cells that lead to a player or a hand.

import { el } from "../ui/dom.js";
import { replayLink } from "../ui/links.js";
import { link } from "./address.js";

/** `span` narrows the panel to 4 or 6 twelfths of the view; `tools` go beside its title. */
export const panel = ({ title, span, tools = [] }, ...content) =>
  el(
    "section",
    { class: span ? `panel stack span-${span}` : "panel stack", "aria-label": title },
    el("div", { class: "heading" }, el("h2", {}, title), el("div", { class: "actions" }, tools)),
    content,
  );

export const sentence = (text) => el("span", { class: "long" }, text);

export const playerLink = (id) => id && sentence(link("player", { id }, id));

export const handLink = (player, number) =>
  player && number && el("a", { href: replayLink(player, number) }, `Hand ${number}`);

export const WALLET_ID = /[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}/i;

export const roundLink = (id, words = "Its round") => link("round", { id }, words);
