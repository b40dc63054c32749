// Bar charts and gauges, made of ordinary elements: each period is a link that reads its figures.

import { el } from "../ui/dom.js";

const MOST_LABELS = 4;
const GAUGE_FULL = 1.3;

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

/** Styles are set as properties, since the page's policy refuses a style attribute. */
function placed(element, fractions) {
  for (const [side, fraction] of Object.entries(fractions)) {
    element.style[side] = `${(fraction * 100).toFixed(2)}%`;
  }
  return element;
}

/** Round values that span the data and zero, lowest first. */
function ticksFor(values) {
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const rough = Math.max((high - low) / 4, 1);
  const magnitude = 10 ** Math.floor(Math.log10(rough));
  const step = magnitude * [1, 2, 5, 10].find((multiple) => multiple * magnitude >= rough);
  const first = Math.floor(low / step);
  const steps = Math.max(Math.ceil(high / step) - first, 1);
  return Array.from({ length: steps + 1 }, (_, at) => (first + at) * step);
}

/** `series` maps a field to its name; `periods` are {label, href} with those fields. */
export function barChart(series, periods, money) {
  const fields = Object.keys(series);
  const values = periods.flatMap((period) => fields.map((field) => period[field]));
  const ticks = ticksFor(values.map(Number));
  const level = (value) => (value - ticks[0]) / (ticks.at(-1) - ticks[0]);
  const bar = (field, value) => {
    const extent = { bottom: level(Math.min(value, 0)), top: 1 - level(Math.max(value, 0)) };
    return el("span", {}, placed(el("i", { class: value < 0 ? "loss" : field }), extent));
  };
  const every = Math.ceil(periods.length / MOST_LABELS);
  const drawPeriod = (period, at) => {
    const figures = fields.map((field) => `${series[field]} ${money.plain(period[field])}`);
    const title = `${period.label}: ${figures.join(", ")}`;
    return el(
      "a",
      { href: period.href, title, "aria-label": title },
      fields.map((field) => bar(field, Number(period[field]))),
      at % every === 0 && el("small", {}, period.label),
    );
  };
  const drawTick = (tick) => {
    const label = el("small", {}, compact.format(tick / money.scale).replace("-", "−"));
    const rule = el("div", { class: tick ? "rule" : "rule zero", "aria-hidden": "true" }, label);
    return placed(rule, { bottom: level(tick) });
  };
  return el("div", { class: "chart" }, ticks.map(drawTick), periods.map(drawPeriod));
}

export const legend = (series) =>
  Object.entries(series).map(([field, name]) =>
    el("small", { class: "legend" }, el("i", { class: field }), name),
  );

/** A return as a bar, with its ceiling as a mark. The figures stand beside it in words. */
export function gauge(actual, ceiling) {
  const along = (fraction) => Math.min(fraction / GAUGE_FULL, 1);
  const above = ceiling !== null && actual > ceiling;
  return el(
    "span",
    { class: "gauge long", "aria-hidden": "true" },
    placed(el("i", { class: above ? "payouts" : "stakes" }), { width: along(actual ?? 0) }),
    ceiling !== null && placed(el("b"), { left: along(ceiling) }),
  );
}
