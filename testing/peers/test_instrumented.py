"""Evidence from inside a compiler: the built-in one with seeded faults, and small C programs under the sanitizers."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from browser import chromium
from peers import PROGRAM, ROOT, installed, tosafuzz

COMPILER = Path(PROGRAM).with_name("tosafuzz_instrumented")
EVIDENCE = ROOT / "targets/evidence/tosafuzz_evidence.c"
SEEDED = "targets/tests/instrumented_compiler.cpp"
OPERATORS = ["CLAMP", "ADD", "SUB", "MAXIMUM", "MINIMUM", "IDENTITY", "RESCALE"]
WRONG = """input %x: i8[4,8] const %z: i8[1] = 0
%a: i8[4,8] = IDENTITY(%x)
%b: i8[4,8] = RESCALE(%a, i32[1]=1100000000, i8[1]=30, %z, %z) {scale32=true, rounding_mode=SINGLE_ROUND}
%c: i8[4,8] = CLAMP(%b) {min_val=-50, max_val=-3} output(%c)"""
SUB = "input %x: i32[3,4] input %y: i32[3,4] %z: i32[3,4] = SUB(%x, %y) output(%z)"
FAULTY_C = """\
#include <assert.h>
#include <stdlib.h>
#include <string.h>
int read_past(volatile int *cells) { return cells[4]; }
int add_one(volatile int value) { return value + 1; }
int main(void) {
  const char *fault = getenv("FAULT");
  if (!strcmp(fault, "address")) return read_past(calloc(4, sizeof(int)));
  if (!strcmp(fault, "undefined")) return add_one(2147483647) & 1;
  assert(strcmp(fault, "assertion"));
  return 5;
}
"""


def script(file, line, **declaration):
    file.write_text(f"#!/bin/sh\n{line}\n")
    file.chmod(0o755)
    file.with_suffix(".json").write_text(json.dumps(declaration))
    return f"command:path={file}"


def compiler(folder, faults, ordinary_faults=None):
    """The target strings of the instrumented build and of the ordinary one."""
    common = {"stays_up": True, "operators": OPERATORS, "types": ["i8", "i32"]}
    own = faults if ordinary_faults is None else ordinary_faults
    ordinary = script(folder / "ordinary.sh", f"unset TOSAFUZZ_EVIDENCE; FAULTS={own} exec {COMPILER}", **common)
    scope = {"source": str(ROOT), "foreign": ["build/*", "tosa/*", "formats/*", "include/*"], "ordinary": "ordinary.sh"}
    return script(folder / "checked.sh", f"FAULTS={faults} exec {COMPILER}", **common, **scope), ordinary


def reduced(folder, graph, target):
    (folder / "graph.txt").write_text(graph)
    status, finding = tosafuzz("reduce", folder / "graph.txt", "--target", target, "--out", folder / "out", check=False)
    assert status == 1, finding
    return finding


def line_of(text):
    return next(k + 1 for k, line in enumerate((ROOT / SEEDED).read_text().splitlines()) if text in line)


def campaign(target, out, *options, cases=150):
    return tosafuzz(
        "fuzz", "--target", target, "--cases", cases, "--max-operators", 4, "--out", out, *options, check=False
    )


def test_crashes_are_grouped_by_their_stacks(tmp_path):
    target, _ = compiler(tmp_path, "assert,crash", "crash")
    status, summary = campaign(target, tmp_path / "out")
    found = {each["name"]: each for each in summary["findings"]}
    # One assertion has two callers, and one crash has two operators.
    assert (status, sorted(found)) == (
        1,
        ["command-check-rank-assertion", "command-check-rank-assertion-2", "command-count-extremes-crash"],
    )
    crash = found["command-count-extremes-crash"]
    assert crash["frames"][0] == {
        "function": "tosafuzz::seeded::count_extremes",
        "file": SEEDED,
        "line": line_of("++*count"),
    }
    assert (crash["ordinary"]["kind"], "caught_by" in crash) == ("crash", False)
    assert {each["parts"][0]["operator"] for each in crash["triggers"]} == {"MAXIMUM", "MINIMUM"}
    assertions = [each for name, each in found.items() if "assertion" in name]
    assert {each["frames"][1]["function"].split("::")[-1] for each in assertions} == {"plan_add", "plan_sub"}
    for each in assertions:
        assert (each["detail"], each["caught_by"]) == ("Assertion `rank < 2' failed", "assertion")
        assert each["ordinary"]["kind"] == "agreed"
    report = (tmp_path / "out/findings/command-check-rank-assertion/README.md").read_text()
    assert f"check_rank, {SEEDED}:{line_of('assert(rank')}" in report
    assert "the ordinary build: agreed" in report
    assert str(ROOT) not in report + json.dumps(summary)

    status, again = campaign(target, tmp_path / "again", "--known", tmp_path / "out", "--seed", 1)
    assert (status, again["findings"]) == (0, [])


def test_an_ordinary_build_cannot_show_that_an_assertion_is_fixed(tmp_path):
    target, ordinary = compiler(tmp_path, "assert", "")
    reduced(tmp_path, SUB, target)
    result = tosafuzz("replay", tmp_path / "out", "--target", ordinary, check=False)[1]["results"][0]
    assert (result["outcome"], "instrumented" in result["reason"]) == ("skipped", True)
    assert (
        campaign(ordinary, tmp_path / "a", "--known", tmp_path / "out", cases=20)[1]["known"][0]["status"]
        == "not_checked"
    )
    target, _ = compiler(tmp_path, "")
    assert campaign(target, tmp_path / "b", "--known", tmp_path / "out", cases=20)[1]["known"][0]["status"] == "fixed"


def test_a_known_wrong_result_is_no_worse_for_tripping_an_assertion(tmp_path):
    target, ordinary = compiler(tmp_path, "assert,swap", "swap")
    shutil.copytree(reduced(tmp_path, SUB, target) and tmp_path / "out", tmp_path / "caught")
    assert json.loads((tmp_path / "caught/finding.json").read_text())["ordinary"]["kind"] == "wrong_result"
    assert reduced(tmp_path, SUB, ordinary)["kind"] == "wrong_result"
    for known, other in ((tmp_path / "out", target), (tmp_path / "caught", ordinary)):
        summary = campaign(other, tmp_path / "night", "--known", known, cases=1)[1]
        assert (summary["known"][0]["status"], summary["known"][0].get("news", "none")) == ("fails", "none")


def test_an_assertion_on_an_invalid_graph_is_no_worse_where_the_ordinary_build_accepts_it(tmp_path):
    ordinary = script(tmp_path / "ordinary.sh", "exit 0")
    build_faulty(tmp_path, "gcc")
    target = script(tmp_path / "run.sh", f"FAULT=assertion exec {tmp_path}/faulty", source=".", ordinary="ordinary.sh")
    (finding,) = campaign(target, tmp_path / "out", "--invalid", cases=1)[1]["findings"]
    assert (finding["caught_by"], finding["ordinary"]["kind"]) == ("assertion", "accepted_invalid")
    (known,) = campaign(ordinary, tmp_path / "night", "--invalid", "--known", tmp_path / "out", cases=1)[1]["known"]
    assert (known["status"], known.get("news", "none")) == ("fails", "none")


def test_a_wrong_result_names_its_function_and_a_passing_neighbour(tmp_path):
    target, ordinary = compiler(tmp_path, "wrong")
    finding = reduced(tmp_path, WRONG, target)
    assert (finding["functions"][0]["function"], finding["functions"][0]["file"]) == (
        "tosafuzz::seeded::widen_clamp",
        SEEDED,
    )
    assert {"without the RESCALE", "without the CLAMP"} <= set(finding["passes"])
    report = (tmp_path / "out/README.md").read_text()
    assert "passes without the CLAMP" in report
    assert "max_val=127" in report.split("after the compiler's optimiser")[1]
    operations = report.split("## Operations")[1].split("##")[0]
    assert "ifm int8" in operations
    assert "IFM_BASE0" not in operations
    # All but the functions need no instrumented build.
    plain = reduced(tmp_path, WRONG, ordinary)
    assert plain["passes"] == finding["passes"]
    assert "functions" not in plain


def build_faulty(tmp_path, cc):
    (tmp_path / "faulty.c").write_text(FAULTY_C)
    flags = [
        "-O1",
        "-gdwarf-4",
        "-fsanitize-coverage=trace-pc",
        "-fsanitize=address,undefined",
        "-fno-sanitize=object-size",
    ]
    subprocess.run([installed(cc, cc), *flags, "faulty.c", EVIDENCE, "-o", "faulty"], cwd=tmp_path, check=True)


@pytest.mark.parametrize("cc", ["gcc", "clang-19"])
def test_a_sanitizers_report_has_frames(tmp_path, cc):
    build_faulty(tmp_path, cc)
    (tmp_path / "graph.txt").write_text(SUB)
    for fault, caught_by, words, function, line in (
        ("address", "AddressSanitizer", "heap-buffer-overflow", "read_past", 4),
        ("undefined", "UndefinedBehaviorSanitizer", "signed integer overflow", "add_one", 5),
    ):
        # The script hides the signal, as many do.
        target = script(tmp_path / "run.sh", f"FAULT={fault} {tmp_path}/faulty || exit 1", source=".")
        result = tosafuzz("check", tmp_path / "graph.txt", "--target", target, check=False)[1]
        assert (result["kind"], result["caught_by"], words in result["detail"]) == ("crash", caught_by, True)
        assert result["frames"][0] == {"function": function, "file": "faulty.c", "line": line}
    target = script(tmp_path / "run.sh", f"FAULT=none exec {tmp_path}/faulty")
    assert tosafuzz("check", tmp_path / "graph.txt", "--target", target, check=False)[1]["kind"] == "skipped"


def test_a_known_fault_hides_no_crash_that_only_shares_its_case_or_its_stack(tmp_path):
    build_faulty(tmp_path, "gcc")

    def night(fault, *options):
        target = script(tmp_path / "run.sh", f"FAULT={fault} exec {tmp_path}/faulty", source=".", operators=["SUB"])
        summary = campaign(target, tmp_path / "out", "--store", tmp_path / "store", *options, cases=2)[1]
        assert [each["news"] for each in summary["known"] if each["news"] != "none"] == []
        return summary["findings"]

    assert [each["name"] for each in night("assertion")] == ["command-main-assertion"]
    assert [each["name"] for each in night("undefined")] == ["command-add-one-undefined"]
    invalid = night("assertion", "--invalid")
    assert [each["name"] for each in invalid] == [f"command-main-assertion-{each['rule']}" for each in invalid] != []


def test_a_python_back_end_gives_its_traceback(tmp_path):
    (tmp_path / "lower.py").write_text("def lower():\n    raise KeyError('no rule')\n\n\nlower()\n")
    finding = reduced(tmp_path, SUB, script(tmp_path / "run.sh", f"exec {sys.executable} -IS {tmp_path}/lower.py"))
    assert [(each["function"], each["line"]) for each in finding["frames"]] == [("lower", 2), ("<module>", 5)]


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nights")
    target, _ = compiler(folder, "")
    return (
        folder,
        target,
        [campaign(target, folder / name, "--store", folder / "store", "--feedback", "on")[1] for name in "ab"],
    )


def test_feedback_keeps_cases_and_repeats(nights):
    folder, target, (first, _) = nights
    kept = [
        {each.name for each in (folder / name).glob("tosafuzz-feedback/command-tosa/*")} for name in ("a", "b", "store")
    ]
    assert len(kept[0]) > 10
    assert len(kept[1]) < len(kept[0])
    assert kept[2] == kept[0] | kept[1]
    assert tosafuzz("replay", folder / "store/tosafuzz-feedback", "--target", "oracle")[1]["compared"] == len(kept[2])
    again = campaign(target, folder / "again", "--jobs", 1, "--feedback", "on", cases=70)[1]
    again = campaign(target, folder / "again", "--resume")[1]
    without = campaign(target, folder / "without", "--feedback", "off")[1]
    assert first["digest"] == again["digest"] != without["digest"]
    assert not (folder / "without/tosafuzz-feedback").exists()


def test_lines_that_were_never_reached_are_shown_with_their_source(nights):
    folder, _, (first, second) = nights
    files = json.loads((folder / "b/coverage.json").read_text())["coverage"]["command source"]
    never = files[SEEDED]["never"]
    assert f"{line_of('++*count')} void count_extremes" in "\n".join(never)
    assert not any(line.startswith(f"{line_of('has_fault(std')} ") for line in never)
    assert not any(name.startswith("tosa/") for name in files)
    # No window is generated, and the second night begins with the first one's cases.
    assert (
        files["compiler/ethosu/lower_windows.cpp"]["reached"]
        < files["compiler/ethosu/lower_windows.cpp"]["possible"] / 2
    )
    for name, file in first["coverage"]["command source"].items():
        assert second["coverage"]["command source"][name]["reached"] >= file["reached"]
    with chromium(installed("chromium", "Chromium")) as tab:
        tab.open(folder / "store/index.html")
        tab.run("document.querySelector('nav a[href=\"#coverage\"]').click()")
        tab.run("document.querySelectorAll('details').forEach(each => each.open = true)")
        text = tab.run("document.querySelector('main').innerText")
        assert "void count_extremes" in text
        assert "Reached in each run" in text
        assert tab.complaints() == []


def test_windows_of_models_are_fuzzed(tmp_path):
    # The generator makes no axis of this length, and the program fails on it alone.
    (tmp_path / "model.txt").write_text(WRONG.replace("[4,8]", "[4,7919]"))
    line = f'! {PROGRAM} show "$1" | grep -q 7919 || exit 1; exit 5'
    target = script(tmp_path / "run.sh", line, operators=OPERATORS)
    assert campaign(target, tmp_path / "out", cases=12)[1]["failed"] == {}
    assert campaign(target, tmp_path / "out", "--models", tmp_path / "model.txt", cases=12)[1]["failed"] != {}
    status, answer = campaign("oracle", tmp_path / "out", "--models", tmp_path / "model.txt", "--from", "tflite")
    assert status == 2
    assert "no model for --from tflite" in json.dumps(answer)


def test_instrument_refuses_what_it_cannot_use(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/notes.txt").write_text("mine")
    for origin, out, words in (("5.2.0; ls", "new", "neither a release"), ("5.2.0", "mine", "neither empty")):
        status, answer = tosafuzz("instrument", origin, "--out", tmp_path / out, check=False)
        assert status == 2
        assert words in json.dumps(answer)
    assert [each.name for each in tmp_path.rglob("*")] == ["mine", "notes.txt"]
