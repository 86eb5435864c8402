
// The Benchmarks page, which shows trends over time. Only runs from the same machine are compared.

const SPARK_RUNS = 30;

const machineOf = ({machine}) => [machine.cpu ?? "an unknown machine", machine.cores && `${machine.cores} cores`, machine.instruction_set].filter(Boolean).join(", ");

/** A run of `bench --models` has nothing but builds. */
const hasOwnFigures = bench => !bench.vela.length || bench.timings.length + bench.counts.length + bench.comparisons.length > 0;

function noBenchmarks() {
  return empty("No benchmarks yet", "Run ", html("code", "tosafuzz bench --out DIR"), ", and give that folder to ", html("code", "tosafuzz report"), ".");
}

/** For each entry of the latest run, its values in all runs that have it, oldest first. */
function histories(benches, entriesOf) {
  const byName = new Map(entriesOf(benches.at(-1)).map(entry => [entry.name, []]));
  for (const bench of benches) {
    for (const entry of entriesOf(bench)) byName.get(entry.name)?.push({...entry, started: bench.started});
  }
  return [...byName.values()];
}

const timingsOf = bench => bench.timings.map(([name, value, low, high, work, unit, isPeer]) => ({name, value, low, high, work, unit, isPeer}));
const trend = history => sparkline(history.slice(-SPARK_RUNS).map(entry => entry.value));

function trendChart(history, format) {
  const edge = (label, key, fill) =>
    ({label, data: history.map(entry => entry[key]), borderWidth: 0, pointRadius: history.length > 1 ? 0 : 3, fill, backgroundColor: colour("grey") + "50"});
  const hasSpread = history[0].low !== undefined;
  return [html("h2.mono", history[0].name), chart("line", history[0].name, timeLabels(history.map(entry => entry.started)),
    [{label: hasSpread ? "median" : "count", data: history.map(entry => entry.value)},
     ...hasSpread ? [edge("least", "low", false), edge("greatest", "high", "-1")] : []], {format})];
}

function goalRow(history) {
  const {meaning, value, low, high, at_least, at_most, is_met} = history.at(-1);
  const goal = [at_least !== undefined && `≥ ${rounded(at_least)}`, at_most !== undefined && `≤ ${rounded(at_most)}`].filter(Boolean).join(", ");
  return [html("b", rounded(value)), meaning, `${rounded(low)}–${rounded(high)}`, goal,
          goal && html(is_met ? "span.badge.better" : "span.badge.worse", is_met ? "met" : "missed"), trend(history)];
}

function timingRow(history) {
  const [now, before] = [history.at(-1), history.at(-2)];
  const isApart = before !== undefined && !now.isPeer && (now.low > before.high || now.high < before.low);
  return [duration(now.value), `±${percent(Math.min((now.high - now.low) / 2, now.value), now.value)}`,
          now.work > 0 && `${metric(now.work / now.value)} ${now.unit}/s`, change(now.value, before?.value, isApart), trend(history)];
}

const countRow = history => [count(history.at(-1).value), change(history.at(-1).value, history.at(-2)?.value), trend(history)];

function machineBenchmarks(benches) {
  const latest = benches.at(-1);
  const focus = html("section.card");
  const lists = [
    {title: "Goals", all: histories(benches, bench => bench.comparisons), format: rounded, row: goalRow,
     headings: ["#Result", "", "#Range", "#Goal", "", "Trend"]},
    {title: "Timings", all: histories(benches, timingsOf), format: duration, row: timingRow,
     headings: ["#Median", "#Spread", "#Rate", "#Change", "Trend"],
     remark: "The change is in the time, since the run before. It has a colour only if the two runs' samples do not overlap, and never for a peer."},
    {title: "Exact counts", all: histories(benches, bench => bench.counts), format: metric, row: countRow,
     headings: ["#Count", "#Change", "Trend"]},
  ].filter(list => list.all.length);
  const show = (list, history) => replaceContent(focus, () => [trendChart(history, list.format), note("Choose a name below to see its trend.")]);
  const name = (list, history) => html("button.link.mono.unbroken", {click: () => {
    show(list, history);
    focus.scrollIntoView({block: "center"});
  }}, history[0].name);
  if (lists.length) show(lists[0], lists[0].all[0]);
  const skipped = Object.entries(latest.skipped);
  return [
    html("div", html("h1", "Benchmarks"),
      html("span.dim", `${moment(latest.started)} UTC · ${machineOf(latest)} · ${counted(benches.length, "run")} on this machine`)),
    lists.length ? focus : empty("Nothing was timed in the latest run"),
    lists.map(list => card(list.title, table(["Name", ...list.headings], list.all.map(history => [name(list, history), ...list.row(history)])),
                           list.remark && note(list.remark))),
    html("div.columns",
      card("Versions", table(["Program", "Version"], Object.entries(latest.versions))),
      skipped.length > 0 && card("Not measured", table(["What", "Why"], skipped))),
  ];
}

function benchmarksPage(data) {
  const benches = data.benches.filter(hasOwnFigures);
  if (!benches.length) return noBenchmarks();
  return chooser("Machine", distinct(benches.map(machineOf).reverse()),
                 machine => machineBenchmarks(benches.filter(bench => machineOf(bench) === machine)));
}
