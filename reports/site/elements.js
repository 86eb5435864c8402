// DOM and formatting helpers. Strings become text nodes, never markup, so names from files cannot inject scripts.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(child => child || child === 0));
  return element;
}

/** Makes an element. `kind` is a tag with classes, such as "p.note". A function attribute is an event listener. */
function html(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  return filled(document.createElement(tag), {class: classes.join(" ") || undefined, ...attributes}, children);
}

function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const card = (title, ...children) => html("section.card", html("h2", title), children);
const note = (...children) => html("p.note", children);
const empty = (title, ...children) => html("section.card.empty", html("h2", title), html("p", children));
const tile = (title, value, detail, tone = "") => html("div.tile", title, html("b", {class: tone}, value), html("small", detail));
const meter = share => html("div.meter", html("div", {style: `width: ${100 * share || 0}%`}));
const swatch = colour => html("span.key", {style: `background: var(--${colour})`});

/** Makes a table. A heading that begins with "#" marks a numeric column. */
function table(headings, rows) {
  const kind = column => headings[column].startsWith("#") ? ".number" : "";
  return html("div.scroll", html("table",
    html("tr", headings.map((text, column) => html("th" + kind(column), text.replace("#", "")))),
    rows.map(row => html("tr", row.map((cell, column) => html("td" + kind(column), cell))))));
}

/** Makes a menu of `options`, with the result of `draw(option)` below it. The menu is omitted for a single option. */
function chooser(title, options, draw) {
  const body = html("div.stack");
  const show = option => replaceContent(body, () => draw(option));
  const menu = html("select", {change: () => show(options[menu.selectedIndex])}, options.map(each => html("option", each)));
  show(options[0]);
  return html("div.stack", options.length > 1 && html("div.controls", html("label", title, " ", menu)), body);
}

/** Fills `parent` with the result of `draw`, or with its error, so that bad data breaks only this part of the page. */
function replaceContent(parent, draw) {
  let children;
  try {
    children = draw();
  } catch (error) {
    console.error(error);
    children = empty("This part cannot be shown", `Its data may be damaged: ${error.message}`);
  }
  parent.replaceChildren();
  filled(parent, {}, [children]);
  drawCharts();
}

const distinct = values => [...new Set(values)];
const sum = values => values.reduce((total, value) => total + value, 0);
const count = value => value.toLocaleString("en-US");
const rounded = value => value.toLocaleString("en-US", value < 1000 ? {maximumSignificantDigits: 3} : {maximumFractionDigits: 0});
const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
const day = time => time.slice(0, 10);
const moment = time => `${day(time)} ${time.slice(11, 16)}`;
const words = name => name.replaceAll("_", " ");
const shortened = (text, most) => text.length > most ? text.slice(0, most - 1) + "…" : text;

/** Formats a percentage, without ever rounding to 0% or 100%. */
function percent(part, whole) {
  if (!whole) return "–";
  const share = part === whole || part === 0 ? part / whole : Math.min(part / whole, 0.999);
  return share > 0 && share < 0.001 ? "<0.1%" : `${+(100 * share).toFixed(1)}%`;
}

function scaled(value, units) {
  const [size, name] = units.findLast(([least]) => value >= least) ?? units[0];
  return `${rounded(value / size)} ${name}`.trim();
}
const duration = seconds =>
  seconds ? scaled(seconds, [[1e-9, "ns"], [1e-6, "µs"], [1e-3, "ms"], [1, "s"], [60, "min"], [3600, "h"]]) : "0";
const bytes = size => scaled(size, [[1, "B"], [1e3, "kB"], [1e6, "MB"], [1e9, "GB"]]);
const metric = value => scaled(value, [[1, ""], [1e3, "k"], [1e6, "M"], [1e9, "G"], [1e12, "T"]]);

/** Shows the change in a figure for which lower is better. It is coloured only if `counts` is true. */
function change(now, before, counts = true) {
  if (before === undefined || now === undefined) return "";
  if (now === before) return html("span.dim", "same");
  const size = before === 0 ? "from 0" : now > 2 * before ? `${rounded(100 * (now / before - 1))}%` : percent(Math.abs(now - before), before);
  return html("span", {class: !counts ? "dim" : now > before ? "worse" : "better"}, now > before ? "▲ " : "▼ ", size);
}
