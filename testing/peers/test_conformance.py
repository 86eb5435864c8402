"""Tests from Arm's generator on our oracle: the same outputs, and the same verdict on those that break a rule."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from peers import identical, in_parallel, reference_model, tosafuzz

OPERATORS = """
    abs add argmax arithmetic_right_shift avg_pool2d bitwise_and bitwise_not bitwise_or bitwise_xor cast clamp clz
    concat const conv2d.* conv3d.* depthwise_conv2d.* equal gather greater greater_equal identity intdiv
    logical_and logical_left_shift logical_not logical_or logical_right_shift logical_xor matmul max_pool2d maximum
    minimum mul negate pad reduce_all reduce_any reduce_max reduce_min reduce_sum rescale reshape resize reverse scatter
    select slice sub table tile transpose transpose_conv2d.*
"""
OUR_STATUS = {0: 0, 1: 4, 2: 3}  # For each of Arm's.
MOST_OF_ONE_KIND = 25


def build_tests(folder, kind, operators):
    subprocess.run(
        [
            Path(sys.executable).parent / "tosa_verif_build_tests",
            *("--tosa-version", "1.0.2", "--profile", "tosa-pro-int", "--test-type", kind),
            *("--extension", "tosa-ext-int16", "tosa-ext-int4", "tosa-ext-doubleround"),
            *("--filter", f"^({'|'.join(operators)})$", "--tensor-dim-range", "1,8", "-o", folder),
            *("--conv-kernel", "2,3", "--conv-kernel", "1,2,1"),
            *("--max-pooling-kernel", "2", "--max-pooling-stride", "2", "--max-resize-output-dim", "40"),
        ],
        check=True,
        capture_output=True,
    )


def sample(folder):
    """Spread evenly over each operator's tests, and over each rule of its negative ones."""
    kinds = {}
    for description in sorted(folder.rglob("desc.json")):
        case = description.parent
        rule = case.name.partition("ERRORIF_")[2].partition("_")[0]
        kinds.setdefault((case.parent.name, rule), []).append(case)
    return [case for cases in kinds.values() for case in cases[:: len(cases) // MOST_OF_ONE_KIND + 1]]


def disagreement(case):
    theirs, outputs = reference_model(case)
    ours, result = tosafuzz("run", case, "--out", case / "ours", check=False)
    if ours != OUR_STATUS.get(theirs):
        return f"{case.name}: {result.get('error', 'valid')}, but Arm's status is {theirs}"
    if not identical([np.load(output["file"]) for output in result.get("outputs", [])], outputs):
        return f"{case.name}: the outputs differ"
    return None


@pytest.mark.parametrize("kind", ["positive", "negative"])
def test_we_agree_with_the_reference_model(tmp_path, kind):
    # The generator itself fails on its negative tests of CONCAT.
    operators = [name for name in OPERATORS.split() if (kind, name) != ("negative", "concat")]
    build_tests(tmp_path, kind, operators)
    # The generator also makes bool GATHER and SCATTER, which only the 1.1 draft allows.
    cases = [
        case for case in sample(tmp_path) if not (case.parent.name in ("gather", "scatter") and "_b_" in case.name)
    ]
    assert len({case.parent.name for case in cases}) >= len(operators) - (2 if kind == "negative" else 0)
    assert [problem for problem in in_parallel(disagreement, cases) if problem] == []
    shutil.rmtree(tmp_path)
