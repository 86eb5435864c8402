"""Tests from Arm's generators on our oracle: results that Arm's checker passes, and its verdicts on others.

TOSAFUZZ_ARM_SEED draws another sample.
"""

import os
import re
import shutil
import subprocess
from collections import defaultdict

import pytest
from arm_tests import arm_accepts, build_tests, cases_in, compliance_of, description_of, make_references, operators
from nudging import disagreements
from peers import VELA, in_parallel, tosafuzz

SEED = ("--seed", os.environ.get("TOSAFUZZ_ARM_SEED", "42"))
# A float dot product is only tested with 1,000 results or more.
WINDOWS = (
    "--max-conv-padding",
    "0",
    "--max-conv-stride",
    "1",
    "--max-conv-dilation",
    "1",
    "--max-pooling-padding",
    "0",
)
LARGER = [
    (["conv2d", "depthwise_conv2d", "transpose_conv2d", "avg_pool2d"], "--target-shape", "1,18,20,6", *WINDOWS),
    (["conv3d"], "--target-shape", "1,8,9,10,3", *WINDOWS),
    (["matmul", "fft2d", "rfft2d", "reduce_sum"], "--target-shape", "64,32,4", "4,32,64"),
]
# It makes no tests of these rows. test_reference_model.py has them.
UNTESTED = ("VARIABLE", "CONV2D fp8e4m3", "TRANSPOSE_CONV2D fp8e4m3", "TRANSPOSE_CONV2D fp16", "TRANSPOSE_CONV2D bf16")
# The generator fails part of the way through their negative tests.
FRAGILE = ["concat", "reshape", "slice", "transpose"]
# These have thousands of negative tests, which differ in their types and ranks.
PROLIFIC = ["avg_pool2d", "max_pool2d", "pad", "rescale", "tile"]


def generate(folder, kind, jobs):
    profiles = ("--profile", "tosa-pro-int", "tosa-pro-fp")
    finished = in_parallel(lambda job: build_tests(folder, kind, job[0], *profiles, *SEED, *job[1:]), jobs)
    assert all(done or job[0][0] in FRAGILE for job, done in zip(jobs, finished, strict=True))
    return cases_in(folder)


def grouped(cases, key):
    groups = defaultdict(list)
    for case in cases:
        groups[key(case)].append(case)
    return groups


