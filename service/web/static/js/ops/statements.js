// Matches a provider's or a wallet's statement against the log, and lists the kept comparisons.

import { query } from "../ui/api.js";
import { el, fill, onSubmit } from "../ui/dom.js";
import { count, Money, utc } from "../ui/format.js";
import { column, figure, grid, note, pill, when } from "../ui/grid.js";
import { tabSlot } from "../ui/storage.js";
import { link } from "./address.js";
import { lostCallsButton } from "./bookings.js";
import { MEANINGS, WALLET_MEANINGS, columnPicker } from "./column-picker.js";
import { abridged, drawComparison, headline } from "./comparison.js";
import { downloadButton } from "./downloads.js";
import { choiceField, textField } from "./forms.js";
import { panel } from "./panels.js";
import { longList } from "./place.js";
import { plainly } from "./wording.js";

const PATH = "/v1/reports/statements";
const WALLET_PATH = "/v1/reports/wallet-statements";
const SOURCES = { provider: "A payment provider", wallet: "The seamless wallet" };

/** The last comparison, for a reader who left the page and came back. */
const last = tabSlot("comparison");

/** The form outlives refreshes and visits to other views, since a page cannot choose a file. */
let matcher = null;

export function forgetStatement() {
  last.value = matcher = null;
}

function searchOf({ column = [], word = [], ...fields }) {
  const search = query(fields);
  for (const pair of column) search.append("column", pair);
  for (const pair of word) search.append("word", pair);
  return search;
}

class Matcher {
  #result = el("div", { class: "stack", role: "status" });
  #period = choiceField("Period", "period", "", { "": "The file’s own dates", range: "" });
  #source = choiceField("The file is from", "source", "provider", SOURCES);
  #provider = textField("Provider, if only one", "provider", "");
  #latest = 0;

  constructor(desk) {
    this.use(desk);
    this.#source.addEventListener("change", () => this.use(this.desk));
    const sample = () => desk.api.file(`${PATH}/sample`);
    const onclick = () => this.#match(sample, {});
    const tools = desk.demo && [
      el("button", { class: "small", onclick }, "Try a sample with one mismatch"),
      downloadButton("Download the sample", "sample-statement.csv", sample),
    ];
    this.panel = panel({ title: "Match a statement", tools }, this.#form(), this.#result);
    if (last.value) fill(this.#result, this.#drawn(last.value));
  }

  use(desk) {
    this.desk = desk;
    const words = `${desk.range.from} to ${desk.range.to}`;
    const option = this.#period.querySelector("[value=range]");
    if (option.text !== words) option.text = words;
    // Only the main brand has purses, and only in its first currency.
    const source = this.#source.querySelector("select");
    source.disabled = desk.market.brand !== "main" || desk.market !== desk.markets[0];
    if (source.disabled) source.value = "wallet";
    this.#provider.hidden = source.value === "wallet";
  }

  #form() {
    const form = el(
      "form",
      { class: "inline-form" },
      textField("Statement, as CSV or Excel", "file", null, { type: "file", required: true }),
      this.#source,
      this.#provider,
      this.#period,
      el("button", { class: "primary" }, "Match"),
    );
    return onSubmit(form, ({ file, source, provider, period }) => {
      const { brand, currency } = this.desk.market;
      const whose =
        source.value === "wallet" ? { brand, currency } : { provider: provider.value.trim() };
      const asked = { ...whose, ...(period.value && this.desk.range) };
      const [chosen] = file.files;
      this.#match(() => chosen, asked);
    });
  }

  async #match(getFile, asked, choice = {}) {
    const turn = ++this.#latest;
    const [path, meanings] = asked.brand ? [WALLET_PATH, WALLET_MEANINGS] : [PATH, MEANINGS];
    const again = (next = choice) => this.#match(getFile, asked, next);
    const picker = (answer) => columnPicker(answer, choice, again, meanings);
    const owner = asked.brand ? "this wallet" : asked.provider;
    const hint = owner
      ? `Your choice is remembered for ${owner}.`
      : "Name the provider above, and your choice is remembered.";
    const remembered = this.desk.role === "ops" && el("p", { class: "hint" }, hint);
    last.value = null;
    fill(this.#result, note("Matching…"));
    try {
      const search = searchOf({ ...asked, ...choice });
      const whole = await this.desk.api.upload(path, search, await getFile());
      if (turn !== this.#latest) return;
      const comparison = abridged(whole);
      const bookable = whole.of_wallet && whole.status === "breaks" && whole.compared;
      const book = bookable && lostCallsButton(this.desk, whole, new Money(whole), again);
      const change = [el("summary", {}, "How the file was read"), picker(comparison), remembered];
      fill(this.#result, this.#drawn(comparison), book && el("div", {}, book), el("details", {}, change));
      if (matcher === this) last.value = { ...comparison, preview: null };
      this.desk.refresh();
    } catch (problem) {
      if (turn !== this.#latest) return;
      const pickable = problem.body?.preview?.names.length > 0;
      const refusal = el("p", { class: "notice bad" }, plainly(problem.message));
      fill(this.#result, refusal, pickable && [picker(problem.body), remembered]);
    }
  }

  #drawn(comparison) {
    const fate = comparison.id ? "It is kept below." : "An auditor’s comparison is not kept.";
    const stamp = el("p", { class: "hint" }, `Compared as of ${utc(comparison.as_of)}. ${fate}`);
    return [drawComparison(comparison, new Money(comparison)), stamp];
  }
}

function keptComparisons({ api }) {
  const open = ({ open_breaks: open }) => (open ? link("alerts", {}, count(open)) : "0");
  const whose = ({ of_wallet, brand, currency, provider }) =>
    of_wallet ? `The wallet of ${brand}, ${currency}` : (provider ?? "all");
  const hash = ({ sha256 }) => el("code", { title: sha256 }, sha256.slice(0, 12));
  const columns = [
    column("When", (each) => when(each.at)),
    column("Who", (each) => each.by),
    column("Provider", whose),
    column("Period", (each) => `${each.from} to ${each.to}`),
    column("File’s SHA-256", hash),
    column("Result", (each) => pill(...headline(each))),
    figure("Matched", (each) => `${count(each.matched)} of ${count(each.rows)}`),
    figure("Still open", open),
  ];
  return longList(
    "comparisons",
    (after) => api.get(PATH, { after }),
    (items) => grid("Comparisons", columns, items, "No statement has been compared."),
  );
}

export async function statements(desk) {
  const kept = panel({ title: "Comparisons" }, await keptComparisons(desk));
  matcher ??= new Matcher(desk);
  matcher.use(desk);
  return [matcher.panel, kept];
}
