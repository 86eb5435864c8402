"""The smoke test that every target passes, and what is particular to MLIR, IREE and the upgrade gate."""

import shlex
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from peers import (
    ARM_PROGRAMS,
    CORPUS,
    IREE,
    OLDER_VELA,
    PROGRAM,
    REFERENCE_MODEL,
    ROOT,
    VELA,
    installed,
    ordinary_outcomes,
    stored_findings,
    tosafuzz,
)

TARGETS = {
    "builtin": "builtin",
    "oracle": "oracle",
    "vela": f"vela:npu=ethos-u85-256,path={VELA}",
    "refmodel": f"refmodel:path={REFERENCE_MODEL}",
    "mlir": "mlir",
    "iree": f"iree:path={IREE}",
    "command": f"command:path={ROOT}/examples/command/backend.py",
}
TESTED_ELSEWHERE = ("compiled", "python", "tflm")  # In test_containers.py, python/tests and test_tflm.py.
INSTALLERS = {
    "vela": "pip install ethos-u-vela",
    "refmodel": "pip install tosa-tools",
    "mlir": "apt install mlir-22-tools",
    "iree": "pip install iree-base-compiler iree-base-runtime",
    "command": "path=",
}
SMOKE = """
input %"x <1>": i32[2,3]
input %y: i32[1,3]
%sum: i32[2,3] = ADD(%"x <1>", %y)
%most: i32[2,3] = MAXIMUM(%sum, i32[2,1]=[-3,70])
output(%most, %sum)
"""


def target_named(name):
    if name == "mlir":
        installed("mlir-opt-22", "mlir-22-tools")
    if name == "iree":
        installed(IREE, "IREE")
    return TARGETS[name]


def test_no_target_is_left_out():
    _, answer = tosafuzz("fuzz", "--target", "nothing", check=False)
    assert set(answer["error"].split("the names are ")[1].split(", ")) == {*TARGETS, *TESTED_ELSEWHERE}


@pytest.mark.parametrize("name", TARGETS)
def test_smoke(name, tmp_path):
    folder = tmp_path / "a folder, é"
    folder.mkdir()
    (folder / "graph.txt").write_text(SMOKE)
    x, y = np.array([[1, -20, 300], [40, 50, 60]], np.int32), np.array([[10, 11, 12]], np.int32)
    np.save(folder / "x.npy", x)
    np.save(folder / "y.npy", y)
    inputs = ["--input", folder / "x.npy", "--input", folder / "y.npy"]
    _, checked = tosafuzz("check", folder / "graph.txt", "--target", target_named(name), *inputs, "--out", folder)
    assert checked["kind"] == "agreed"
    assert np.load(folder / "output0.npy").tolist() == [[11, -3, 312], [70, 70, 72]]
    assert np.load(folder / "output1.npy").tolist() == (x + y).tolist()
    assert bool(checked["version"]) == (name not in ("builtin", "oracle"))
    # Its own name makes it again, and it knows its keys.
    assert (
        tosafuzz("check", folder / "graph.txt", "--target", checked["target"], *inputs)[1]["target"]
        == checked["target"]
    )
    wrong = checked["target"] + (",colour=red" if ":" in checked["target"] else ":colour=red")
    status, answer = tosafuzz("check", folder / "graph.txt", "--target", wrong, check=False)
    assert (status, "unknown key 'colour'" in answer["error"]) == (2, True)


@pytest.mark.parametrize("name", INSTALLERS)
def test_a_missing_peer_comes_with_advice(name, tmp_path):
    # A copy, since the program also looks for Vela beside itself.
    program = shutil.copy(PROGRAM, tmp_path)
    done = subprocess.run([program, "fuzz", "--target", name], env={"PATH": ""}, capture_output=True, text=True)
    assert done.returncode == 2
    assert INSTALLERS[name] in done.stderr


