// The pieces that the views are made of.

import { download, el, onSubmit } from "../ui/dom.js";
import { replayLink } from "../ui/links.js";
import { amend, link } from "./address.js";
import { announce } from "./outcomes.js";

/** `span` is the panel's width in twelfths; `tools` go beside its title. */
export const panel = ({ title, span = 12, tools = [] }, ...content) =>
  el(
    "section",
    { class: `panel stack span-${span}`, "aria-label": title },
    el("div", { class: "heading" }, el("h2", {}, title), el("div", { class: "actions" }, tools)),
    content,
  );

export const sentence = (text) => el("span", { class: "long" }, text);

export const playerLink = (id) => id && sentence(link("player", { id }, id));

export const handLink = (player, number) =>
  player && number && el("a", { href: replayLink(player, number) }, `Hand ${number}`);

/** A button that saves what `fetchFile` returns. */
export function downloadButton(label, name, fetchFile) {
  const onclick = async ({ target }) => {
    target.disabled = true;
    await fetchFile().then(
      (blob) => download(name, blob),
      (problem) => announce("bad", `${name} was not saved. ${problem.message}`),
    );
    target.disabled = false;
  };
  return el("button", { type: "button", class: "small", onclick }, label);
}

/** For the CSV of a paged list: the largest page that the API gives. */
export const BULK = { limit: 10_000 };

export function csvButton({ api, range }, name, path, fields) {
  const fetchFile = () => api.csv(path, fields);
  return downloadButton("Download CSV", `${name}-${range.from}-${range.to}.csv`, fetchFile);
}

export const textField = (label, name, value, attributes = {}) =>
  el("label", {}, label, el("input", { name, value, autocapitalize: "off", ...attributes }));

/** `options` maps each value to its words. A choice that is not among them is added, to be seen. */
export function choiceField(label, name, chosen, offered) {
  const options = !chosen || Object.hasOwn(offered, chosen) ? offered : { ...offered, [chosen]: chosen };
  const option = ([value, words]) => el("option", { value, selected: value === chosen }, words);
  return el("label", {}, label, el("select", { name }, Object.entries(options).map(option)));
}

/** The content, or why the API refused its filters. The form then stays, to be corrected. */
export const orRefusal = (content, player) =>
  content.catch((problem) => {
    if (![404, 422].includes(problem.status)) throw problem;
    const ofPlayer = ["player_not_found", "not_found"].includes(problem.code);
    return el("p", { class: "notice bad" }, ofPlayer ? noSuchPlayer(player) : problem.message);
  });

export const noSuchPlayer = (id) =>
  `No player has the id “${id}”. An id must be given whole, in its own capitals.`;

/** A form whose fields go into the address. */
export function filters(...fields) {
  const form = el(
    "form",
    { class: "panel inline-form span-12" },
    fields,
    el("button", {}, "Filter"),
  );
  const values = () => [...new FormData(form)].map(([name, value]) => [name, value.trim()]);
  return onSubmit(form, () => amend(Object.fromEntries(values())));
}
