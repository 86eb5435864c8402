"""Cases, the oracle and the simulator on NumPy arrays."""

import re
import subprocess
import sys

import numpy as np
import pytest
import tosafuzz
from peers import ROOT, data_folder, identical, reference_model, vela
from peers import tosafuzz as command

SUM = "input %a: i32[2,3] input %b: i32[1,3] %y: i32[2,3] = ADD(%a, %b) output(%y)"
A, B = np.array([[1, -20, 300], [40, 50, 60]], np.int32), np.array([[10, 11, 12]], np.int32)


@pytest.mark.parametrize("profile", ["int", "fp"])
def test_generated_cases_are_those_of_the_command(profile, tmp_path):
    command("gen", "--cases", 20, "--seed", 7, "--profile", profile, "--out", tmp_path / "theirs")
    for case in tosafuzz.generate(20, seed=7, profile=profile):
        ours = case.save(tmp_path / "ours" / case.name)
        theirs = tmp_path / "theirs" / case.name
        assert {f.name: f.read_bytes() for f in ours.iterdir()} == {f.name: f.read_bytes() for f in theirs.iterdir()}
        loaded = tosafuzz.load(theirs)
        assert identical(loaded.inputs, case.inputs)
        assert identical(loaded.expected, [np.load(theirs / f"expected_{k}.npy") for k in range(len(case.expected))])


def test_arms_model_gives_the_same_arrays(tmp_path):
    for case in tosafuzz.generate(30, seed=3):
        status, outputs = reference_model(case.save(tmp_path / case.name))
        assert status == 0
        assert identical(tosafuzz.run(case), outputs), case.text


def test_the_choice_of_operators_is_kept():
    assert {name for case in tosafuzz.generate(10, ops="ABS,CLZ") for name in case.operators} == {"ABS", "CLZ"}


@pytest.mark.parametrize(
    "stored",
    [np.copy, np.asfortranarray, lambda x: x.astype(">i8"), lambda x: x.repeat(2, 1)[:, ::2], np.ndarray.tolist],
)
def test_any_array_of_the_right_values_is_an_input(stored):
    assert identical(tosafuzz.run(tosafuzz.Case.from_text(SUM), [stored(A), stored(B)]), [A + B])


def test_a_scalar_is_an_input():
    case = tosafuzz.Case.from_text("input %x: i32[] %y: i32[] = ABS(%x) output(%y)")
    assert identical(tosafuzz.run(case, np.int32(-4)), [np.array(4, np.int32)])


@pytest.mark.parametrize(
    ("inputs", "error", "message"),
    [
        ([A], tosafuzz.BadInput, "has 2 inputs, but 1"),
        ([A.T, B], tosafuzz.BadInput, r"input 0: .*\[3, ?2\].*\[2, ?3\]"),
        ([A, B.astype(np.float32)], tosafuzz.BadInput, "input 1: .*float32.*int32"),
        ([A, B.astype(np.int64) << 40], tosafuzz.BadInput, "input 1: "),
        ([A, [["a", "b", "c"]]], tosafuzz.BadInput, "no TOSA tensor"),
        ([A, [[1], [2, 3]]], tosafuzz.BadInput, "no array"),
        ({"a": A, "b": B}, tosafuzz.BadInput, "found dict"),
        ([A, np.full_like(B, 2**31 - 1)], tosafuzz.Unpredictable, "does not fit"),
    ],
)
def test_wrong_inputs_are_named(inputs, error, message):
    with pytest.raises(error, match=message):
        tosafuzz.run(tosafuzz.Case.from_text(SUM), inputs)


def test_other_errors_are_named(tmp_path):
    with pytest.raises(tosafuzz.InvalidGraph, match="ABS"):
        tosafuzz.run(tosafuzz.Case.from_text("input %x: i32[3] %y: i32[2] = ABS(%x) output(%y)"))
    with pytest.raises(tosafuzz.BadInput, match="nowhere"):
        tosafuzz.load(tmp_path / "nowhere")
    with pytest.raises(tosafuzz.BadInput, match="nowhere"):
        tosafuzz.simulate(tmp_path / "nowhere", [])
    with pytest.raises(tosafuzz.BadInput, match="seed"):
        next(tosafuzz.generate(1, seed=-1))
    with pytest.raises(tosafuzz.BadInput, match="NOTHING"):
        next(tosafuzz.generate(1, ops=["NOTHING"]))


def test_a_real_model_gives_its_published_outputs(tmp_path):
    folder = data_folder() / "models/mlperf_kws"
    inputs, expected = np.load(folder / "input_0.npy"), [np.load(folder / "expected_0.npy")]
    original = data_folder() / "tflite/mlperf_kws/model.tflite"
    assert identical(tosafuzz.run(folder / "test.tosa", inputs, threads=2), expected)
    assert identical(tosafuzz.run(original, inputs), expected)
    simulation = tosafuzz.simulate(vela(original, "ethos-u85-256", tmp_path), inputs)
    assert identical(simulation.outputs, expected)
    assert simulation.hazards == []


def test_the_manuals_example_passes(tmp_path):
    example, _interpreter = re.findall(r"```python\n(.*?)```", (ROOT / "docs/libraries.md").read_text(), re.DOTALL)
    (tmp_path / "test_example.py").write_text(example)
    done = subprocess.run([sys.executable, "-B", "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True)
    assert "22 passed" in done.stdout, done.stdout + done.stderr


def test_the_limits_hold_before_inputs_are_drawn(monkeypatch):
    monkeypatch.setenv("TOSAFUZZ_LIMITS", "memory=1M")
    script = "import tosafuzz; tosafuzz.Case.from_text('input %x: i8[4000000] output(%x)').inputs"
    done = subprocess.run([sys.executable, "-B", "-c", script], capture_output=True, text=True)
    assert "Unsupported" in done.stderr
    assert "memory" in done.stderr


def test_a_tflite_model_is_read_with_either_rounding(tmp_path):
    command("gen", "--from", "tflite", "--rounding", "litert", "--cases", 30, "--out", tmp_path)
    differing = 0
    for folder in tmp_path.iterdir():
        stored = tosafuzz.load(folder)
        as_vela, as_litert = (tosafuzz.load(folder / "model.tflite", rounding=each) for each in ("vela", "litert"))
        ours = tosafuzz.run(as_litert, stored.inputs)
        assert all(np.array_equal(a.astype(b.dtype), b) for a, b in zip(ours, stored.expected, strict=True))
        differing += as_vela.text != as_litert.text
    assert differing > 0
