
// Shows the page that the URL's fragment names.

const DATA = JSON.parse(document.getElementById("data").textContent);
const PAGES = new Map(DATA.profile ? [["Profile", profilePage]] : DATA.conformance ? [["Conformance", conformancePage]] :
  [["Findings", findingsPage], ["Coverage", coveragePage], ["Runs", runsPage], ["Benchmarks", benchmarksPage], [buildsTitle(DATA), buildsPage]]);

function firstPage() {
  if (PAGES.size === 1) return [...PAGES.keys()][0];
  return DATA.runs.length || !DATA.benches.length ? "Findings" : DATA.benches.some(hasOwnFigures) ? "Benchmarks" : buildsTitle(DATA);
}

function showPage() {
  const fragment = title => `#${title.toLowerCase()}`;
  const current = [...PAGES.keys()].find(title => fragment(title) === location.hash) ?? firstPage();
  document.querySelector("nav").replaceChildren(...[...PAGES.keys()].map(title =>
    html("a", {href: fragment(title), "aria-current": title === current ? "page" : undefined}, title)));
  document.title = `${current} · tosafuzz`;
  replaceContent(document.querySelector("main"), () => PAGES.get(current)(DATA));
}

addEventListener("hashchange", showPage);
// Redraw when the colour scheme changes, since a canvas keeps the colours that it was drawn in.
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", showPage);
showPage();
