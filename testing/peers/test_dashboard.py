"""The dashboard in Chromium: it draws, stays offline, and shows names as text."""

import contextlib
import json
import shutil
import sqlite3
import sys

import numpy as np
import pytest
from browser import chromium
from peers import ROOT, installed, tosafuzz

NAMES = [
    "</script><script>window.ran=1</script>",
    "<!--<script><img src=x.png onerror=window.ran=1>",
    "'); DROP TABLE runs; --",
]
PAGES = ["findings", "coverage", "runs", "benchmarks", "vela"]
ROWS = """[...document.querySelectorAll(".fault")].map(row =>
  [".badge", ".name"].map(part => row.querySelector(part).textContent))"""
# For each canvas: whether it is a chart's, and how many of its pixels have a colour, which axes and text lack.
CANVASES = """[...document.querySelectorAll("canvas")].map(canvas => {
  const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
  copy.drawImage(canvas, 0, 0);
  const pixels = copy.getImageData(0, 0, canvas.width, canvas.height).data;
  let coloured = 0;
  for (let i = 0; i < pixels.length; i += 4) {
    coloured += pixels[i + 3] > 200 && Math.abs(pixels[i] - pixels[i + 2]) > 60;
  }
  return [Boolean(Chart.getChart(canvas)), coloured];
})"""


def backend(folder, *faults):
    """The options of a campaign on the example back end, with these faults."""
    source = (ROOT / "examples/command/backend.py").read_text()
    # Each confirmation starts it anew, so it should start quickly.
    for right, wrong in (("/usr/bin/env python3", f"{sys.executable} -IS"), *faults):
        assert right in source
        source = source.replace(right, wrong)
    (folder / "backend.py").write_text(source)
    (folder / "backend.py").chmod(0o755)
    operators = ["MAXIMUM", "BITWISE_XOR", "BITWISE_AND"]
    declaration = {"version": NAMES[0], "operators": operators, "types": ["i32"], "stays_up": True}
    (folder / "backend.json").write_text(json.dumps(declaration))
    return ["--target", f"command:path={folder}/backend.py", "--max-operators", 1, "--cases", 24, "--jobs", 1]


def rename_tensors(case):
    """Gives a finding of one binary operator the hostile names."""
    description = json.loads((case / "desc.json").read_text())
    x, y, z = (f'%"{name}"' for name in NAMES)
    (case / "test.tosa").write_text(
        f"input {x}: i32[2,3] input {y}: i32[2,3] {z}: i32[2,3] = MAXIMUM({x}, {y}) output({z})"
    )
    description.update(ifm_name=NAMES[:2], ifm_file=["input_0.npy", "input_1.npy"], ofm_name=NAMES[2:])
    (case / "desc.json").write_text(json.dumps(description))
    values = np.arange(6, dtype=np.int32).reshape(2, 3)
    for name, array in (("input_0", values), ("input_1", values * 2), ("expected_0", values * 2), ("actual_0", values)):
        np.save(case / f"{name}.npy", array)


def write_bench(folder, day):
    build = {"model": NAMES[1], "npu": "ethos-u55-128", "compile_seconds": 1, "constant_bytes": 9, "scratch_bytes": 9}
    folder.mkdir(exist_ok=True)
    bench = {
        "format": 1,
        "started": f"2026-01-0{day}T00:00:00Z",
        "machine": {"cpu": NAMES[0]},
        "versions": {NAMES[2]: NAMES[1]},
        "timings": [{"name": NAMES[0], "seconds": [day, day + 0.5], "work": 8, "work_unit": "MAC", "is_peer": False}],
        "counts": [{"name": "__proto__", "value": day}],
        "comparisons": [{"name": NAMES[2], "meaning": NAMES[1], "value": 2, "low": 1, "high": 3, "at_least": 5}],
        "vela": [{**build, "version": f"5.{day + 8}.0", "stream_bytes": 100 * day, "estimated_cycles": 5000}],
        "skipped": {NAMES[0]: NAMES[1]},
    }
    (folder / "bench.json").write_text(json.dumps(bench))


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    """Two nights in one history. Between them one fault is fixed, one stays and one comes."""
    folder = tmp_path_factory.mktemp("nights")
    stays = ("26: max", "26: min")
    first, second = folder / "first", folder / "second"
    report = ["--out", folder / "site", "--history", folder / "history.db"]
    options = backend(folder, stays, ("19: operator.xor", "19: operator.or_"))
    assert tosafuzz("fuzz", *options, "--out", first, check=False)[0] == 1
    rename_tensors(first / "findings/command-maximum")
    write_bench(first, 1)
    assert tosafuzz("report", first, *report, check=False)[0] == 1

    options = backend(folder, stays, ("17: operator.and_", "17: operator.or_"))
    tosafuzz("fuzz", *options, "--target", "builtin", "--known", first, "--out", second, check=False)
    write_bench(folder / "bench", 2)
    for added in (1, 0):
        status, answer = tosafuzz("report", second, folder / "bench", *report, check=False)
        assert (status, answer["dashboard"]["added"]) == (1, {"runs": added, "benchmarks": added})
    # The page needs nothing that is beside it.
    shutil.copy(folder / "site/index.html", folder / "alone.html")
    return folder


@pytest.fixture(scope="module")
def tab():
    with chromium(installed("chromium", "Chromium")) as opened:
        yield opened


