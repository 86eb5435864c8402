
// The Coverage page: which operators and NPU modes the compared cases reached, and which lines of an instrumented compiler.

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

const allLines = files => ({reached: sum(Object.values(files).map(file => file.reached)), possible: sum(Object.values(files).map(file => file.possible))});

/** Makes a file's collapsible row. The lines that were never reached are listed when it is first opened. */
function sourceRow(name, {reached, possible}, before, never) {
  const body = html("div");
  const listing = () => never.map(line => line.replace(/^\d+/, number => number.padStart(6) + " ")).join("\n");
  const draw = () => body.hasChildNodes() || body.append(
    never.length ? html("pre", listing()) : note(reached === possible ? "Every line was reached." : "The lines are not listed."));
  const gain = before ? reached - before.reached : 0;
  return html("details.source", {toggle: draw},
    html("summary", html("code", name), meter(reached / possible), html("span.number", percent(reached, possible)),
      html("span.number.dim", `${count(possible - reached)} missed`),
      html("span.number", {class: `number ${gain > 0 ? "better" : "worse"}`}, gain ? `${gain > 0 ? "+" : "−"}${count(Math.abs(gain))}` : "")),
    body);
}

function sourceCoverage(data, program) {
  const runs = data.runs.filter(run => run.coverage[program]);
  const [files, before] = [runs.at(-1).coverage[program], runs.at(-2)?.coverage[program]];
  const {reached, possible} = allLines(files);
  const missed = name => files[name].possible - files[name].reached;
  const names = Object.keys(files).filter(Boolean).sort((a, b) => missed(b) - missed(a));
  const share = lines => lines?.possible ? 100 * lines.reached / lines.possible : null;
  const trend = name => chart("line", "Lines reached in each run", timeLabels(runs.map(run => run.ended)),
    [{label: name, data: runs.map(run => share(name in files ? run.coverage[program][name] : allLines(run.coverage[program])))}],
    {format: value => `${rounded(value)}%`, most: 100});
  return [
    html("div", html("h1", `Lines of the ${program}`), html("span.dim", `In the run of ${moment(runs.at(-1).ended)} UTC`)),
    html("div.tiles", tile("Lines reached", percent(reached, possible), [meter(reached / possible), `${count(reached)} of ${count(possible)}`]),
      tile("Files", count(names.length), `${count(names.filter(name => !files[name].reached).length)} never entered`)),
    runs.length > 1 && card("Reached in each run", chooser("File", ["All files", ...names.toSorted()], trend)),
    card("By file", note(`The files with the most missed lines come first. Open one for the source of those lines.${before ? " The last column is the change since the run before." : ""}`),
      names.map(name => sourceRow(name, files[name], before?.[name], data.coverage[program]?.[name]?.never ?? []))),
  ];
}

function coveragePage(data) {
  if (!data.runs.length) return noCampaign();
  const programs = distinct([mainRun(data), ...data.runs].flatMap(run => Object.keys(run.coverage)))
    .sort((a, b) => b.endsWith(" source") - a.endsWith(" source"));
  if (!programs.length) return empty("No coverage", "A campaign writes it as it ends, for the cases that were compared.");
  return chooser("Target", programs, program => (program.endsWith(" source") ? sourceCoverage : programCoverage)(data, program));
}
