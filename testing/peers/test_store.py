"""Nights against one store, on a back end whose bugs can be switched on and off."""

import contextlib
import json
import random
import re
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
import zipfile
from xml.etree import ElementTree

import pytest
from browser import chromium
from peers import PROGRAM, ROOT, installed, tosafuzz
from switchable import build

SMALL = ["--cases", 200, "--max-operators", 2]
ROWS = """[...document.querySelectorAll(".fault > summary")].map(row =>
  [".name", ".badge"].map(part => row.querySelector(part).textContent))"""


def faults(store, *words):
    return tosafuzz("faults", *words, "--store", store)[1]["faults"]


def night(folder, target, *more, out="out"):
    return tosafuzz(
        "fuzz", "--target", target, *SMALL, "--store", folder / "store", "--out", folder / out, *more, check=False
    )


def page_data(folder):
    return json.loads(re.search(r'id="data">(.*?)</script>', (folder / "index.html").read_text(), re.DOTALL)[1])


def failures_in(junit):
    return {each.get("name") for each in ElementTree.parse(junit).findall(".//testcase[failure]")}


@pytest.fixture(scope="module")
def two_faults(tmp_path_factory):
    """A store in which fault 1 is fixed and fault 2 is open."""
    folder = tmp_path_factory.mktemp("two")
    assert night(folder, build(folder / "a", "int16-max"), "--label", "monday")[0] == 1
    assert night(folder, build(folder / "b", "maximum"))[0] == 1
    assert [(f["id"], f["status"]) for f in faults(folder / "store")] == [(1, "fixed"), (2, "open")]
    return folder / "store"


@pytest.fixture
def store(two_faults, tmp_path):
    return shutil.copytree(two_faults, tmp_path / "store")


def test_ten_nights_agree_in_status_junit_and_dashboard(tmp_path):
    store = tmp_path / "store"
    ticket = "https://example.org/a_b?id=1&x=(2)"
    # Each night: the bugs, what the user does before it, and the news of the faults by id.
    nights = [
        ("int16-max", [], "new"),
        ("int16-max", [], "known"),
        ("int16-max int8-min", [], "known new"),
        ("int8-min", [], "fixed known"),
        ("int16-max int8-min", [], "back known"),
        ("int16-crash int8-min", [], "worse known"),
        ("int8-min rare", [], "fixed known new"),
        ("int8-min rare worn", [], "fixed known known new"),
        ("int8-min worn", ["rename", 2, "lost-minimum"], "fixed known fixed known"),
        ("int8-min", ["mark", "lost-minimum", "--ticket", ticket, "--note", "<b>later</b>"], "fixed known fixed fixed"),
    ]
    seeds = set()
    with chromium(installed("chromium", "chromium")) as tab:
        for number, (bugs, edit, news) in enumerate(nights):
            if edit:
                faults(store, *edit)
            # Enough cases that a failure in 2% of runs is all but sure to show.
            cases = 700 if number == 6 else 200
            status, summary = tosafuzz(
                "fuzz", "--target", build(tmp_path / "build", *bugs.split()), "--cases", cases, "--max-operators", 2,
                "--store", store, "--out", tmp_path / "out", "--junit", tmp_path / "junit.xml", check=False,
            )  # fmt: skip
            listed = faults(store)
            assert [(f["id"], f["news"]) for f in listed] == list(enumerate(news.split(), 1)), (number, listed)
            alarms = {f["name"] for f in listed if f["news"] in ("new", "back", "worse")}
            assert (status, failures_in(tmp_path / "junit.xml")) == (int(bool(alarms)), alarms), number
            tab.open(store / "index.html")
            rows = {name.split()[0]: badge for name, badge in tab.run(ROWS)}
            assert (rows, tab.complaints()) == ({f"#{f['id']}": f["news"] for f in listed}, []), number
            seeds.add(summary["seed"])
        tab.run("""document.querySelectorAll(".fault").forEach(row => row.open = true)""")
        links = tab.run("""[...document.querySelectorAll(".fault a")].map(link => link.getAttribute("href"))""")
    assert len(seeds) == len(nights)
    assert sorted(links) == [*(f"faults/{id}/README.md" for id in range(1, 5)), ticket]
    assert all((store / link).exists() for link in links if link != ticket)

    marked = faults(store, "show", 2)[0]
    assert (marked["name"], marked["aliases"], marked["status"]) == ("lost-minimum", ["command-clamp"], "ticketed")
    assert [run["evidence"] for run in marked["history"]] == ["found", "fails"]
    assert ticket in ElementTree.parse(tmp_path / "junit.xml").find(".//*[@name='lost-minimum']/skipped").get("message")
    assert "[ticket](https://example.org/a_b?id=1&x=%282%29)" in (store / "summary.md").read_text()
    rare, worn = (json.loads((store / f"faults/{id}/finding.json").read_text()) for id in (3, 4))
    assert 0 < rare["repeats"]["failures"] < rare["repeats"]["runs"] / 8
    assert (rare["kind"], worn["repeats"]["earlier_calls"]) == ("wrong_result", 20)
    assert (store / "faults/3/actual_0.npy").exists()