def spread(groups, most):
    return [case for cases in groups.values() for case in cases[:: (len(cases) - 1) // most + 1]]


def row_of(case):
    """The last operator, and the types of its operands, results and accumulator."""
    graph = tosafuzz("show", case, "--brief")[1]
    last = (graph["operators"] or [{"op": "CONST", "inputs": [], "outputs": graph["outputs"]}])[-1]
    accumulator = re.findall(r"acc_type=(\w+)", graph["text"])
    return last["op"], *(end["type"] for end in last["inputs"] + last["outputs"]), *accumulator


def problem_with(case):
    status, result = tosafuzz("run", case, "--out", case / "ours", check=False)
    if status != 0:
        return f"{case.name}: {result['error']}"
    make_references(case)
    passed = [arm_accepts(case, output["file"], index) for index, output in enumerate(result["outputs"])]
    return None if all(passed) else f"{case.name}: Arm's checker fails it"


@pytest.fixture(scope="module")
def positive(tmp_path_factory):
    """A sample, with what is wrong with each. Our outputs and Arm's references are in the folders."""
    folder = tmp_path_factory.mktemp("positive")
    names = operators()
    jobs = [(names[::2],), (names[1::2],), *LARGER]
    cases = generate(folder, "positive", jobs)
    rows = dict(zip(cases, in_parallel(row_of, cases), strict=True))
    sample = spread(grouped(cases, rows.get), 6)
    yield set(rows.values()), dict(zip(sample, in_parallel(problem_with, sample), strict=True))
    shutil.rmtree(folder)


def test_positive_tests_pass_arms_checker(positive):
    _, problems = positive
    assert len(problems) >= 1500
    assert [problem for problem in problems.values() if problem] == []


def test_they_hold_every_row_that_arm_has_tests_for(positive):
    rows, _ = positive
    missing = []
    for profile in ("int", "fp"):
        for row in tosafuzz("conform", "--target", "oracle", "--profile", profile, "--cases", 1)[1]["rows"]:
            types = row["types"].replace("any", "").replace("acc", "").split()
            held = [own for op, *own in rows if op == row["operator"]]
            if not any(set(types) <= set(own) and ("acc" not in row["types"] or types[-1] == own[-1]) for own in held):
                missing.append(f"{row['operator']} {row['types']}")
    assert [row for row in missing if not row.startswith(UNTESTED)] == []


def test_our_verdict_changes_where_arms_does(positive):
    _, problems = positive
    inexact = [case for case in problems if (compliance_of(case) or {"mode": "EXACT"})["mode"] != "EXACT"]
    kinds = grouped(
        inexact, lambda case: (case.parent.name, compliance_of(case)["mode"], compliance_of(case)["data_type"])
    )
    assert {mode for _, mode, _ in kinds} >= {
        "ULP",
        "DOT_PRODUCT",
        "ABS_ERROR",
        "REDUCE_PRODUCT",
        "MAX_RELATIVE",
        "RESCALE_INEXACT",
    }
    results = in_parallel(disagreements, spread(kinds, 1))
    assert sum(edges for edges, _ in results) > 2 * len(kinds)
    assert [problem for _, found in results for problem in found] == []


def test_the_drafts_tests_pass_arms_checker_or_are_refused_by_name(tmp_path):
    names = ["max_pool2d_adaptive", "row_gather", "cast_from_block_scaled", "cast", "argmin", "clz"]
    draft = ("--tosa-version", "1.1.0-draft", "--extension", "all", "--target-rank", "1", "3", "4")
    cases = generate(tmp_path, "positive", [(names[::2], *draft), (names[1::2], *draft)])
    sample = spread(grouped(cases, lambda case: case.parent.name), 60)
    problems = dict(zip(sample, in_parallel(problem_with, sample), strict=True))
    assert {case.parent.name for case, problem in problems.items() if not problem} == set(names) - {"argmin"}
    assert [problem for problem in problems.values() if problem and "not supported" not in problem] == []


def test_negative_tests_are_invalid(tmp_path):
    names = [name for name in operators() if name not in FRAGILE + PROLIFIC]
    few = ("--target-dtype", "int8", "int48", "fp16", "--target-rank", "0", "1", "4", "--max-pooling-padding", "0")
    jobs = [(names[::2],), (names[1::2],), (PROLIFIC, *few), *(([name],) for name in FRAGILE)]
    cases = generate(tmp_path, "negative", jobs)
    kinds = grouped(cases, lambda case: (case.parent.name, description_of(case)["test_details"]["ERRORIF"]))
    sample = spread(kinds, 4)
    assert len({rule for _, rule in kinds}) >= 80
    assert len(sample) >= 1000
    statuses = in_parallel(lambda case: tosafuzz("run", case, check=False)[0], sample)
    assert [case.name for case, status in zip(sample, statuses, strict=True) if status != 3] == []
    shutil.rmtree(tmp_path)


def test_replay_takes_the_conformance_suite(tmp_path):
    command = [
        VELA.parent / "tosa_verif_conformance_generator",
        "--tosa-version",
        "1.0.2",
        "--operators",
        "clz",
        "floor",
    ]
    command += ["--profile", "tosa-pro-int", "tosa-pro-fp", "--extension", "none", "--test-type", "both", "-j", "1"]
    command += ["--output-directory", tmp_path / "suite", "--build-directory", tmp_path / "work"]
    # It starts Arm's other programs by name.
    subprocess.run(command, check=True, capture_output=True, env=os.environ | {"PATH": f"{VELA.parent}:{os.defpath}"})
    _, result = tosafuzz("replay", tmp_path / "suite", "--target", "oracle")
    assert [case["outcome"] for case in result["results"]] == ["agreed"] * len(cases_in(tmp_path / "suite"))
