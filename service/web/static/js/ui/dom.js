// Builds elements. Children that are strings become text, so nothing is ever parsed as markup.

const isContent = (child) => child !== null && child !== undefined && child !== false;

/** Replaces an element's children. Lists are flattened; null and false are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isContent));
  return element;
}

function dress(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (isContent(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export const el = (tag, attributes = {}, ...children) =>
  dress(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const byId = (id) => document.getElementById(id);

/** Shows content in an element, and hides the element when there is none. */
export function say(element, ...content) {
  element.hidden = !fill(element, content).hasChildNodes();
}

/** Says text unless it is there already: a selection survives, and a live region speaks once. */
export function sayIfNew(element, text) {
  if (element.textContent !== (text || "")) say(element, text);
}

/** Hands a form's fields to `action` in place of the browser's own submission. */
export function onSubmit(form, action) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    action(form.elements, event.submitter);
  });
  return form;
}

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  el("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}
