"""MLIR's text against LLVM's own printer, and the findings of the mlir and iree targets against LLVM's own tools."""

import json
import os
import shutil
import subprocess

import pytest
from peers import (
    ARM_PROGRAMS,
    IREE,
    PROGRAM,
    ROOT,
    in_parallel,
    installed,
    iree_target,
    mlir_target,
    tosafuzz,
    try_cases,
)

CORPUS = ROOT / "corpora/mlir"
LIT_CONFIGURATION = """
import lit.formats
config.name, config.suffixes, config.test_format = "findings", [".mlir"], lit.formats.ShTest()
config.environment["PATH"] = {path!r}
config.substitutions.append(("%mlir_c_runner_utils", {library!r}))
"""
ABS = """
// RUN: mlir-opt %s
func.func @main(%x: tensor<2xi32>) -> tensor<2xi32> {
  %y = tosa.abs %x : (tensor<2xi32>) -> tensor<2xi32>
  return %y : tensor<2xi32>
}
"""


def mlir_opt():
    return installed("mlir-opt-22", "mlir-22-tools").resolve()


def lit(tests, folder):
    """Runs files, given by name, with LLVM's lit. Returns the verdict and the output of each."""
    programs = mlir_opt().parent
    installed(programs / "FileCheck", "llvm-22-tools")
    folder.mkdir()
    library = next(programs.parent.glob("lib/libmlir_c_runner_utils.so*"))
    path = f"{programs}:{IREE.parent}:{os.defpath}"
    (folder / "lit.cfg").write_text(LIT_CONFIGURATION.format(path=path, library=str(library)))
    for name, text in tests.items():
        (folder / f"{name}.mlir").write_text(text)
    command = [programs / "lit", "-o", folder / "results.json", folder]
    subprocess.run(command, capture_output=True, env={"PATH": os.defpath, "LLVM_DISABLE_SYMBOLIZATION": "1"})
    results = json.loads((folder / "results.json").read_text())["tests"]
    return {each["name"].split()[-1].removesuffix(".mlir"): (each["code"], each["output"]) for each in results}


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    """Our text for graphs of both profiles."""
    folder = tmp_path_factory.mktemp("texts")
    tosafuzz("gen", "--cases", 25, "--out", folder)
    tosafuzz("gen", "--cases", 25, "--seed", 1, "--profile", "fp", "--out", folder)
    for case in folder.iterdir():
        tosafuzz("convert", case, "-o", case / "test.mlir")
    return sorted(folder.glob("*/test.mlir"))


def test_the_shared_cases_pass():
    done = try_cases("reach")
    assert done.returncode == 0, done.stdout + done.stderr


