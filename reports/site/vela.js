
// The Vela page: the compile time, sizes and estimated cycles of the benchmark models, by Vela release.

const VELA_FIGURES = [
  {key: "compile_seconds", title: "Compile time", format: duration, isNoisy: true},
  {key: "stream_bytes", title: "Command stream", format: bytes},
  {key: "scratch_bytes", title: "Scratch memory", format: bytes},
  {key: "constant_bytes", title: "Constants", format: bytes},
  {key: "estimated_cycles", title: "Cycles (Vela's estimate)", format: metric},
];

/** The latest build of each model for each NPU by each release, with the oldest release first. */
function velaBuilds(benches) {
  const builds = new Map();
  for (const bench of benches) {
    for (const build of bench.vela) builds.set(JSON.stringify([build.version, build.model, build.npu]), {...build, machine: machineOf(bench)});
  }
  return [...builds.values()].sort((a, b) => a.version.localeCompare(b.version, "en", {numeric: true}));
}

function velaCharts(builds) {
  return html("div.columns.narrow", VELA_FIGURES.filter(({key}) => key !== "constant_bytes").map(({key, title, format}) =>
    card(title, builds.every(build => build[key] === undefined) ? html("p.empty", "Vela gave none.")
      : chart("bar", title, builds.map(build => build.version),
              [{label: title, data: builds.map(build => build[key] ?? null), tone: key === "estimated_cycles" ? "violet" : "blue"}], {format}))));
}

function velaRows(builds) {
  return builds.map((build, index) => [
    index === 0 && html("code", build.model), build.version,
    ...VELA_FIGURES.flatMap(({key, format, isNoisy}) => [
      build[key] === undefined ? "–" : html("span", {title: isNoisy ? build.machine : count(build[key])}, format(build[key])),
      html("span.note.unbroken", change(build[key], builds[index - 1]?.[key], !isNoisy))]),
  ]);
}

function velaPage({benches}) {
  if (!benches.length) return noBenchmarks();
  const all = velaBuilds(benches);
  if (!all.length) return empty("No figures of Vela", "None of the benchmark runs had a release of Vela to measure.");
  return [
    html("div", html("h1", "Vela, release by release"),
      html("span.dim", "Cycles are Vela's own estimates for one inference. Nothing was measured on an NPU.")),
    chooser("NPU", distinct(all.map(build => build.npu)).sort(), npu => {
      const builds = all.filter(build => build.npu === npu);
      const models = distinct(builds.map(build => build.model)).sort();
      const of = model => builds.filter(build => build.model === model);
      return [
        distinct(builds.map(build => build.machine)).length > 1 &&
          html("section.card.alert", "These compile times come from several machines, and cannot be compared."),
        chooser("Model", models, model => velaCharts(of(model))),
        card(`All models on ${npu}`,
          table(["Model", "Vela", ...VELA_FIGURES.flatMap(({title}) => [`#${title}`, ""])], models.flatMap(model => velaRows(of(model)))),
          note("Each change is from the release above it.")),
      ];
    }),
  ];
}
