
// Draws a graph in rows from the inputs down, with a lane kept free for each edge that skips a row.

const BOX = {height: 40, gap: 16, rowGap: 24, letter: 6.7, titleLetter: 7.3, longestName: 22, longestType: 26};

function boxLines(box) {
  const name = box.name === undefined ? "" : `%${shortened(box.name, BOX.longestName)} `;
  return [box.title + (box.output ? " → output" : ""), name + shortened(box.type ?? "", BOX.longestType)];
}

/** Returns `rows` of positioned boxes and lanes, and `edges`, each a list of the boxes and lanes that it passes. */
function layOut(boxes) {
  const places = boxes.map(box => {
    const [title, detail] = boxLines(box);
    return {box, width: 20 + Math.max(title.length * BOX.titleLetter, detail.length * BOX.letter), above: []};
  });
  for (const place of places) place.row = Math.max(0, ...place.box.from.map(source => places[source].row + 1));
  // Move each input down to the row just above its first reader.
  places.forEach((place, index) => {
    const readers = places.filter(other => other.box.from.includes(index));
    if (place.row === 0 && readers.length) place.row = Math.min(...readers.map(reader => reader.row)) - 1;
  });
  const rows = [];
  const put = place => (rows[place.row] ??= []).push(place);
  places.forEach(put);
  const edges = places.flatMap(place => place.box.from.map(source => {
    const edge = [places[source]];
    while (edge.at(-1).row + 1 < place.row) {
      const last = edge.at(-1);
      if (!last.lane) put(last.lane = {row: last.row + 1, width: 4, above: [last]});
      edge.push(last.lane);
    }
    place.above.push(edge.at(-1));
    return [...edge, place];
  }));
  for (const row of rows) {
    const pull = place => place.above.length ? sum(place.above.map(other => other.x)) / place.above.length : 1e9;
    row.sort((a, b) => pull(a) - pull(b));
    let left = -(sum(row.map(place => place.width + BOX.gap)) - BOX.gap) / 2;
    for (const place of row) {
      place.x = left + place.width / 2;
      place.y = place.row * (BOX.height + BOX.rowGap);
      left += place.width + BOX.gap;
    }
  }
  return {rows, edges};
}

function drawEdge(edge) {
  const reader = edge.at(-1);
  const order = reader.above.slice().sort((a, b) => a.x - b.x).indexOf(edge.at(-2));
  const end = reader.x + ((order + 1) / (reader.above.length + 1) - 0.5) * reader.width * 0.7;
  let x = edge[0].x;
  let path = `M${x},${edge[0].y + BOX.height}`;
  for (const place of edge.slice(1)) {
    const [next, y] = place === reader ? [end, place.y - 5] : [place.x, place.y];
    const middle = (place.y - BOX.rowGap + y) / 2;
    path += `C${x},${middle} ${next},${middle} ${next},${y}` + (place === reader ? "" : `v${BOX.height}`);
    x = next;
  }
  return [svg("path", {d: path}), svg("polygon", {points: `${end - 3.5},${reader.y - 6} ${end + 3.5},${reader.y - 6} ${end},${reader.y}`})];
}

function drawBox({box, x, y, width}) {
  const [title, detail] = boxLines(box);
  const classes = [box.title === "input" && "end", box.suspect && "suspect", box.wrong && "wrong"];
  return svg("g", {class: classes.filter(Boolean).join(" ")},
    svg("title", {}, `%${box.name ?? ""}: ${box.type ?? "no result"}`),
    svg("rect", {x: x - width / 2, y, width, height: BOX.height, rx: 6}),
    svg("text", {class: "title", x, y: y + 17}, title),
    svg("text", {x, y: y + 31}, detail));
}

function graphPicture({boxes, hidden}) {
  if (!boxes.length) return note("The graph has only constants.");
  const {rows, edges} = layOut(boxes);
  const width = 4 + 2 * Math.max(...rows.map(row => row.at(-1).x + row.at(-1).width / 2));
  const height = 4 + rows.length * (BOX.height + BOX.rowGap) - BOX.rowGap;
  return [
    html("div.drawing", svg("svg", {
      class: "graph", role: "img", "aria-label": "The reduced graph", viewBox: `${-width / 2} -2 ${width} ${height}`,
      style: `width: clamp(${0.7 * width}px, 100%, ${width}px)`,
    }, edges.map(drawEdge), rows.flat().filter(place => place.box).map(drawBox))),
    note(boxes.some(box => box.suspect) && "A red outline marks a suspect. ",
         boxes.some(box => box.wrong) && "Shading marks the first wrong tensor. ",
         "Constants are not drawn", hidden ? `, nor are ${counted(hidden, "more operator")}.` : "."),
  ];
}
