
// The page of the compiler's builds: what each made of the tracked models, and what that cost it.

const BUILD_FIGURES = [
  {key: "cycles", title: "Estimated cycles", format: metric},
  {key: "npu_share", title: "Operators on the NPU", format: share => percent(share, 1), most: 1},
  {key: "scratch_bytes", title: "Scratch memory", format: bytes},
  {key: "fast_scratch_bytes", title: "Fast scratch", format: bytes},
  {key: "stream_bytes", title: "Command stream", format: bytes},
  {key: "constant_bytes", title: "Constants", format: bytes},
  {key: "compile_seconds", title: "Compile time", format: duration, isNoisy: true},
  {key: "compile_bytes", title: "Compiler's memory", format: bytes, isNoisy: true},
  {key: "estimated_cycles", title: "Cycles (Vela's estimate)", format: metric},
];

const compilerOf = build => (build.target ?? "vela").split(":")[0];
/** The NPU, and the compiler's options if there are any. */
const settingOf = build => [build.npu, build.target].filter(Boolean).join(" · ");
const buildsTitle = ({benches = []}) => benches.every(bench => bench.vela.every(build => compilerOf(build) === "vela")) ? "Vela" : "Compilers";

/** All builds, by version and then by time. Only a repetition with the same figures takes the place of an earlier one. */
function trackedBuilds(benches) {
  const builds = new Map();
  for (const bench of benches) {
    for (const stored of bench.vela) {
      const build = {build: stored.version, ...stored, machine: machineOf(bench), started: bench.started};
      if (build.operators) build.npu_share = Math.max(1 - build.cpu_operators / build.operators, 0);
      const figures = BUILD_FIGURES.filter(figure => !figure.isNoisy).map(({key}) => build[key]);
      builds.set(JSON.stringify([build.build, build.model, settingOf(build), figures]), build);
    }
  }
  return [...builds.values()].sort((a, b) => a.version.localeCompare(b.version, "en", {numeric: true}));
}

/** A name that several builds of the list have gets each one's time. */
const buildName = (build, builds) =>
  builds.filter(each => each.build === build.build).length > 1 ? `${build.build} (${moment(build.started).slice(5)})` : build.build;

const figuresIn = builds => BUILD_FIGURES.filter(({key}) => builds.some(build => key === "npu_share" ? key in build : build[key]));

function buildCharts(builds) {
  return html("div.columns.narrow", figuresIn(builds).map(({key, title, format, most, isNoisy}) =>
    card(title, chart(builds.length > 12 ? "line" : "bar", title, builds.map(build => shortened(buildName(build, builds), 28)),
      [{label: title, data: builds.map(build => build[key] ?? null), tone: isNoisy ? "teal" : key === "estimated_cycles" ? "violet" : "blue"}],
      {format, most}))));
}

function buildRows(builds, figures) {
  return builds.map((build, index) => {
    const before = builds[index - 1] ?? {};
    // The NPU's figures fall when its work goes to the CPU, and that is no gain.
    const hasMoved = "cpu_work" in before && build.cpu_work !== before.cpu_work;
    const changeIn = (key, isNoisy) => key !== "npu_share" ? change(build[key], before[key], !isNoisy && !hasMoved)
      : hasMoved && (build.cpu_work > before.cpu_work ? html("span.worse", "moved to the CPU") : html("span.better", "moved to the NPU"));
    return [index === 0 && html("code", build.model), buildName(build, builds), ...figures.map(({key, format, isNoisy}) =>
      build[key] === undefined ? "–" : [html("div", {title: isNoisy ? build.machine : count(build[key])}, format(build[key])),
                                        html("div.note", changeIn(key, isNoisy))])];
  });
}

/** The builds that the latest run with any could not make. Their names have four parts or more. */
function failedBuilds(benches) {
  const failed = bench => Object.entries(bench.skipped).filter(([name]) => /^[^/]+\/.+\/(ethos-[^/]+|any)\/./.test(name));
  const list = failed(benches.findLast(bench => bench.vela.length || failed(bench).length) ?? {skipped: {}});
  return list.length > 0 && html("section.card.alert", html("h2", "Builds that failed in the latest run"), table(["Build", "Why"], list));
}

function buildsPage(data) {
  if (!data.benches.length) return noBenchmarks();
  const all = trackedBuilds(data.benches);
  if (!all.length) return empty("No figures of Vela", "Track your models with ", html("code", "tosafuzz bench --models"), ".");
  return [
    html("div", html("h1", `${buildsTitle(data)}, build by build`),
      html("span.dim", "Cycles are estimates for one inference, without the CPU's time. Nothing was measured on an NPU.")),
    failedBuilds(data.benches),
    chooser("NPU", distinct(all.map(settingOf)).sort(), setting => {
      const builds = all.filter(build => settingOf(build) === setting);
      const models = distinct(builds.map(build => build.model)).sort();
      const of = model => builds.filter(build => build.model === model);
      const figures = figuresIn(builds);
      return [
        distinct(builds.map(build => build.machine)).length > 1 &&
          html("section.card.alert", "These compile times come from several machines, and cannot be compared."),
        chooser("Model", models, model => buildCharts(of(model))),
        card(`All models on ${setting}`,
          table(["Model", "Build", ...figures.map(({title}) => `#${title}`)], models.flatMap(model => buildRows(of(model), figures))),
          note("Each change is from the build above it.")),
      ];
    }),
  ];
}