def test_arms_validator_takes_our_mlir_text(tmp_path):
    tosafuzz("gen", "--cases", 25, "--out", tmp_path)
    tosafuzz("gen", "--cases", 25, "--seed", 1, "--profile", "fp", "--out", tmp_path)
    parts = []
    for case in sorted(tmp_path.iterdir()):
        tosafuzz("convert", case, "-o", case / "test.mlir")
        parts.append((case / "test.mlir").read_text())
    command = [ARM_PROGRAMS / "tosa-opt", "--split-input-file"]
    done = subprocess.run(command, input="// -----\n".join(parts), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[:2000]
    assert done.stdout.count("func.func @main") == 50


def test_mlir_passes_every_integer_row_but_for_its_known_faults():
    _, matrix = tosafuzz("conform", "--target", target_named("mlir"), "--cases", 1, check=False)
    others = {row["operator"] for row in matrix["rows"] if row["status"] != "passed"}
    assert others <= {"RESIZE", "TRANSPOSE_CONV2D", "VARIABLE_WRITE"}


def batched_and_alone(name, real, spy, cases, operators):
    """Runs one campaign with one job, and with a job for each case, through a script at `spy` that logs the calls.

    Returns the digest, the number of compared cases and the log of each.
    """
    calls = spy.with_name("calls")
    spy.write_text(f'#!/bin/sh\necho "$*" >>{calls}\nexec {real} "$@"\n')
    spy.chmod(0o755)
    for jobs in (1, cases):
        calls.write_text("")
        options = ["--cases", cases, "--seed", 4, "--max-operators", operators, "--jobs", jobs]
        _, summary = tosafuzz("fuzz", "--target", f"{name}:path={spy}", *options, "--out", spy.with_name("out"))
        yield summary["digest"], summary["compared"], calls.read_text()


def test_mlir_batches_graphs_without_changing_any_result(tmp_path):
    real = installed("mlir-opt-22", "mlir-22-tools").resolve()
    (tmp_path / "bin").mkdir()
    (tmp_path / "lib").symlink_to(real.parents[1] / "lib")
    (tmp_path / "bin/mlir-runner").symlink_to(real.with_name("mlir-runner"))
    batched, alone = batched_and_alone("mlir", real, tmp_path / "bin/mlir-opt", cases=8, operators=4)
    assert batched[:2] == alone[:2]
    assert batched[1] >= 6
    assert "--split-input-file" in batched[2]
    assert "--split-input-file" not in alone[2]
    assert batched[2].count("\n") < alone[2].count("\n")


def test_iree_batches_graphs_without_changing_any_result(tmp_path):
    real = installed(IREE, "IREE")
    (tmp_path / "iree-run-module").symlink_to(real.with_name("iree-run-module"))
    batched, alone = batched_and_alone("iree", real, tmp_path / "iree-compile", cases=4, operators=2)
    assert batched[:2] == alone[:2]
    assert batched[2].count("\n") < alone[2].count("\n")


def test_a_fault_of_mlir_is_reduced_to_its_pass_and_repeats_without_us(tmp_path):
    case = ROOT / "corpora/mlir/mlir-depthwise-conv2d-padded-internal-error"
    target = target_named("mlir") + ":passes=cse+decompose+canonicalize,lower=hwcf"
    status, finding = tosafuzz("reduce", case, "--target", target, "--out", tmp_path, check=False)
    assert (status, finding["target"], finding["stage"]) == (1, "mlir:passes=decompose", "MLIR passes")
    command = shlex.split((tmp_path / "README.md").read_text().splitlines()[-1])
    alone = subprocess.run(["mlir-opt-22", *command[1:]], cwd=tmp_path, capture_output=True, text=True)
    assert "'tosa.pad' op expect input and output to have same element type" in alone.stderr


@pytest.mark.parametrize("name", ["mlir", "iree"])
def test_the_corpus_fails_as_recorded_and_arms_model_sides_with_us(name):
    _, replayed = tosafuzz("replay", ROOT / "corpora" / name, "--target", target_named(name))
    assert replayed["failed_as_expected"] == replayed["cases"] > 0
    _, arm = tosafuzz("replay", ROOT / "corpora" / name, "--target", TARGETS["refmodel"])
    assert {result["outcome"] for result in arm["results"]} == {"agreed"}
    page = (ROOT / "docs/faults.md").read_text()
    for case in (ROOT / "corpora" / name).iterdir():
        assert f"corpora/{name}/{case.name})" in page


def test_the_gate_shows_what_the_corpus_records_of_two_releases(tmp_path):
    old, new = f"vela:path={OLDER_VELA}", f"vela:path={VELA}"
    pages = ["--junit", tmp_path / "junit.xml", "--markdown", tmp_path / "summary.md"]
    status, gate = tosafuzz("replay", CORPUS, "--target", old, "--against", new, *pages, check=False)
    broke = []
    for name, finding in stored_findings().items():
        releases = ordinary_outcomes(finding)
        if releases["5.2.0"] not in ("agreed", "skipped") and releases["5.1.0"] in ("agreed", "skipped"):
            broke.append(str(CORPUS / name))
    assert (status, gate["broke"]) == (1, broke)
    assert broke
    failures = ElementTree.parse(pages[1]).findall(".//testcase[failure]")
    failed = {f"{ROOT}/corpora/{each.get('name')}" for each in failures}
    assert failed - set(gate["newly_refused"]) == {*broke, *gate["moved_to_cpu"], *gate["grew"]}
    assert f"broke {len(broke)}" in pages[3].read_text()
    _, back = tosafuzz("replay", *broke, "--target", new, "--against", old, check=False)
    assert sorted(back["fixed"] + back["newly_refused"]) == broke


def test_the_gates_figures_are_velas_own(tmp_path):
    tosafuzz("gen", "--cases", 1, "--ops", "conv2d,rescale", "--seed", 2, "--out", tmp_path / "cases")
    small, large = f"vela:npu=ethos-u85-128,path={VELA}", f"vela:npu=ethos-u85-2048,path={VELA},via=command"
    _, gate = tosafuzz("replay", tmp_path / "cases", "--target", small, "--against", large, check=False)
    for side, npu in (("before", "ethos-u85-128"), ("after", "ethos-u85-2048")):
        model = next((tmp_path / "cases").glob("*/test.tosa"))
        command = [VELA, "--accelerator-config", npu, "--output-dir", tmp_path / npu, "--output-format", "raw", model]
        subprocess.run(command, check=True, capture_output=True)
        table = dict(
            zip(*(line.split(",") for line in next((tmp_path / npu).glob("*.csv")).read_text().split()), strict=True)
        )
        raw = np.load(tmp_path / npu / "test_vela.npz")
        assert gate["costs"]["estimated_cycles"][side] == int(float(table["cycles_total"]))
        assert gate["costs"]["constant_bytes"][side] == raw["weight_data"].nbytes
        assert gate["costs"]["stream_bytes"][side] == pytest.approx(raw["cmd_data"].nbytes, abs=64)
