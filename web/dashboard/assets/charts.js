// Draws each data-chart with uPlot, in the colours of its legend.
import { all } from "./dom.js";

/** @typedef {{bars: boolean, times: number[], series: {name: string, values: number[]}[]}} Chart */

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

/** @type {(chart: Chart, i: number, colour: string) => uPlot.Series} */
function series({ bars, series }, i, colour) {
  const line = { label: series[i].name, stroke: colour, width: 1.75, points: { show: false } };
  if (!bars) return { ...line, show: series[i].values.some(Boolean) };
  const width = (0.7 * week) / series.length;
  /** @type {uPlot.Series.BarsPathBuilderDisplay} */
  const disp = {
    x0: { unit: 1, values: (plot) => [...plot.data[0]].map((time) => time + (i - series.length / 2) * width) },
    size: { unit: 1, values: () => [0.85 * width] },
  };
  return { ...line, width: 0, fill: colour, paths: uPlot.paths.bars?.({ disp }) };
}

/** While the pointer is on the chart, the legend shows the figures of that day or week.
 * @type {(figure: HTMLElement, chart: Chart) => (plot: uPlot) => void} */
function follower(figure, chart) {
  const fields = all(".legend b, .period", figure);
  for (const field of fields) field.dataset.idle ??= field.textContent ?? "";
  return ({ cursor: { idx } }) => {
    const date = idx == null ? "" : (chart.bars ? "week of " : "") + day.format(1000 * chart.times[idx]);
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
  const margin = chart.bars ? week / 2 : 0;
  /** @type {uPlot.Options} */
  const options = {
    width: box.clientWidth,
    height: box.clientHeight,
    padding: [10, chart.bars ? 4 : 20, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    scales: { x: { time: false, range: (_, min, max) => [min - margin, max + margin] }, y: { range: (_, __, max) => [0, Math.max(1.1 * max, 2)] } },
    axes: axes(box, chart),
    series: [{}, ...colours.map((colour, i) => series(chart, i, colour))],
    hooks: { setCursor: [follower(figure, chart)] },
  };
  return new uPlot(options, [chart.times, ...chart.series.map((s) => s.values)], box);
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
