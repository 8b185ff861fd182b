// Draws each data-chart with uPlot, in the colours of its legend.
import { all } from "./dom.js";

/** @typedef {{weekly: boolean, times: number[], series: {name: string, values: number[]}[]}} Chart */

/** @type {Map<HTMLElement, uPlot>} */
const plots = new Map();
const day = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });
const compact = new Intl.NumberFormat("en", { notation: "compact" });
const week = 7 * 86400;

/** @type {(box: HTMLElement, chart: Chart) => uPlot.Axis[]} */
function axes(box, { times }) {
  const { color, borderColor, fontFamily } = getComputedStyle(box);
  const shared = { stroke: color, font: `11px ${fontFamily}`, ticks: { show: false } };
  const every = (/** @type {uPlot} */ plot) => Math.ceil(times.length / (plot.width / 75));
  return [
    {
      ...shared,
      size: 24,
      grid: { show: false },
      splits: (plot) => times.filter((_, i) => (times.length - 1 - i) % every(plot) === 0),
      values: (_, splits) => splits.map((time) => day.format(1000 * time)),
    },
    {
      ...shared,
      size: 40,
      grid: { stroke: borderColor, width: 1 },
      incrs: [1, 10, 100, 1e3, 1e4, 1e5, 1e6].flatMap((n) => [n, 2 * n, 5 * n]),
      values: (_, splits) => splits.map((n) => compact.format(n)),
    },
  ];
}

/** A week's bars stand side by side. A day's are stacked: each is a running total, drawn over the next.
 * @type {(chart: Chart, colours: string[]) => {values: number[], style: uPlot.Series}[]} */
function bars({ weekly, series }, colours) {
  const width = weekly ? (0.7 * week) / series.length : (0.9 * week) / 7;
  const drawn = series.map(({ values }, i) => {
    const offset = weekly ? (i - series.length / 2) * width : -width / 2;
    /** @type {uPlot.Series.BarsPathBuilderDisplay} */
    const disp = {
      x0: { unit: 1, values: (plot) => [...plot.data[0]].map((time) => time + offset) },
      size: { unit: 1, values: () => [0.85 * width] },
    };
    const totals = values.map((_, at) => series.slice(0, i + 1).reduce((sum, s) => sum + s.values[at], 0));
    return { values: weekly ? values : totals, style: { width: 0, fill: colours[i], points: { show: false }, paths: uPlot.paths.bars?.({ disp }) } };
  });
  return drawn.reverse();
}

/** While the pointer is on the chart, the legend shows the figures of that day or week.
 * @type {(figure: HTMLElement, chart: Chart) => (plot: uPlot) => void} */
function follower(figure, chart) {
  const fields = all(".legend b, .period", figure);
  for (const field of fields) field.dataset.idle ??= field.textContent ?? "";
  return ({ cursor: { idx } }) => {
    const date = idx == null ? "" : (chart.weekly ? "week of " : "") + day.format(1000 * chart.times[idx]);
    const texts = idx == null ? [] : [date, ...chart.series.map((s) => s.values[idx].toLocaleString("en"))];
    for (const [i, field] of fields.entries()) field.textContent = texts[i] ?? field.dataset.idle;
  };
}

/** @type {(box: HTMLElement) => uPlot} */
function draw(box) {
  /** @type {Chart} */
  const chart = JSON.parse(box.dataset.chart ?? "");
  const figure = /** @type {HTMLElement} */ (box.parentElement);
  const colours = all(".legend i", figure).map((swatch) => getComputedStyle(swatch).backgroundColor);
  const margin = chart.weekly ? week / 2 : week / 14;
  const drawn = bars(chart, colours);
  /** @type {uPlot.Options} */
  const options = {
    width: box.clientWidth,
    height: box.clientHeight,
    padding: [10, chart.weekly ? 4 : 14, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    scales: { x: { time: false, range: (_, min, max) => [min - margin, max + margin] }, y: { range: (_, __, max) => [0, Math.max(1.1 * max, 2)] } },
    axes: axes(box, chart),
    series: [{}, ...drawn.map((d) => d.style)],
    hooks: { setCursor: [follower(figure, chart)] },
  };
  return new uPlot(options, [chart.times, ...drawn.map((d) => d.values)], box);
}

/** @type {(again: boolean) => void} */
function drawAll(again) {
  for (const [box, plot] of plots) {
    if (box.isConnected && !again && plot.width === box.clientWidth) continue;
    plot.destroy();
    plots.delete(box);
  }
  for (const box of all("[data-chart]")) if (!plots.has(box)) plots.set(box, draw(box));
}

new ResizeObserver(() => drawAll(false)).observe(all("main")[0]);
document.addEventListener("refreshed", () => drawAll(false));
document.addEventListener("theme", () => drawAll(true));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => drawAll(true));
