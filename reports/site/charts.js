
// Charts in the page's colours. Each is drawn once its canvas is in the document, and destroyed after its removal.

const SERIES_COLOURS = ["blue", "violet", "teal", "amber", "green", "red", "grey"];
const waitingCharts = new Map();

const colour = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

function drawCharts() {
  for (const each of Object.values(Chart.instances)) {
    if (!each.canvas.isConnected) each.destroy();
  }
  Chart.defaults.color = colour("dim");
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  for (const [canvas, settings] of waitingCharts) {
    if (!canvas.isConnected) continue;
    waitingCharts.delete(canvas);
    new Chart(canvas, settings);
  }
}

/** Each of `series` has a `label` and `data`, and may have a `tone` and any of Chart.js's settings. */
function chart(type, title, labels, series, {format = rounded, stacked = false, across, most, whole = false} = {}) {
  const canvas = html("canvas", {role: "img", "aria-label": title});
  const datasets = series.map((each, index) => {
    const tone = colour(each.tone ?? SERIES_COLOURS[index % SERIES_COLOURS.length]);
    return {borderColor: tone, backgroundColor: tone, borderWidth: type === "line" ? 2 : 0, maxBarThickness: 44,
            pointRadius: labels.length > 60 ? 1 : 3, spanGaps: true, clip: false, ...each};
  });
  const grid = {color: colour("line"), borderColor: colour("line")};
  waitingCharts.set(canvas, {type, data: {labels, datasets}, options: {
    animation: false,
    maintainAspectRatio: false,
    interaction: {mode: "index", intersect: false},
    scales: {
      x: {stacked, offset: true, grid: {...grid, display: false}, ticks: {maxRotation: 0, autoSkipPadding: 16},
          title: {display: Boolean(across), text: across}},
      y: {stacked, grid, beginAtZero: true, max: most,
          ticks: {maxTicksLimit: 6, precision: whole ? 0 : undefined, callback: value => format(value)}},
    },
    plugins: {
      legend: {display: series.length > 1, position: "bottom", labels: {boxWidth: 10, boxHeight: 10}},
      tooltip: {filter: item => item.raw !== null, callbacks: {label: item => `${item.dataset.label}: ${format(item.raw)}`}},
    },
  }});
  return html("div.chart", canvas);
}

/** Returns axis labels for `times`: dates, with the time of day only if two fall on the same date. */
function timeLabels(times) {
  const label = distinct(times.map(day)).length === times.length ? day : moment;
  return times.map(time => label(time).slice(5));
}

/** Draws a small trend line. Its y range is at least a quarter of the greatest value, so that noise looks flat. */
function sparkline(values) {
  if (values.length < 2) return "";
  const [width, height] = [110, 20];
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const span = Math.max(most - least, most / 4) || 1;
  const points = values.map((value, index) =>
    [1 + index * (width - 2) / (values.length - 1), height / 2 - (value - (least + most) / 2) / span * (height - 2)]);
  return svg("svg", {class: "spark", width, height}, svg("polyline", {points: points.join(" ")}));
}
