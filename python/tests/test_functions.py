"""Python functions as targets."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tosafuzz
from peers import identical

GRAPH = """
input %x: i32[2,3]
%a: i32[2,3] = BITWISE_NOT(%x)
%b: i32[2,3] = CLZ(%a)
%y: i32[2,3] = ADD(%b, %b)
output(%y)
"""


def wrong_after_clz(case):
    outputs = tosafuzz.run(case)
    return [np.bitwise_not(output) for output in outputs] if "CLZ" in case.operators else outputs


def raising(error):
    def function(case):
        raise error

    return function


@pytest.mark.parametrize(
    ("function", "kind", "detail"),
    [
        (tosafuzz.run, "agreed", ""),
        (lambda case: case.expected[0].astype(np.int64), "agreed", ""),
        (wrong_after_clz, "wrong_result", ""),
        (lambda case: [], "lost_io", "gives 0 outputs, but the graph has 1"),
        (lambda case: case.expected[0].T, "lost_io", "output 0"),
        (lambda case: None, "internal_error", "NoneType"),
        (lambda case: os.kill(os.getpid(), signal.SIGKILL), "crash", ""),
        (lambda case: sys.exit(0), "internal_error", "SystemExit"),
        (raising(KeyError("axis")), "internal_error", "KeyError: 'axis'"),
        (raising(NotImplementedError("no CLZ")), "skipped", "no CLZ"),
        (raising(tosafuzz.Unsupported("no CLZ")), "skipped", "no CLZ"),
    ],
)
def test_each_ending_has_its_kind(function, kind, detail):
    checked = tosafuzz.check(tosafuzz.Case.from_text(GRAPH), function)
    assert (checked.kind, bool(checked)) == (kind, kind == "agreed")
    assert detail in checked.detail


def test_a_target_may_be_a_string():
    case = tosafuzz.Case.from_text("input %x: i32[2,3] %y: i32[2,3] = ADD(%x, %x) output(%y)")
    assert tosafuzz.check(case, "builtin:npu=ethos-u65-256", np.zeros((2, 3), int)).report["stage"] == "simulator"
    with pytest.raises(tosafuzz.BadInput, match="unknown target 'nothing'"):
        tosafuzz.check(case, "nothing")


def test_reduction_leaves_the_operator_at_fault(tmp_path):
    case = tosafuzz.Case.from_text(GRAPH)
    assert tosafuzz.reduce(case, tosafuzz.run, out=tmp_path / "none") is None
    finding = tosafuzz.reduce(case, wrong_after_clz, out=tmp_path / "small")
    assert finding.kind == "wrong_result"
    assert tosafuzz.load(finding.folder).operators == ["CLZ"]


def test_a_campaign_finds_the_fault_and_the_next_knows_it(tmp_path):
    first = tosafuzz.fuzz(wrong_after_clz, cases=150, max_operators=8, out=tmp_path / "first")
    assert first.cases == 150
    assert first.findings
    for finding in first.findings:
        small = tosafuzz.load(finding.folder)
        assert "CLZ" in small.operators
        assert not identical(wrong_after_clz(small), small.expected)
    second = tosafuzz.fuzz(wrong_after_clz, cases=150, max_operators=8, known=first.folder, out=tmp_path / "second")
    assert {f.name for f in second.findings if not f.report.get("known")}.isdisjoint(f.name for f in first.findings)


def test_a_function_gets_only_what_it_declares(tmp_path):
    @tosafuzz.supports(operators=["ADD", "MAXIMUM"], types=["i32"], version="7")
    def narrow(case):
        assert set(case.operators) <= {"ADD", "MAXIMUM"}
        return tosafuzz.run(case)

    summary = tosafuzz.fuzz(narrow, cases=50, out=tmp_path)
    assert (summary.compared, summary.findings) == (50, [])
    checked = tosafuzz.check(tosafuzz.Case.from_text(GRAPH), narrow)
    assert (checked.kind, checked.report["version"]) == ("skipped", "7")


def test_a_campaign_that_compares_nothing_fails(tmp_path):
    with pytest.raises(tosafuzz.BadInput, match="nothing was compared"):
        tosafuzz.fuzz(raising(NotImplementedError()), cases=5, out=tmp_path)


def test_the_command_imports_a_function(tmp_path):
    def check(name):
        command = [sys.executable, "-B", "-m", "tosafuzz", "check", "graph.txt", "--json"]
        done = subprocess.run([*command, "--target", f"python:function={name}"], cwd=tmp_path, capture_output=True)
        return done.returncode, json.loads(done.stdout)

    (tmp_path / "graph.txt").write_text(GRAPH)
    (tmp_path / "mine.py").write_text("def zeros(case):\n    print('chatter')\n    return case.inputs[0] * 0 - 1\n")
    status, report = check("mine:zeros")
    assert (status, report["kind"], report["target"]) == (1, "wrong_result", "python:function=mine:zeros")
    status, report = check("mine:nothing")
    assert (status, "cannot import mine:nothing" in report["error"]) == (2, True)


class Threaded:
    """It starts a thread on first use, which a later fork would lack."""

    pool = None

    def run(self, case):
        self.pool = self.pool or ThreadPoolExecutor(1)
        return self.pool.submit(wrong_after_clz, case).result()


def test_a_function_may_start_threads(tmp_path):
    function = tosafuzz.supports(operators="CLZ,ADD,BITWISE_NOT")(Threaded().run)
    (finding,) = tosafuzz.fuzz(function, cases=20, max_operators=4, jobs=1, out=tmp_path).findings
    assert (finding.kind, tosafuzz.load(finding.folder).operators) == ("wrong_result", ["CLZ"])


def test_a_function_can_end_its_own_programs():
    def stops_a_server(case):
        server = subprocess.Popen(["sleep", "5"])
        server.terminate()
        assert server.wait() == -signal.SIGTERM
        return tosafuzz.run(case)

    assert tosafuzz.check(tosafuzz.Case.from_text(GRAPH), stops_a_server)


@pytest.mark.parametrize("target", ["'builtin'", "tosafuzz.run"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_campaign_ends_in_order_with_its_caller(target, number, tmp_path):
    def wait_for(file):
        deadline = time.monotonic() + 60
        while not file.exists():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    script = "import signal, tosafuzz; signal.signal(signal.SIGINT, signal.default_int_handler); "
    script += f"tosafuzz.fuzz({target}, time=100, jobs=1, out='.')"
    caller = subprocess.Popen([sys.executable, "-B", "-c", script], cwd=tmp_path, stderr=subprocess.DEVNULL)
    wait_for(tmp_path / "summary.json")
    caller.send_signal(number)
    assert caller.wait() == -number
    wait_for(tmp_path / "index.html")
    assert json.loads((tmp_path / "summary.json").read_text())["interrupted"]


def test_a_resumed_campaign_keeps_its_settings(tmp_path):
    tosafuzz.fuzz("oracle", cases=10, seed=5, profile="fp", out=tmp_path)
    report = tosafuzz.fuzz(cases=20, out=tmp_path, options=["--resume"]).report
    assert (report["cases"], report["seed"], report["targets"]) == (20, 5, ["oracle"])
