
// The Coverage page: which operators and NPU modes the compared cases reached.

const COVERAGE_KINDS = {type_rows: "Operator type rows", npu_modes: "NPU modes", pairs: "Operator pairs", triples: "Operator triples"};

/** Groups names by their first word, an operator or a command. Each entry has the remaining words and `isReached`. */
function byFirstWord({all, never}) {
  const unreached = new Set(never);
  const groups = new Map();
  for (const name of all.length ? all : never) {
    const [first, ...rest] = name.split(" ");
    if (!groups.has(first)) groups.set(first, []);
    groups.get(first).push({name: rest.join(" "), isReached: !unreached.has(name)});
  }
  return [...groups];
}

function operatorGrid(lists) {
  const operators = byFirstWord(lists).sort().map(([operator, rows]) => ({operator, rows, missed: rows.filter(row => !row.isReached)}));
  const gaps = operators.filter(({missed}) => missed.length);
  return card("Operators",
    note("The rows of types that were reached, of those that the target supports."),
    lists.all.length > 0 && html("div.operators", operators.map(({operator, rows, missed}) =>
      html(`span.chip${missed.length === rows.length ? ".none" : missed.length ? ".part" : ""}`,
        {title: rows.map(row => `${row.name}${row.isReached ? "" : ": never"}`).join("\n")},
        html("span", operator), html("span.unbroken", `${rows.length - missed.length}/${rows.length}`)))),
    gaps.length > 0 && html("details", html("summary.dim", `${counted(lists.never.length, "row")} never reached`),
      table(["Operator", "Input, weight and output types"],
            gaps.map(({operator, missed}) => [html("code", operator), html("div.chips", missed.map(row => html("span.chip.none", row.name)))]))));
}

function modeTable(lists) {
  const chip = mode => html(mode.isReached ? "span.chip" : "span.chip.none", {title: mode.isReached ? "reached" : "never"}, mode.name || "plain");
  return card("NPU modes",
    note("Values of the commands' fields in operations that the simulator ran. A dashed one was never reached; the compiler may never emit it."),
    table(["Command", "Modes"], byFirstWord(lists).map(([command, modes]) => [html("code", command), html("div.chips", modes.map(chip))])));
}

function programCoverage(data, program) {
  const runs = data.runs.filter(run => run.coverage[program]);
  const latest = runs.at(-1).coverage[program];
  const kinds = Object.keys(COVERAGE_KINDS).filter(kind => latest[kind]);
  const lists = data.coverage[program] ?? {};
  const share = reach => reach?.possible ? 100 * reach.reached / reach.possible : null;
  return [
    html("div", html("h1", `Coverage of ${program}`), html("span.dim", `In the run of ${moment(runs.at(-1).ended)} UTC`)),
    html("div.tiles", kinds.map(kind => {
      const {reached, possible} = latest[kind];
      return tile(COVERAGE_KINDS[kind], percent(reached, possible), [meter(reached / possible), `${count(reached)} of ${count(possible)}`]);
    })),
    runs.length > 1 && card("Reached in each run", chart("line", "Coverage in each run", timeLabels(runs.map(run => run.ended)),
      kinds.map(kind => ({label: COVERAGE_KINDS[kind], data: runs.map(run => share(run.coverage[program][kind]))})),
      {format: value => `${rounded(value)}%`, most: 100})),
    lists.type_rows && operatorGrid(lists.type_rows),
    lists.npu_modes && modeTable(lists.npu_modes),
    note("A run's coverage.json lists the pairs and triples that it never reached. No graph can reach some of them."),
  ];
}

function coveragePage(data) {
  if (!data.runs.length) return noCampaign();
  const programs = distinct([mainRun(data), ...data.runs].flatMap(run => Object.keys(run.coverage)));
  if (!programs.length) return empty("No coverage", "A campaign writes it as it ends, for the cases that were compared.");
  return chooser("Target", programs, program => programCoverage(data, program));
}
