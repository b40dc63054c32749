// The pieces that the views are made of.

import { byId, download, el, onSubmit, say } from "../ui/dom.js";
import { replayLink } from "../ui/links.js";
import { amend, link } from "./address.js";

/** `span` is the panel's width in twelfths; `tools` go beside its title. */
export const panel = ({ title, span = 12, tools = [] }, ...content) =>
  el(
    "section",
    { class: `panel stack span-${span}`, "aria-label": title },
    el("div", { class: "heading" }, el("h2", {}, title), el("div", { class: "actions" }, tools)),
    content,
  );

export const sentence = (text) => el("span", { class: "long" }, text);

export const playerLink = (id) => id && link("player", { id }, id);

export const handLink = (player, number) =>
  player && number && el("a", { href: replayLink(player, number) }, `Hand ${number}`);

/** A button that saves what `fetchFile` returns. */
export function downloadButton(label, name, fetchFile) {
  const onclick = async ({ target }) => {
    target.disabled = true;
    await fetchFile().then(
      (blob) => download(name, blob),
      (problem) => say(byId("trouble"), `${name} was not saved. ${problem.message}`),
    );
    target.disabled = false;
  };
  return el("button", { type: "button", class: "small", onclick }, label);
}

/** For the CSV of a paged list: the largest page that the API gives. */
export const BULK = { limit: 1000 };

export function csvButton({ api, range }, name, path, fields) {
  const fetchFile = () => api.csv(path, fields);
  return downloadButton("Download CSV", `${name}-${range.from}-${range.to}.csv`, fetchFile);
}

export const textField = (label, name, value, attributes = {}) =>
  el("label", {}, label, el("input", { name, value, autocapitalize: "off", ...attributes }));

/** `options` maps each value to its words. */
export function choiceField(label, name, chosen, options) {
  const option = ([value, words]) => el("option", { value, selected: value === chosen }, words);
  return el("label", {}, label, el("select", { name }, Object.entries(options).map(option)));
}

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
