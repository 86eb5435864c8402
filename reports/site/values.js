
// Draws where an output differs from the expected one.

/** Whether a difference map is so tall and thin that it is drawn transposed. */
const isTurned = ({split, rows, columns}) => split > 0 && rows > 8 && rows > 2 * columns;

function differenceMap(output) {
  const place = (row, column) => isTurned(output) ? [column, row] : [row, column];
  const [rows, columns] = place(output.rows, output.columns);
  const canvas = html("canvas.map", {role: "img", "aria-label": "Where the values differ"});
  const cell = Math.max(4, Math.min(20, Math.floor(640 / columns), Math.floor(200 / rows)));
  const [scale, gap] = [2, cell > 5 ? 2 : 1];
  [canvas.width, canvas.height] = [columns * cell * scale, rows * cell * scale];
  canvas.style.width = `${columns * cell}px`;
  const pen = canvas.getContext("2d");
  const colours = {".": colour("same"), "1": colour("near"), "#": colour("red")};
  [...output.cells].forEach((mark, index) => {
    if (!colours[mark]) return;
    pen.fillStyle = colours[mark];
    const side = cell * scale;
    const [row, column] = place(Math.floor(index / output.columns), index % output.columns);
    pen.fillRect(column * side, row * side, side - gap, side - gap);
  });
  return canvas;
}

function mapCaption(output) {
  const {split, rank, width, rows, cell: [tall, wide]} = output;
  const [leading, trailing] = isTurned(output) ? ["Across", "Down"] : ["Down", "Across"];
  const axes = (first, last) => first === last ? `axis ${first}` : `axes ${first}–${last}`;
  const layout = split ? `${leading}: ${axes(0, split - 1)}. ${trailing}: ${axes(split, rank - 1)}.`
                       : `In row-major order${rows > 1 ? `, ${count(width)} to a line` : ""}.`;
  return layout + (tall * wide > 1 ? ` A cell shows the worst of ${count(tall * wide)} elements.` : "");
}

/** Draws a strip that shows the share of wrong elements along one axis. */
function axisStrip({axis, size, step, counts}, elements) {
  return [html("span.note", `axis ${axis} (${count(size)})`), html("div.strip", counts.map((wrong, index) => {
    const [first, last] = [index * step, Math.min(size, (index + 1) * step) - 1];
    const all = elements / size * (last - first + 1);
    return html("span", {
      title: `${first === last ? first : `${first}–${last}`}: ${count(wrong)} of ${count(all)} differ`,
      style: wrong ? `background: var(--red); opacity: ${0.35 + 0.65 * wrong / all}` : "background: var(--same)",
    });
  }))];
}

function differencePicture(output) {
  return html("div.output",
    html("p", html("code", `%${output.name}: ${output.type}`), html("br"),
         html("b", `${count(output.differing)} of ${count(output.elements)}`), ` elements of output ${output.index} differ`,
         output.largest !== "0" && `, by at most ${output.largest}`),
    differenceMap(output),
    note(swatch("same"), "equal", swatch("near"), output.is_float ? "off by one ulp" : "off by one", swatch("red"),
         "off by more", html("br"), mapCaption(output),
         output.is_float && " Bits are compared, so some of these may be within the specification's bounds."),
    output.axes.length > 1 && html("div.axes", output.axes.map(axis => axisStrip(axis, output.elements))),
    table(["First at", "#Expected", "#Actual"], output.examples));
}