def test_arms_validator_takes_our_text(texts):
    command = [ARM_PROGRAMS / "tosa-opt", "--split-input-file"]
    parts = "// -----\n".join(file.read_text() for file in texts)
    done = subprocess.run(command, input=parts, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[:2000]
    assert done.stdout.count("func.func @main") == 50


@pytest.mark.parametrize("form", [[], ["--mlir-print-op-generic", "--mlir-print-debuginfo"], ["--emit-bytecode"]])
def test_what_llvm_prints_reads_as_the_same_graph(texts, form):
    def is_same(file):
        theirs, ours = file.with_name("theirs.mlir"), file.with_name("ours.mlir")
        subprocess.run([mlir_opt(), file, *form, "-o", theirs], check=True)
        tosafuzz("convert", theirs, "-o", ours)
        return ours.read_text() == file.read_text()

    assert [file for file, same in zip(texts, in_parallel(is_same, texts), strict=True) if not same] == []


def test_a_plain_report_needs_no_mlir_and_bytecode_says_that_it_does(tmp_path):
    (tmp_path / "report.mlir").write_text(ABS)
    subprocess.run([mlir_opt(), "report.mlir", "--emit-bytecode", "-o", "report.mlirbc"], cwd=tmp_path, check=True)
    text, bytecode = (
        subprocess.run([PROGRAM, "run", tmp_path / name], env={"PATH": ""}, capture_output=True, text=True)
        for name in ("report.mlir", "report.mlirbc")
    )
    assert (text.returncode, bytecode.returncode, "mlir-opt" in bytecode.stderr) == (0, 2, True)


def test_each_command_takes_the_text(tmp_path):
    report = tmp_path / "report.mlir"
    tosafuzz("convert", CORPUS / "mlir-mul-constant-operand", "-o", report)
    target = ["--target", mlir_target()]
    assert tosafuzz("check", report, *target, check=False)[1]["kind"] == "wrong_result"
    assert tosafuzz("reduce", report, *target, "--out", tmp_path / "out", check=False)[1]["kind"] == "wrong_result"
    _, replayed = tosafuzz("replay", report, *target, check=False)
    assert [result["outcome"] for result in replayed["results"]] == ["wrong_result"]


def test_mlir_passes_every_integer_row_but_for_its_known_faults():
    _, matrix = tosafuzz("conform", "--target", mlir_target(), "--cases", 1, check=False)
    others = {row["operator"] for row in matrix["rows"] if row["status"] != "passed"}
    assert others <= {"RESIZE", "TRANSPOSE_CONV2D", "VARIABLE_WRITE"}


def test_a_row_that_the_draft_has_gained_since_llvms_release_is_no_alarm():
    _, matrix = tosafuzz("conform", "--target", mlir_target(), "--extensions", "int64", "--ops", "cast", "--cases", 1)
    statuses = {row["types"]: row["status"] for row in matrix["rows"]}
    assert (statuses["bool i64"], statuses["i32 i64"]) == ("refused", "passed")


def test_the_fork_server_changes_no_result(tmp_path):
    # A script cannot be served.
    (tmp_path / "bin").mkdir()
    (tmp_path / "lib").symlink_to(mlir_opt().parents[1] / "lib")
    for name in ("mlir-opt", "mlir-runner"):
        (tmp_path / "bin" / name).write_text(f'#!/bin/sh\nexec {mlir_opt().with_name(name)} "$@"\n')
        (tmp_path / "bin" / name).chmod(0o755)
    tosafuzz("gen", "--cases", 16, "--max-operators", 8, "--seed", 4, "--out", tmp_path / "cases")
    shutil.copytree(CORPUS / "mlir-resize", tmp_path / "cases/resize")
    served, started = (
        [(each["outcome"], each["detail"]) for each in tosafuzz("replay", *words, check=False)[1]["results"]]
        for words in ([tmp_path / "cases", "--target", name] for name in ("mlir", f"mlir:path={tmp_path}/bin/mlir-opt"))
    )
    assert served == started
    assert {outcome for outcome, _ in served} >= {"agreed", "wrong_result"}


@pytest.mark.parametrize(
    ("case", "options", "needed", "step"),
    [
        # The validator only reports this one.
        (
            "depthwise-conv2d-padded-internal-error",
            "passes=cse+decompose+canonicalize,lower=hwcf",
            "passes=decompose",
            "tosa-optional-decompositions",
        ),
        ("transpose-conv2d", "passes=cse+decompose+canonicalize", "passes=decompose", "tosa-optional-decompositions"),
        ("resize", "passes=fold+cse,linalg=linalg-fuse-elementwise-ops", "passes=none", "tosa-to-linalg"),
        (
            "affine-loop-fusion",
            "loops=convert-linalg-to-affine-loops+affine-loop-fusion+cse",
            "passes=none,loops=convert-linalg-to-affine-loops+affine-loop-fusion",
            "affine-loop-fusion",
        ),
    ],
)
def test_a_fault_is_reduced_to_its_pass_and_its_test_fails_only_with_that_pass(tmp_path, case, options, needed, step):
    words = [CORPUS / f"mlir-{case}", "--target", f"{mlir_target()}:{options}", "--out", tmp_path / "out"]
    status, finding = tosafuzz("reduce", *words, check=False)
    assert (status, finding["target"], finding["location"]["step"]) == (1, f"mlir:{needed}", f"pass {step}")
    test = (tmp_path / "out/test.mlir").read_text()
    verdicts = lit({"found": test, "without": test.replace(step, "cse")}, tmp_path / "lit")
    assert verdicts["found"][0] == "FAIL"
    assert ("FileCheck" in test) == ("expected string not found" in verdicts["found"][1])
    # The other two passes are needed to lower the graph at all.
    if case in ("depthwise-conv2d-padded-internal-error", "affine-loop-fusion"):
        assert verdicts["without"][0] == "PASS", verdicts["without"][1]


def test_every_case_of_the_corpus_names_its_pass_and_fails_with_llvms_tools_alone(tmp_path):
    findings = {file.parent.name: json.loads(file.read_text()) for file in CORPUS.glob("*/finding.json")}
    verdicts = lit({name: (CORPUS / name / "test.mlir").read_text() for name in findings}, tmp_path / "lit")
    assert len(findings) > 20
    for name, finding in findings.items():
        assert finding["location"]["step"].startswith("pass "), name
        verdict, output = verdicts[name]
        signs = {"wrong_result": "expected string not found", "crash": "Stack dump"}
        assert (verdict, signs.get(finding["kind"], "error") in output) == ("FAIL", True), name


def test_a_crash_comes_with_its_backtrace(tmp_path):
    case = CORPUS / "mlir-linalg-fold-unit-extent-dims-crash"
    target = f"{mlir_target()}:linalg=transform.structured.tile_using_for+linalg-fold-unit-extent-dims"
    _, finding = tosafuzz("reduce", case, "--target", target, "--out", tmp_path, check=False)
    assert (finding["kind"], finding["location"]["step"]) == ("crash", "pass canonicalize")
    assert "mlir::TensorType::hasRank" in (tmp_path / "README.md").read_text()


def test_an_error_of_iree_names_its_pass(tmp_path):
    case = ROOT / "corpora/iree/iree-conv2d-internal-error"
    _, finding = tosafuzz("reduce", case, "--target", iree_target(), "--out", tmp_path / "out", check=False)
    assert finding["location"]["step"] == "pass iree-global-opt-quantized-conv-to-conv"
    verdict, output = lit({"found": (tmp_path / "out/test.mlir").read_text()}, tmp_path / "lit")["found"]
    assert (verdict, "arith.muli" in output) == ("FAIL", True)


def test_irees_reducer_compiles_its_trials_together(tmp_path):
    iree_target()
    spy, calls = tmp_path / "iree-compile", tmp_path / "calls"
    (program,) = IREE.parents[1].glob("lib/*/site-packages/iree/compiler/_mlir_libs/iree-compile")
    spy.write_text(f'#!/bin/sh\ngrep -c "^func.func" test.mlir >>{calls}\nexec {program} "$@"\n')
    spy.chmod(0o755)
    (tmp_path / "iree-run-module").symlink_to(IREE.with_name("iree-run-module"))
    (tmp_path / "graph.txt").write_text(
        "input %x: i32[3,4] %p: i32[3,4] = MUL(i8[3,4]=-6, i8[3,4]=5, i8[1]=0) %q: i32[3,4] = BITWISE_XOR(%p, %x) "
        "%r: i32[3,4] = BITWISE_NOT(%q) output(%r)"
    )
    words = [tmp_path / "graph.txt", "--target", f"iree:path={spy}", "--out", tmp_path / "out"]
    _, finding = tosafuzz("reduce", *words, check=False)
    assert (finding["kind"], finding["operators"], finding["key"]["operators"]) == ("wrong_result", 1, ["mul"])
    assert max(map(int, calls.read_text().split())) > 1
