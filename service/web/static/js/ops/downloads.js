// Buttons that save a file from the API.

import { download, el } from "../ui/dom.js";
import { announce } from "./outcomes.js";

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
