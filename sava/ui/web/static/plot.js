// Drawing a plot block with uPlot.
import { figure, formatTime, html, moment, unit, useLayoutEffect, useRef } from "./state.js";

const HEIGHT = 190;
// Devices along the beam are compared with the axis, so zero stays in view.
const NAMED = {
  x: { time: false, range: (_, low, high) => [low - 0.3, high + 0.3] },
  y0: { range: (_, low, high) => uPlot.rangeNum(Math.min(0, low), Math.max(0, high), 0.1, true) },
};

/** One x column for all series. Null is a gap; undefined only means that the x belongs to another series. */
function align(series) {
  const rows = new Map();
  series.forEach(({ x, y }, column) => {
    const repeats = new Map();
    x.forEach((at, index) => {
      repeats.set(at, (repeats.get(at) ?? 0) + 1);
      const key = `${at} ${repeats.get(at)}`;
      if (!rows.has(key)) rows.set(key, [at]);
      rows.get(key)[column + 1] = y[index];
    });
  });
  const sorted = [...rows.values()].sort((a, b) => a[0] - b[0]);
  return Array.from({ length: series.length + 1 }, (_, column) => sorted.map((row) => row[column]));
}

function timeTicks(zone) {
  return (_, ticks, axis, space, step) => {
    const dates = ticks.map((at) => formatTime(at * 1000, { day: "numeric", month: "short" }, zone));
    if (step >= 86400) return dates;
    const fine = { hour: "2-digit", minute: "2-digit", second: "2-digit", fractionalSecondDigits: 2 };
    const form = step < 1 ? fine : { timeStyle: step < 60 ? "medium" : "short" };
    return ticks.map((at, n) => formatTime(at * 1000, form, zone) + (dates[n] === dates[n - 1] ? "" : `\n${dates[n]}`));
  };
}

const tick = (value) => (value && Math.abs(value) < 1e-3 ? Number(value.toPrecision(8)).toExponential() : figure(value, "", 10));

function options({ series, x_label, x_ticks, timezone }, element) {
  const style = getComputedStyle(element);
  const color = (name) => style.getPropertyValue(`--${name}`);
  const lines = { stroke: color("line"), width: 1 };
  const axis = { stroke: color("dim"), font: `12px ${style.fontFamily}`, labelFont: `12px ${style.fontFamily}`, grid: lines, ticks: lines };
  const named = x_ticks.length > 0;
  const x = timezone
    ? { values: timeTicks(timezone), space: 80, size: 46 }
    : named
      ? { values: (_, ticks) => ticks.map((n) => x_ticks[n] ?? ""), incrs: [1, 2, 5, 10, 20, 50, 100, 1000], size: 32, space: 16 + 7 * Math.max(...x_ticks.map((name) => name.length)) }
      : { values: (_, ticks) => ticks.map(tick), size: 32 };
  const allUnits = [...new Set(series.map(({ units }) => units))];
  const scale = (units) => `y${allUnits.indexOf(units)}`;
  const xValue = (at) => (timezone ? moment(at * 1000, timezone) : named ? x_ticks[at] : figure(at));
  return {
    width: element.clientWidth,
    height: HEIGHT,
    tzDate: timezone ? (at) => uPlot.tzDate(new Date(at * 1000), timezone) : undefined,
    scales: named ? NAMED : { x: { time: Boolean(timezone) } },
    axes: [
      { ...axis, ...x, label: x_label || undefined, labelSize: 16 },
      ...allUnits.map((units, n) => ({
        ...axis,
        scale: scale(units),
        side: n ? 1 : 3,
        grid: { ...lines, show: !n },
        label: unit(units) || undefined,
        labelSize: 16,
        values: (_, ticks) => ticks.map(tick),
        size: (_, labels) => 20 + 7 * Math.max(2, ...(labels ?? []).map((label) => label.length)),
      })),
    ],
    series: [
      { label: " ", value: (_, at) => (at == null ? "" : xValue(at)) },
      ...series.map(({ label, units, style, x, y }, n) => {
        const stroke = color(`series-${n % 6}`);
        const alone = (index) => y[index] != null && y[index - 1] == null && y[index + 1] == null;
        return {
          label: allUnits.length > 1 && units ? `${label}, ${unit(units)}` : label,
          scale: scale(units),
          stroke,
          width: 1.75,
          paths: style === "step" ? uPlot.paths.stepped({ align: 1 }) : style === "points" ? () => null : undefined,
          points: { show: style === "points" || x.length <= 40 || x.some((_, index) => alone(index)), size: x.length > 40 ? 3.5 : 7, fill: stroke },
          value: (_, value) => (value == null ? "" : figure(value, units)),
        };
      }),
    ],
  };
}

export function Plot({ plot }) {
  const place = useRef();
  useLayoutEffect(() => {
    const element = place.current;
    let chart;
    // Only what is in sight is drawn, or a shift's worth of canvases would pile up.
    const show = (seen) => {
      if (seen) chart ??= new uPlot(options(plot, element), align(plot.series), element);
      else if (chart) {
        element.style.minHeight = `${element.offsetHeight}px`;
        chart = void chart.destroy();
      }
    };
    const { top, bottom } = element.getBoundingClientRect();
    show(bottom > 0 && top < innerHeight); // the observer would say so only a frame later
    const sight = new IntersectionObserver((changes) => show(changes.at(-1).isIntersecting), { scrollMargin: "300px" });
    const size = new ResizeObserver(() => {
      const width = element.clientWidth;
      if (chart && width && width !== chart.width) chart.setSize({ width, height: HEIGHT });
    });
    sight.observe(element);
    size.observe(element);
    return () => (sight.disconnect(), size.disconnect(), chart?.destroy());
  }, [plot]);
  return html`<figure class="plot">
    <figcaption>${plot.title}${!plot.title.includes(plot.timezone) && html` <span class="dim">${plot.timezone}</span>`}</figcaption>
    <div ref=${place} role="img" aria-label=${plot.title} />
  </figure>`;
}