def visit(tab, page):
    """Opens all that is folded, and returns the page's text."""
    tab.run(f"document.querySelector('nav a[href=\"#{page}\"]').click()")
    for _ in range(2):
        tab.run("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert tab.run("document.querySelector('[aria-current]').hash") == f"#{page}"
    return tab.run("document.querySelector('main').innerText")


def enter(tab, selector, value):
    field = f"document.querySelector('{selector}')"
    tab.run(f"({field}.value = '{value}', ['input', 'change'].map(name => {field}.dispatchEvent(new Event(name))))")


def assert_quiet(tab, file):
    assert tab.complaints() == []
    assert tab.requests() == [file.as_uri()]
    assert tab.run("[window.ran ?? 0, document.images.length, document.scripts.length]") == [0, 0, 3]


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (360, "dark")])
def test_every_page_draws_offline_and_keeps_names_as_text(tab, nights, width, scheme):
    tab.open(nights / "alone.html", width, scheme=scheme)
    for page, charts, maps, names in (
        ("findings", 0, 3, NAMES),
        ("coverage", 1, 0, []),
        ("runs", 3, 0, NAMES[:1]),
        ("benchmarks", 1, 0, NAMES),
        ("vela", 5, 0, NAMES[1:2]),
    ):
        text = visit(tab, page)
        if page == "coverage":
            assert "ELEMENTWISE" in text
            enter(tab, "select", "command")
        assert [name for name in names if name not in text] == [], page
        canvases = tab.run(CANVASES)
        assert [is_chart for is_chart, _ in canvases] == [True] * charts + [False] * maps, page
        assert all(coloured > 20 for _, coloured in canvases), page
        assert tab.run("document.documentElement.scrollWidth") <= width, page
    assert "Vela's estimate" in text
    assert text.index("5.9.0") < text.index("5.10.0")
    assert_quiet(tab, nights / "alone.html")


def test_faults_are_labelled_drawn_and_filtered(tab, nights):
    tab.open(nights / "site/index.html")
    assert "5 of 6 elements of output 0 differ, by at most 5" in visit(tab, "findings")
    assert tab.run(ROWS) == [
        ["new", "command-bitwise-and"],
        ["known", "command-maximum"],
        ["fixed", "command-bitwise-xor"],
    ]
    titles = tab.run("[...document.querySelectorAll('.graph .title')].map(each => each.textContent.split(' ')[0])")
    assert [title for title in titles if title != "input"] == ["BITWISE_AND", "MAXIMUM", "BITWISE_XOR"]
    links = tab.run("[...document.querySelectorAll('main a')].map(each => each.getAttribute('href'))")
    assert [(nights / "site" / link).is_file() for link in links] == [True] * 3
    enter(tab, "input", "XOR")
    assert tab.run(ROWS) == [["fixed", "command-bitwise-xor"]]
    with contextlib.closing(sqlite3.connect(nights / "history.db")) as history:
        assert history.execute("SELECT count(*) FROM runs").fetchone() == (2,)


def test_what_is_absent_is_said(tab, nights, tmp_path):
    tosafuzz("fuzz", "--target", "oracle", "--cases", 3, "--out", tmp_path / "calm")
    tosafuzz("report", nights / "bench", "--out", tmp_path / "timed")
    for folder, phrases in (
        ("calm", ["No findings", "Coverage of oracle", "One run", "No benchmarks yet", "No benchmarks yet"]),
        ("timed", ["No campaign yet", "No campaign yet", "No campaign yet", "1 run on this machine", "5.10.0"]),
    ):
        tab.open(tmp_path / folder / "index.html")
        for page, phrase in zip(PAGES, phrases, strict=True):
            assert phrase in visit(tab, page)
        assert_quiet(tab, tmp_path / folder / "index.html")


def test_a_worse_build_of_one_version_stands_beside_the_earlier_one(tab, tmp_path):
    for day, figures in enumerate(({"cycles": 7000, "cpu_work": 0}, {"cycles": 6000, "cpu_work": 50}), 1):
        write_bench(tmp_path / str(day), day)
        bench = json.loads((tmp_path / f"{day}/bench.json").read_text())
        bench["vela"][0] |= {"version": "5.2.0", "operators": 4, "cpu_operators": day - 1, **figures}
        (tmp_path / f"{day}/bench.json").write_text(json.dumps(bench))
        tosafuzz("bench", "--stored", tmp_path / str(day), "--store", tmp_path / "store")
    tab.open(tmp_path / "store/index.html")
    text = visit(tab, "vela")
    assert [phrase for phrase in ("7 k", "6 k", "75%", "moved to the CPU") if phrase not in text] == []
    assert tab.run("document.querySelectorAll('main .better').length") == 0


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (360, "dark")])
def test_a_profile_draws_offline_and_keeps_names_as_text(tab, tmp_path, width, scheme):
    pool = "MAX_POOL2D(%x) {kernel=[2,2], stride=[2,2], pad=[0,0,0,0]}"
    result = f'%"{NAMES[0]}"'
    (tmp_path / "model.txt").write_text(f"input %x: i8[1,8,8,4] {result}: i8[1,4,4,4] = {pool} output({result})")
    targets = ["--target", "builtin", "--target", "builtin:npu=ethos-u65-256", "--target", "oracle"]
    assert tosafuzz("profile", tmp_path / "model.txt", *targets, "--out", tmp_path / "out", check=False)[0] == 5
    tab.open(tmp_path / "out/profile.html", width, scheme=scheme)
    text = visit(tab, "profile")
    assert [phrase for phrase in (NAMES[0], "an estimate", "no build for an Ethos-U") if phrase not in text] == []
    assert (
        tab.run("[...document.querySelectorAll('.timeline rect')].map(each => each.getBBox().width > 10)") == [True] * 2
    )
    assert tab.run("document.documentElement.scrollWidth") <= width
    assert_quiet(tab, tmp_path / "out/profile.html")