def test_known_folders_hide_nothing_either(tmp_path):
    folders = []

    def run(*bugs):
        out = tmp_path / f"night{len(folders)}"
        known = [word for folder in folders for word in ("--known", folder)]
        status, summary = tosafuzz(
            "fuzz",
            "--target",
            build(tmp_path / "build", *bugs),
            *SMALL,
            "--seed",
            len(folders),
            *known,
            "--out",
            out,
            check=False,
        )
        folders.append(out)
        news = {k["name"]: k["news"] for k in summary["known"] if k["news"] != "none"}
        news |= {finding["name"]: "new" for finding in summary["findings"]}
        assert failures_in(out / "junit.xml") == {name for name in news if news[name] != "fixed"}
        return status, news

    assert run("int8-min") == (1, {"command-clamp": "new"})
    assert run("int8-min", "int16-max") == (1, {"command-clamp-int16": "new"})
    assert run("int8-min") == (0, {"command-clamp-int16": "fixed"})
    assert run("int8-min") == (0, {})
    assert run("int8-min", "int16-max") == (1, {"command-clamp-int16": "back"})
    assert run("int8-min", "int16-crash") == (1, {"command-clamp-int16": "worse"})
    assert run("int8-min", "int16-crash") == (0, {})
    links = [f"{f['folder']}/{f['report']}" for f in page_data(folders[-1])["faults"]]
    assert sorted(links) == [
        "../night0/findings/command-clamp/README.md",
        "../night1/findings/command-clamp-int16/README.md",
    ]

    # A store takes the folders in whole, and only once.
    for _ in range(2):
        assert [(f["name"], f["status"]) for f in faults(tmp_path / "store", "import", *folders)] == [
            ("command-clamp", "open"),
            ("command-clamp-int16", "open"),
        ]
    history = faults(tmp_path / "store", "show", 2)[0]["history"]
    assert [run["evidence"] for run in history] == ["found", "passes", "back", "worse", "fails"]
    status, summary = night(tmp_path, build(tmp_path / "build", "int8-min", "int16-crash"))
    assert (status, summary["seed"]) == (0, len(folders))


def test_two_assertions_are_two_faults(tmp_path):
    _, summary = night(tmp_path, build(tmp_path / "build", "assertions"))
    assert sorted(f["detail"].split("'")[1] for f in summary["findings"]) == ["is_positive", "low < 0"]


def test_a_frequent_flaky_failure_is_the_targets_and_is_not_fixed_by_luck(tmp_path):
    target = build(tmp_path / "build", "often")
    status, summary = night(tmp_path, target)
    assert (status, [(f["name"], f["kind"]) for f in summary["findings"]]) == (1, [("command-flaky", "wrong_result")])
    for _ in range(5):
        status, gate = tosafuzz("replay", "--store", tmp_path / "store", "--target", target)
        assert [k["status"] for k in gate["known"]] == ["fails"]


def test_a_new_fault_is_tried_on_the_last_build_only_while_that_is_there(store, tmp_path):
    assert json.loads((store / "faults/2/finding.json").read_text())["last_good"] == {
        "build": "monday",
        "kind": "agreed",
    }
    assert night(tmp_path, build(tmp_path / "build", "maximum", "unused"))[0] == 0
    # The version stays "1", and the build is replaced where it stands.
    (finding,) = night(tmp_path, build(tmp_path / "build", "maximum", "int8-min"))[1]["findings"]
    assert "last_good" not in finding
    builds = [run["releases"] for run in page_data(store)["runs"]]
    assert builds[0] == ["command monday"]
    assert len({name for (name,) in builds}) == 4


