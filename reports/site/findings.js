
// The Findings page: the run's totals and the list of faults.

const FAULTS_AT_ONCE = 50;
const LABELS = {
  new: "First found by the latest run of its target, or failing there after it had been fixed (back) or in a new way (worse).",
  known: "Found earlier, and not shown to be fixed. A run that does not meet a fault proves nothing.",
  fixed: "Its cases were run again and agreed, and nothing like them has failed since.",
};

const runTitle = run => run.releases.join(", ");
const casesPerSecond = run => run.seconds > 0 ? run.cases / run.seconds : null;
/** The run that was reported with this page, or else the latest. */
const mainRun = data => data.runs.find(run => run.is_here) ?? data.runs.at(-1);

function noCampaign() {
  return empty("No campaign yet", "Run ", html("code", "tosafuzz fuzz"), ", and give its folder to ", html("code", "tosafuzz report"), ".");
}

/** The word on a fault's badge, which tells the three ways of being new apart. */
const badgeOf = fault => fault.label !== "new" ? fault.label : fault.is_back ? "back" : fault.is_worse ? "worse" : "new";

/** Makes a link only of a web address, since any other scheme could run a script. */
const ticketLink = ticket => /^https?:\/\//.test(ticket) ? html("a", {href: ticket, rel: "noreferrer"}, ticket) : ticket;

function reportLink({folder, report}) {
  return html("a", {href: [...folder.split("/"), report].map(encodeURIComponent).join("/")}, `${folder}/${report}`);
}

function lastNews(fault) {
  if (fault.label === "fixed") return fault.since ? `agrees on ${runTitle(fault.since)}` : "its cases agree";
  if (!fault.last_failed) return "its case was not run";
  if (fault.quiet_runs) return `not met in ${counted(fault.quiet_runs, "later run")}`;
  return fault.failures ? counted(fault.failures, "failure") : "its case fails";
}

function faultStory(fault) {
  const when = run => `${moment(run.ended)} on ${runTitle(run)}`;
  return [
    fault.first && `First listed ${moment(fault.first)}.`,
    fault.last_failed && `Last failed ${when(fault.last_failed)}${fault.failures ? `, in ${counted(fault.failures, "case")}` : ""}.`,
    fault.label === "fixed" && fault.since && `Its case agreed ${when(fault.since)}.`,
    fault.label !== "fixed" && fault.is_back && "It had been fixed before.",
    fault.label === "known" && fault.quiet_runs > 0 && "Its case has not been run since; --store or --known does that.",
  ].filter(Boolean).join(" ");
}

const frameList = frames => frames?.length > 0 &&
  frames.map(frame => html("div", html("code", frame.function), html("span.dim", ` ${frame.file}:${frame.line}`)));

function faultFacts(fault, facts) {
  const {suspects, tensor, command, step} = facts.location ?? {};
  const rows = [
    ["Marked", fault.mark && fault.mark.status],
    ["Ticket", fault.mark?.ticket && ticketLink(fault.mark.ticket)],
    ["Note", fault.mark?.note],
    ["Seen", facts.detail],
    ["Stack", frameList(facts.frames)],
    ["Ordinary build", facts.ordinary && [words(facts.ordinary.kind), facts.ordinary.detail].filter(Boolean).join(": ")],
    ["Passes", facts.passes?.join("; ")],
    ["Likely functions", frameList(facts.functions?.slice(0, 5))],
    ["Flaky", facts.repeats && (facts.repeats.earlier_calls ? `It fails after ${counted(facts.repeats.earlier_calls, "earlier call")}.`
                                                            : `It failed again in ${facts.repeats.failures} of ${counted(facts.repeats.runs, "run")}.`)],
    ["Certainty", facts.rests_on?.length ? `probable: rests on the rules ${facts.rests_on.join(", ")}` : facts.certainty],
    ["Suspects", suspects?.map(each => `${each.operator} %${each.result}`).join(", ")],
    ["First wrong tensor", tensor && `%${tensor.name}, in ${tensor.differing} of ${tensor.elements} elements`],
    ["First wrong after", step],
    ["Command", command && html("code", `0x${command.offset?.toString(16).padStart(4, "0")} ${command.text}`)],
    ["Target", facts.target && [html("code", facts.target), facts.version && ` (${facts.version})`]],
    ["Fails on", facts.npus?.join(", ")],
    ["Releases", Object.keys(facts.releases ?? {}).length > 1 &&
                 Object.entries(facts.releases).map(([release, kind]) => `${release} ${words(kind)}`).join(", ")],
    ["First bad release", facts.first_bad],
    ["Build before", facts.last_good && `${facts.last_good.build}: ${words(facts.last_good.kind)}${facts.last_good.kind === "agreed" ? ", so this is a regression" : ""}`],
    ["Earlier names", fault.aliases?.join(", ")],
    ["Stored cases", fault.cases > 1 && count(fault.cases)],
    ["Reduction", facts.original_operators && `from ${facts.original_operators} to ${counted(facts.operators, "operator")}${facts.reduced ? "" : ", unfinished"}`],
    ["History", faultStory(fault)],
    ["Report", fault.folder && reportLink(fault)],
  ];
  return html("dl", rows.filter(([, value]) => value).map(([name, value]) => [html("dt", name), html("dd", value)]));
}

function whyNoValues(fault, {facts, problem}) {
  if (problem) return problem;
  if (facts.kind === "wrong_result") return "The target's values were not kept for this case, or its outputs have another type.";
  if (facts.kind === "hazard") return "No output differs on the simulator. The stream breaks a rule that hardware may depend on.";
  return `There are no wrong values to show: the failure is of the kind “${words(facts.kind ?? "unknown")}”.`;
}

