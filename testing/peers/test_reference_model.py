"""Our generated cases on Arm's reference model."""

import shutil

import numpy as np
import pytest
from peers import identical, in_parallel, reference_model, tosafuzz

# The generator's own tests check that these cases hold every operator and type row.
CASES, SEED = 5000, 1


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