def test_the_gate_fails_only_on_what_the_store_does_not_expect(store, tmp_path):
    before = (store / "store.db").read_bytes()

    def gate(*bugs, paths=()):
        target = build(tmp_path / "build", *bugs, version="5.2.1.dev3+gabc1234")
        status, result = tosafuzz(
            "replay", *paths, "--store", store, "--target", target, "--junit", tmp_path / "j.xml", check=False
        )
        assert bool(failures_in(tmp_path / "j.xml")) == (status == 1)
        return status, [fault["news"] for fault in result["known"]]

    assert gate("maximum") == (0, ["none", "none"])
    assert gate() == (0, ["none", "fixed"])
    assert gate("maximum", "int16-max") == (1, ["back", "none"])
    tosafuzz(
        "gen",
        "--cases",
        12,
        "--ops",
        "maximum,clamp",
        "--extensions",
        "none",
        "--max-operators",
        1,
        "--out",
        tmp_path / "more",
    )
    assert gate("maximum", paths=[tmp_path / "more", store])[0] == 0
    assert gate("maximum", "int8-min", paths=[tmp_path / "more"])[0] == 1
    assert (store / "store.db").read_bytes() == before
    assert tosafuzz("replay", "--store", store, check=False)[0] == 2, "it has no case for the built-in target"
    assert tosafuzz("replay", "--store", tmp_path / "typo", check=False)[0] == 2
    assert not (tmp_path / "typo").exists()


def test_a_corpus_made_as_the_manual_says_passes_on_any_version_until_it_gets_worse(store, tmp_path):
    case = shutil.copytree(store / "faults/1", tmp_path / "corpus/clamp")
    shutil.copytree(store / "faults/1", case / "variants/another")
    finding = json.loads((case / "finding.json").read_text())
    (case / "finding.json").write_text(json.dumps({**finding, "expected": True}))
    for bug, status in (("int16-max", 0), ("int16-crash", 1)):
        target = build(tmp_path / "build", bug, version="1.0.1.dev3+gabc1234")
        assert tosafuzz("replay", tmp_path / "corpus", "--target", target, check=False)[0] == status


def test_bisect_names_the_first_bad_build(store, tmp_path):
    words = []
    for number in range(16):
        target = build(tmp_path / str(number), *["int16-max"] * (number >= 11)) if number != 8 else "command:path=gone"
        words += ["--target", target, "--label", f"commit{number}"]
    for case in ([1, "--store", store], [store / "faults/1"]):
        found = tosafuzz("bisect", *case, *words)[1]
        assert (found["last_good"]["build"], found["first_bad"]["build"]) == ("commit10", "commit11")
        assert len(found["tested"]) <= 7
    assert tosafuzz("bisect", store / "faults/1", *words[:8], check=False)[0] == 2


def test_merging_splitting_and_exporting(store, tmp_path):
    faults(store, "mark", 2, "--status", "wontfix", "--note", "by design")
    (store / "faults/2/notes.txt").write_text("mine")
    (merged,) = faults(store, "merge", 1, 2)
    assert (merged["id"], merged["status"], merged["aliases"]) == (1, "wontfix", ["command-maximum-crash"])
    assert faults(store, "show", 2)[0]["id"] == 1
    assert (store / "faults/2/README.md").exists()
    assert night(tmp_path, build(tmp_path / "build", "maximum"))[0] == 0

    tosafuzz("faults", "export", 1, "--store", store, "-o", tmp_path / "fault.zip")
    zipfile.ZipFile(tmp_path / "fault.zip").extractall(tmp_path / "sent")
    both = build(tmp_path / "build", "maximum", "int16-max")
    results = tosafuzz("replay", tmp_path / "sent", "--target", both, check=False)[1]["results"]
    assert {result["outcome"] for result in results} == {"wrong_result", "crash"}

    variants = [case["folder"].rpartition("/")[2] for case in merged["cases"] if not case["passes"]]
    old, new = faults(store, "split", 1, *variants)
    assert [(f["id"], f["status"]) for f in (old, new)] == [(1, "fixed"), (3, "open")]
    assert (store / "faults/3/notes.txt").read_text() == "mine"
    assert night(tmp_path, build(tmp_path / "build", "maximum"))[0] == 0
    for words in (["show", 9], ["mark", 1], ["mark", 1, "--status", "fixed"], ["rename", 1, "../x"], ["split", 1, "x"]):
        assert tosafuzz("faults", *words, "--store", store, check=False)[0] == 2


def test_the_script_names_split_and_merged_causes(store):
    faults(store, "mark", 1, "--note", "cause: a")
    faults(store, "mark", 2, "--note", "cause: a; b")
    done = subprocess.run(
        [sys.executable, ROOT / "corpora/causes.py", store], capture_output=True, text=True, check=True
    )
    assert done.stdout.splitlines() == [
        "merged: #2 command-maximum-crash holds a; b",
        "split: a is #1, #2",
        "2 faults, 2 causes: 1.50 faults for each cause",
    ]