function faultBody(fault) {
  const portrait = fault.portrait;
  if (!portrait) return [faultFacts(fault, fault.brief), note("This fault has no pictures here. Only the first of a long list have them.")];
  const {facts, graph, outputs, problem} = portrait;
  return [
    html("div.pictures",
      html("section", html("h3", "Graph"), graph ? graphPicture(graph) : note(problem)),
      html("section", html("h3", "Where the values differ"), outputs.length ? outputs.map(differencePicture) : note(whyNoValues(fault, portrait)))),
    faultFacts(fault, facts),
    graph && html("details", html("summary.dim", "The graph as text"), html("pre", graph.text)),
    /^[\w./-]+$/.test(fault.folder ?? "") && facts.repeat && html("pre.command", {title: "Repeats the failure"}, `cd ${fault.folder} && ${facts.repeat}`),
  ];
}

/** Makes a fault's collapsible row. Its pictures are drawn when it is first opened. */
function faultRow(fault, isOpen) {
  const {kind = "", certainty, detail} = fault.brief;
  const body = html("div.stack");
  const draw = () => body.hasChildNodes() || replaceContent(body, () => faultBody(fault));
  if (isOpen) draw();
  return html("details.fault", {toggle: draw, open: isOpen ? "" : undefined},
    html("summary",
      html("span.badge", {class: `badge ${fault.label}`, title: LABELS[fault.label]}, badgeOf(fault)),
      html("span.name", fault.id && html("span.dim", `#${fault.id} `), fault.name,
           fault.mark && fault.mark.status !== "open" && [" ", html("span.badge.mark", fault.mark.status)]),
      html("span.line.note", detail),
      html("span.side", words(kind), certainty === "probable" && html("span.dim", ", probable")),
      html("span.side.note", lastNews(fault))),
    body);
}

function faultList(data) {
  const list = html("section.card.faults");
  const more = html("div.controls");
  const search = html("input", {type: "search", placeholder: "Filter by id, name, kind, mark or message", "aria-label": "Filter", input: () => show()});
  let label = "all";
  const buttons = ["all", ...Object.keys(LABELS)].map(name => html("button.plain", {click: () => show(name)}, name));

  function append(faults, opensFirst) {
    list.append(...faults.slice(0, FAULTS_AT_ONCE).map((fault, index) => faultRow(fault, opensFirst && index === 0 && fault.label === "new")));
    const rest = faults.slice(FAULTS_AT_ONCE);
    more.replaceChildren(rest.length ? html("button.plain", {click: () => append(rest)}, `Show more (${count(rest.length)} left)`) : "");
  }
  function show(chosen = label) {
    label = chosen;
    for (const button of buttons) button.setAttribute("aria-pressed", button.textContent === label);
    const wanted = words(search.value.toLowerCase()).split(/\s+/);
    const faults = data.faults.filter(fault => {
      const text = words([`#${fault.id ?? ""}`, fault.name, badgeOf(fault), ...fault.aliases ?? [], ...Object.values({...fault.brief, ...fault.mark})].join(" ").toLowerCase());
      return (label === "all" || fault.label === label) && wanted.every(word => text.includes(word));
    });
    list.replaceChildren(faults.length ? "" : html("p.empty", "No fault matches."));
    append(faults, !search.value);
  }
  show();
  const unlisted = sum(Object.values(data.counts)) - data.faults.length;
  return [html("div.controls", buttons, search), list, more, unlisted > 0 && note(`${counted(unlisted, "more fault")} are counted above and not listed.`)];
}

function findingsPage(data) {
  const run = mainRun(data);
  if (!run) return data.faults.length ? faultList(data) : noCampaign();
  const problems = [...run.missing, ...run.compared ? [] : ["nothing was compared"]];
  const label = (name, title, detail) => tile(title, count(data.counts[name]), detail, data.counts[name] ? name : "dim");
  return [
    html("div", html("h1", runTitle(run)),
      html("span.dim", [`${moment(run.ended)} UTC`, `seed ${run.seed}`, duration(run.seconds), run.shards > 1 && counted(run.shards, "shard"),
                        data.has_history && `${counted(data.all_runs, "run")} in the history`].filter(Boolean).join(" · "))),
    run !== data.runs.at(-1) && html("section.card.alert", "The history has later runs than this one, and the labels follow those."),
    problems.length > 0 && html("section.card.alert", html("h2", "This run is incomplete"), html("ul", problems.map(each => html("li", each)))),
    html("div.tiles",
      label("new", "New, back or worse", data.has_history ? "in the latest run" : "not among --known"),
      label("known", "Known", "not shown to be fixed"),
      label("fixed", "Fixed", data.all_runs > 1 ? `${count(run.fixed)} by this run` : "replayed, and agreed"),
      tile("Cases", count(run.cases), `${percent(run.compared, run.cases)} compared`),
      tile("Cases a second", run.seconds > 0 ? rounded(casesPerSecond(run)) : "–",
           run.worker_seconds && `${rounded(run.cases / run.worker_seconds)} for each worker`)),
    data.faults.length ? faultList(data) : empty("No findings", run.compared ? `${counted(run.compared, "case")} compared.` : "That says nothing, since no case was compared."),
    data.faults.length > 0 && card("What the labels mean",
      html("dl", Object.entries(LABELS).map(([name, meaning]) => [html("dt", {class: name}, name), html("dd", meaning)]))),
  ];
}
