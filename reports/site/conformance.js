// The page of `conform`: each operator and type row, on one target or on several side by side.

const ROW_STATUSES = ["crashed", "wrong", "refused", "passed"];

function statusCell(row) {
  const counts = ROW_STATUSES.filter(status => row[status]).map(status => `${row[status]} ${status}`).join(", ");
  const chip = html(`span.chip.${row.status}`, row.status, row[row.status] < sum(ROW_STATUSES.map(status => row[status])) && html("span", counts));
  return row.status === "passed" ? chip : html("details.status", html("summary", chip), note(row.detail));
}

function conformancePage({conformance: targets}) {
  const title = ({target, version}) => version ? `${target} ${version}` : target;
  const lines = targets[0].rows.map((_, index) => targets.map(target => target.rows[index]));
  const filters = {
    "All rows": () => true,
    "Rows that a target gets wrong or crashes on": rows => rows.some(row => row.wrong || row.crashed),
    "Rows on which the targets differ": rows => distinct(rows.map(row => row.status)).length > 1,
  };
  const matrix = filter => {
    const shown = lines.filter(filters[filter]);
    if (!shown.length) return empty("No such row", "Choose another kind of row above.");
    const isFirst = index => shown[index - 1]?.[0].operator !== shown[index][0].operator;
    return card(counted(shown.length, "row"), note("A row has the status of its worst case. Open a status to read why."),
      table(["Operator", "Types", ...targets.map(title)], shown.map((rows, index) =>
        [isFirst(index) && html("code", rows[0].operator), html("code.dim", rows[0].types), ...rows.map(statusCell)])));
  };
  return [
    html("div", html("h1", "Conformance"), html("span.dim", `${counted(targets[0].cases_per_row, "case")} of each operator and type row`)),
    html("div.tiles", targets.map(target => tile(title(target), percent(target.passed, lines.length),
      [meter(target.passed / lines.length), ROW_STATUSES.toReversed().map(status => `${count(target[status])} ${status}`).join(", ")]))),
    chooser("Show", Object.keys(filters).slice(0, targets.length > 1 ? 3 : 2), matrix),
  ];
}