def test_shards_read_the_store_and_report_adds_them(store, tmp_path):
    target = build(tmp_path / "build", "maximum", "int8-min", "int16-max")
    before = (store / "store.db").read_bytes()
    for shard in (1, 2):
        assert night(tmp_path, target, "--shard", f"{shard}/2", out=f"shards/{shard}")[0] == 1
    assert (store / "store.db").read_bytes() == before
    for _ in range(2):
        status, merged = tosafuzz(
            "report", tmp_path / "shards", "--store", store, "--junit", tmp_path / "j.xml", check=False
        )
        assert (status, merged["missing"], merged["seed"]) == (1, [], 2)
        assert failures_in(tmp_path / "j.xml") == {"command-clamp", "command-clamp-int16"}
        assert [f["news"] for f in faults(store)] == ["back", "known", "new"]
        assert page_data(store)["all_runs"] == 3


def test_links_of_a_history_last(tmp_path):
    for number, bug in enumerate(("maximum", "int8-min")):
        out = tmp_path / f"night{number}"
        tosafuzz(
            "fuzz", "--target", build(tmp_path / "build", bug), *SMALL, "--seed", number, "--out", out, check=False
        )
        tosafuzz("report", out, "--out", tmp_path / "site", "--history", tmp_path / "history.db", check=False)
    listed = page_data(tmp_path / "site")["faults"]
    assert [(tmp_path / "site" / f["folder"] / f["report"]).exists() for f in listed] == [True, True]


def test_a_history_of_the_first_release_is_taken_in_whole(tmp_path):
    sample = shutil.copytree(ROOT / "testing/samples/0.1.0", tmp_path / "sample")
    before = (sample / "history.db").read_bytes()
    listed = faults(tmp_path / "store", "import", sample / "history.db", sample / "vela")
    assert (sample / "history.db").read_bytes() == before
    names = {f"#{f['id']}": f["name"] for f in listed}
    query = "SELECT fingerprint, fault, evidence, failures FROM sightings JOIN runs ON run = id"
    with (
        contextlib.closing(sqlite3.connect(sample / "history.db")) as old,
        contextlib.closing(sqlite3.connect(tmp_path / "store/store.db")) as new,
    ):
        kept = {(run, names[fault], *rest) for run, fault, *rest in new.execute(query)}
        assert kept >= set(old.execute(query)) > set()
        for table in ("benches", "coverage"):
            assert (
                new.execute(f"SELECT count(*) FROM {table}").fetchone()
                >= old.execute(f"SELECT count(*) FROM {table}").fetchone()
            )
    assert any(f["cases"] for f in listed)


def start(folder, target, out, **options):
    words = ["fuzz", "--target", target, *SMALL, "--store", folder / "store", "--out", folder / out]
    return subprocess.Popen([PROGRAM, *map(str, words)], stdout=subprocess.DEVNULL, **options)


def test_two_writers_take_two_seeds_and_list_each_fault_once(tmp_path):
    target = build(tmp_path / "build", "maximum", "int8-min")
    assert 1 in [process.wait() for process in [start(tmp_path, target, out) for out in "ab"]]
    assert sorted(f["name"] for f in faults(tmp_path / "store")) == ["command-clamp", "command-maximum-crash"]
    assert sorted(run["seed"] for run in page_data(tmp_path / "store")["runs"]) == ["0", "1"]


def test_a_writer_that_is_killed_or_runs_out_of_disk_changes_all_or_nothing(two_faults, tmp_path):
    target = build(tmp_path / "build", "maximum", "int8-min", "int16-max")
    shutil.copytree(two_faults, tmp_path / "store")
    night(tmp_path, target, "--shard", "1/1", out="shard")
    words = [PROGRAM, "report", tmp_path / "shard", "--store", tmp_path / "store", "--out", tmp_path / "merged"]
    before, after = ["fixed", "new"], ["back", "known", "new"]

    def limit_files(size):
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    def trial(disturb, **options):
        shutil.rmtree(tmp_path / "store")
        shutil.copytree(two_faults, tmp_path / "store")
        process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
        disturb(process)
        process.wait()
        state = [f["news"] for f in faults(tmp_path / "store")]
        assert state in (before, after)
        assert subprocess.run(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).returncode == 1
        assert [f["news"] for f in faults(tmp_path / "store")] == after
        assert (tmp_path / "store/faults/3/test.tosa").exists()
        return state

    def kill_while_writing(process):
        # The journal is there from a transaction's first change to its commit.
        while process.poll() is None and not (tmp_path / "store/store.db-journal").exists():
            pass
        time.sleep(moments.uniform(0, 0.1) ** 2 * 5)
        process.kill()

    moments = random.Random(0)
    assert before in [trial(kill_while_writing) for _ in range(25)]
    for size in (20000, 60000, 200000):
        assert trial(lambda _: None, preexec_fn=lambda size=size: limit_files(size)) == before
