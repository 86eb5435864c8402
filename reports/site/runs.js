
// The Runs page: the speed and outcomes of each run.

const RUNS_LISTED = 60;

function speedChart(runs, labels) {
  const name = run => run.programs.join(", ");
  // Targets differ a thousandfold in speed, so each has a chart of its own.
  return card("Cases a second", chooser("Target", distinct(runs.map(name).reverse()), chosen => {
    const own = runs.filter(run => name(run) === chosen);
    return chart(own.length > 1 ? "line" : "bar", "Cases a second", labels.filter((_, index) => name(runs[index]) === chosen), [
      {label: "all jobs and shards", data: own.map(casesPerSecond)},
      {label: "each worker", data: own.map(run => run.worker_seconds ? run.cases / run.worker_seconds : null)},
    ]);
  }));
}

function outcomeTable(run) {
  const rows = [["agreed", run.compared - sum(run.failed.map(([, cases]) => cases))],
                ...run.failed.map(([kind, cases]) => [`failed: ${words(kind)}`, cases]),
                ["skipped", run.cases - run.compared]];
  return [
    table(["Outcome", "#Cases", "#Share", ""],
          rows.map(([name, cases]) => [name, count(cases), percent(cases, run.cases), meter(cases / run.cases)])),
    run.skipped.length > 0 && html("details", html("summary.dim", "Why cases were skipped"),
      table(["Reason", "#Cases"], run.skipped.map(([reason, cases]) => [reason, count(cases)]))),
  ];
}

function runsPage(data) {
  const {runs} = data;
  if (!runs.length) return noCampaign();
  const run = mainRun(data);
  const labels = timeLabels(runs.map(each => each.ended));
  const faults = (label, key, tone) => ({label, tone, data: runs.map(each => each[key])});
  const hasFaults = runs.some(each => each.found + each.failing + each.fixed);
  return [
    html("div", html("h1", "Runs"), html("span.dim", data.has_history ? `${counted(data.all_runs, "run")} in the history. Times are UTC.`
                                                                      : "One run. For trends, use --store.")),
    html("div.columns",
      speedChart(runs, labels),
      card("Faults in each run", !hasFaults ? html("p.empty", "None.") : chart("bar", "Faults in each run", labels,
        [faults("new", "found", "red"), faults("failed again", "failing", "near"), faults("became fixed", "fixed", "green")], {stacked: true, whole: true})),
      card(`Cases of ${moment(run.ended)}`, outcomeTable(run)),
      card("Sizes of their graphs", !run.sizes.length ? html("p.empty", "No results were compared.")
        : chart("bar", "Compared cases by size", run.sizes.map((_, size) => size), [{label: "compared cases", data: run.sizes}],
                {across: "operators, besides constants", whole: true}))),
    card(runs.length > RUNS_LISTED ? `The latest ${RUNS_LISTED} runs` : "All runs",
      table(["Ended", "Targets", "#Seed", "#Cases", "#Compared", "#Time", "#Cases a second", "#New", "#Failed again", "#Fixed"],
        runs.slice(-RUNS_LISTED).reverse().map(each => [
          html("span.unbroken", moment(each.ended)),
          [html("span.unbroken", {title: each.targets.join("\n")}, runTitle(each)), " ",
           each.missing.length > 0 && html("span.badge.known", {title: each.missing.join("\n")}, "incomplete")],
          each.seed, count(each.cases), percent(each.compared, each.cases), duration(each.seconds), rounded(casesPerSecond(each) ?? 0),
          each.found, each.failing, each.fixed]))),
  ];
}
