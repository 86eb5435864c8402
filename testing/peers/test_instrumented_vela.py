"""An instrumented Vela 5.2.0. Building it takes minutes, so only `.ci/run --all` runs this file.

TOSAFUZZ_INSTRUMENTED may name the folder of such a build, with sanitizers, which is then brought up to date.
"""

import os

import pytest
from peers import CORPUS, stored_findings, tosafuzz


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    folder = os.environ.get("TOSAFUZZ_INSTRUMENTED") or tmp_path_factory.mktemp("vela")
    return tosafuzz("instrument", "5.2.0", "--out", folder)[1]["target"]


def stop_of(frames):
    """A sanitizer catches a null pointer before a helper in a header reads through it, so headers do not count."""
    return next((frame["file"], frame["line"]) for frame in frames if not frame["file"].endswith(".hpp"))


def test_every_crash_of_the_corpus_stops_in_the_function_that_it_names(target):
    crashes = {CORPUS / name: each for name, each in stored_findings().items() if each["kind"] == "crash"}
    results = tosafuzz("replay", *crashes, "--target", target)[1]["results"]
    elsewhere = {
        stored["name"]: (stored.get("caught_by"), now["caught_by"])
        for stored, now in zip(crashes.values(), results, strict=True)
        if stop_of(stored["frames"]) != stop_of(now["frames"])
    }
    # This graph also has the overflow of vela-can-be-fused-undefined, which comes first.
    assert elsewhere == {"vela-encode-bias48-assertion": ("assertion", "UndefinedBehaviorSanitizer")}


def test_the_corpus_is_no_worse_and_lines_are_counted(target, tmp_path):
    summary = tosafuzz("fuzz", "--target", target, "--known", CORPUS, "--cases", 30, "--out", tmp_path, check=False)[1]
    assert [each["name"] for each in summary["known"] if each.get("news", "none") != "none"] == []
    files = summary["coverage"]["vela source"]
    assert 19000 < sum(each["possible"] for each in files.values()) < 21000
    assert files["compiler/scheduler.cpp"]["reached"] > 500
    assert files["compiler/lstm.cpp"]["reached"] < 10


def test_a_wrong_result_names_its_function(target, tmp_path):
    # RewriteCast makes an ADD of a CAST, and a U55 saturates that.
    finding = tosafuzz("reduce", CORPUS / "u55-cast-narrowing", "--target", target, "--out", tmp_path, check=False)[1]
    assert finding["functions"][0]["function"] == "regor::GraphIrOptimiser::RewriteCast"
    assert "[ After Graph Optimization ]" in (tmp_path / "README.md").read_text()
