"""Arm's runner, on tests from Arm's generator, with tosafuzz as the system under test."""

import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest
from arm_tests import build_tests, cases_in
from peers import ARM_PROGRAMS, REFERENCE_MODEL

WRONG_BACK_END = """
import tosafuzz
def flipped(case):
    return [output ^ 1 for output in tosafuzz.run(case)]
"""


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arm")
    for name, kind, profile, operators in (
        ("int", "positive", "tosa-pro-int", ["add", "clamp"]),
        ("fp", "positive", "tosa-pro-fp", ["exp"]),
        ("negative", "negative", "tosa-pro-int", ["abs"]),
    ):
        assert build_tests(folder / name, kind, operators, "--profile", profile, "--target-shape", "2,3,4")
    return folder


def outcomes(tests, folder, module, *target):
    """How many tests passed, failed and were skipped."""
    shutil.copytree(tests, folder / "tests")
    command = [Path(sys.executable).parent / "tosa_verif_run_tests", "-r", "-t", "tests", "--sut-module", module]
    command += ["--ref-model-path", REFERENCE_MODEL, "--verify-path", ARM_PROGRAMS / "tosa_verify", "-j", "2"]
    command += [word for each in target for word in ("--sut-module-args", f"{module}:{each}")]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert (folder / "result.xml").exists(), done.stdout + done.stderr
    print(done.stdout)
    ours = [
        test for test in ElementTree.parse(folder / "result.xml").iter("testcase") if module in test.attrib.values()
    ]
    assert len(ours) == len(cases_in(tests)) > 0
    return Counter(next((each.tag for each in test if each.tag in ("failure", "skipped")), "passed") for test in ours)


def test_the_oracle_passes(generated, tmp_path):
    assert set(outcomes(generated, tmp_path, "tosafuzz.sut")) == {"passed"}


def test_vela_passes_on_the_simulator(generated, tmp_path):
    assert set(outcomes(generated / "int", tmp_path, "tosafuzz.sut_vela")) == {"passed"}


def test_what_a_target_lacks_is_skipped(generated, tmp_path):
    assert set(outcomes(generated / "fp", tmp_path, "tosafuzz.sut_vela")) == {"skipped"}


def test_a_target_is_offered_the_invalid_graphs(generated, tmp_path):
    assert set(outcomes(generated / "negative", tmp_path, "tosafuzz.sut", "builtin")) == {"passed"}


def test_wrong_results_fail(generated, tmp_path):
    (tmp_path / "wrong.py").write_text(WRONG_BACK_END)
    assert set(outcomes(generated / "int", tmp_path, "tosafuzz.sut", "python:function=wrong:flipped")) == {"failure"}
