"""Our generated cases on Arm's reference model."""

import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from peers import REFERENCE_MODEL, THOROUGH, VELA, identical, in_parallel, reference_model, tosafuzz

# The generator's own tests check that these cases hold every operator and type row.
CASES, SEED = 5000, 1
TARGET = f"refmodel:path={REFERENCE_MODEL}"


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    tosafuzz("gen", "--cases", CASES, "--seed", SEED, "--out", folder)
    found = sorted(folder.iterdir())
    assert len(found) == CASES
    yield found
    shutil.rmtree(folder)


def expected_outputs(case):
    return [np.load(case / f"expected_{k}.npy") for k in range(len(list(case.glob("expected_*.npy"))))]


def test_every_case_is_valid_and_gives_the_same_bits(cases):
    def agrees(case):
        status, outputs = reference_model(case)
        return status == 0 and identical(expected_outputs(case), outputs)

    assert [case.name for case, good in zip(cases, in_parallel(agrees, cases), strict=True) if not good] == []


def is_lively(output):
    if output.min() == output.max():
        return False
    if output.dtype == bool:
        return True
    limits = np.iinfo(output.dtype)
    return np.mean((output == limits.min) | (output == limits.max)) < 0.5


def test_outputs_are_neither_constant_nor_mostly_saturated(cases):
    lively = [is_lively(output) for case in cases for output in expected_outputs(case) if output.size >= 16]
    print(f"{np.mean(lively):.1%} of {len(lively)} outputs are lively")
    assert len(lively) > CASES
    assert np.mean(lively) >= 0.9


def test_float_graphs_raise_no_alarm(tmp_path):
    count = 10000 if THOROUGH else 500
    _, summary = tosafuzz("fuzz", "--target", TARGET, "--profile", "fp", "--cases", count, "--out", tmp_path)
    assert summary["compared"] == count


@pytest.mark.parametrize("profile", ["int", "fp"])
def test_every_row_conforms(profile):
    _, matrix = tosafuzz("conform", "--target", TARGET, "--profile", profile, "--extensions", "all", "--cases", 2)
    assert matrix["passed"] == len(matrix["rows"]) > 150


def test_it_refuses_nearly_all_negative_tests_and_we_report_the_rest(tmp_path):
    status, summary = tosafuzz("fuzz", "--invalid", "--target", TARGET, "--cases", 200, "--out", tmp_path, check=False)
    assert status == 1
    assert "nesting" in " ".join(finding["name"] for finding in summary["findings"])
    assert sum(summary["failed"].values()) < 10


@pytest.mark.parametrize("options", [(), ("--profile", "fp"), ("--invalid", "--ops", "add")])
def test_arms_runner_takes_our_folders(tmp_path, options):
    tosafuzz("gen", "--cases", 8, "--out", tmp_path / "cases", *options)
    runner = [
        VELA.parent / "tosa_verif_run_tests",
        "-r",
        "-t",
        tmp_path / "cases",
        "--xunit-file",
        tmp_path / "all.xml",
    ]
    subprocess.run(runner, check=True, capture_output=True)
    # Its exit status says nothing.
    results = list(ElementTree.parse(tmp_path / "all.xml").iter("testcase"))
    assert len(results) == 8
    assert [part.attrib for result in results for part in result if part.tag in ("failure", "skipped")] == []
