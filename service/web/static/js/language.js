// The page's language. The server picks it, and puts that one catalogue in the page.

const texts = JSON.parse(document.getElementById("catalogue").textContent);

/** The locale in which `Intl` writes the page's amounts and dates. */
export const LOCALE = texts["page.locale"];

const plurals = new Intl.PluralRules(LOCALE);

export const hasText = (key) => Object.hasOwn(texts, key);

/** A text of the catalogue, with its placeholders filled in. `count` picks a plural's form. */
export function t(key, values = {}) {
  const text =
    texts[key] ?? texts[`${key}.${plurals.select(values.count)}`] ?? texts[`${key}.other`];
  if (text === undefined) throw new Error(`The catalogue has no text ${key}.`);
  return text.replace(/\{(\w+)\}/g, (_, name) => {
    if (!(name in values)) throw new Error(`The text ${key} is given no ${name}.`);
    return name === "count" ? values.count.toLocaleString(LOCALE) : values[name];
  });
}

/** Whole sentences as one paragraph. Those that are null or false are left out. */
export const paragraph = (...sentences) => sentences.filter(Boolean).join(" ");
