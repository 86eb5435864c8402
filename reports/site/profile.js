
// The page of `tosafuzz profile`: builds side by side, their timelines, and their layers.

/** In the order of the profile's `bounds`. */
const BOUND_COLOURS = ["blue", "violet", "teal", "amber", "red", "pink", "near", "green", "grey"];

function comparisonTable(builds) {
  const traffic = key => build => build[key] === undefined ? undefined : build[key] * build.beat_bytes;
  const rows = [
    ["Estimated cycles", build => build.cycles, count], ["Estimated time", build => build.seconds, duration],
    ["Vela's own estimate", build => build.vela_cycles, count],
    ["SRAM", build => build.sram_bytes, bytes], ["DRAM", build => build.dram_bytes, bytes], ["Flash", build => build.flash_bytes, bytes],
    ["Read from SRAM", traffic("sram_read_beats"), bytes], ["Written to SRAM", traffic("sram_write_beats"), bytes],
    ["Read from flash or DRAM", traffic("ext_read_beats"), bytes], ["Written to DRAM", traffic("ext_write_beats"), bytes],
    ["Operators on the CPU", build => build.cpu_operators?.length, count],
  ].filter(([, figure]) => builds.some(build => figure(build) !== undefined));
  // A build's figures fall when its work goes to the CPU, so they get colours only beside the same work.
  const isComparable = build => String(build.cpu_operators) === String(builds[0].cpu_operators);
  return table(["", ...builds.map((_, index) => `#Build ${index + 1}`)], [
    ["NPU", ...builds.map(build => build.npu ?? "–")],
    ["System", ...builds.map(build => build.system ? `${build.system}, ${build.clock_mhz} MHz` : "–")],
    ["Memory mode", ...builds.map(build => build.memory ?? "–")],
    ...rows.map(([title, figure, format]) => [title, ...builds.map((build, index) => figure(build) === undefined ? "–" :
      [index > 0 && figure(build) !== figure(builds[0]) && html("span.note", change(figure(build), figure(builds[0]), isComparable(build)), " "),
       format(figure(build))])]),
  ]);
}

/** Draws a lane of operations above a lane of DMAs. The width stands for `longest` seconds. */
function timeline(build, longest, colourOf) {
  const width = cycles => `${100 * cycles / build.clock_mhz / 1e6 / longest}%`;
  return svg("svg", {class: "timeline", role: "img", "aria-label": `The timeline of ${build.name}`},
    build.timeline.map(([begin, end, index]) => {
      const layer = build.layers[index];
      const title = layer ? `Layer ${index}: ${layer.operation} ${layer.tensor}, bound by ${layer.bound}` : "DMA";
      return svg("rect", {x: width(begin), width: width(end - begin), y: layer ? 0 : 34, height: layer ? 30 : 10,
                          class: index % 2 === 1 ? "odd" : undefined, style: `fill: var(--${colourOf(layer ? layer.bound : "DMA")})`},
                 svg("title", {}, `${title}; ${count(end - begin)} cycles`));
    }));
}

function layersTable(build, colourOf) {
  const most = Math.max(...build.layers.map(layer => layer.cycles));
  const spent = layer => Object.entries(layer.spent).map(([bound, cycles]) => `${bound}: ${count(cycles)}`).join("\n");
  return table(["#Layer", "Operation", "#Elements", "#Parts", "#Cycles", "#Share", "", "Bound by", "Result"], build.layers.map((layer, index) => [
    index, html("code.unbroken", layer.operation), count(layer.elements), layer.parts, count(layer.cycles), percent(layer.cycles, build.cycles),
    meter(layer.cycles / most), html("span.unbroken", {title: spent(layer)}, swatch(colourOf(layer.bound)), layer.bound),
    html("code.dim", {title: layer.tensor}, shortened(layer.tensor, 48))]));
}

function profilePage({profile: {builds, caveat, bounds}}) {
  const colourOf = bound => BOUND_COLOURS[bounds.indexOf(bound)];
  const title = build => `Build ${builds.indexOf(build) + 1}: ${build.name}`;
  const timed = builds.filter(build => build.layers?.length);
  const longest = Math.max(...timed.map(build => build.seconds));
  const remarks = build => [build.error, ...build.warnings ?? [],
    build.cpu_operators?.length && `On the CPU: ${distinct(build.cpu_operators).join(", ")}`].filter(Boolean);
  return [
    html("div", html("h1", "Profile"), html("span.dim", caveat)),
    card("Builds", builds.map(build => html("p", title(build), remarks(build).map(text => html("div.known", text)))), comparisonTable(builds)),
    timed.length > 0 && [
      card("Timeline",
        timed.map(build => [html("p.note", `${title(build)} · ${duration(build.seconds)}`), timeline(build, longest, colourOf)]),
        html("div.ticks.note", [0, 1, 2, 3, 4].map(quarter => html("span", duration(longest * quarter / 4)))),
        html("p", bounds.map(bound => [html("span.unbroken", swatch(colourOf(bound)), bound), " \u2003"])),
        note("Each operation has the colour of what bounds its layer, and the DMAs run below. Open trace.json in Perfetto to zoom in.")),
      chooser("Layers of", timed.map(title), chosen => card("Layers", layersTable(timed.find(build => title(build) === chosen), colourOf))),
    ],
  ];
}
