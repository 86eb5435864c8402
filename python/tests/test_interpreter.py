"""The Interpreter, driven by the same code as LiteRT's."""

import re

import numpy as np
import pytest
import tosafuzz
from ai_edge_litert import interpreter as litert
from micro import micro
from peers import ROOT, data_folder, identical, shared_case, vela


def evaluate(interpreter, samples):
    """As evaluation scripts do it."""
    interpreter.allocate_tensors()
    given, wanted = interpreter.get_input_details()[0], interpreter.get_output_details()[0]
    outputs = []
    for sample in samples:
        interpreter.set_tensor(given["index"], sample)
        interpreter.invoke()
        outputs.append(interpreter.get_tensor(wanted["index"]))
    return [np.stack(outputs)]


def test_a_script_needs_one_changed_line(tmp_path):
    model = data_folder() / "tflite/mlperf_kws/model.tflite"
    theirs = litert.Interpreter(model_path=str(model))
    ours = tosafuzz.Interpreter(model_path=str(vela(model, "ethos-u85-256", tmp_path)))
    for method in ("get_input_details", "get_output_details"):
        for own, other in zip(getattr(ours, method)(), getattr(theirs, method)(), strict=True):
            assert own.keys() == other.keys()
            np.testing.assert_equal(
                {**own, "index": 0, "shape_signature": 0}, {**other, "index": 0, "shape_signature": 0}
            )
    samples = np.random.default_rng(0).integers(-128, 128, [4, 1, 49, 10, 1], np.int8)
    assert identical(evaluate(ours, samples), micro(model, [samples]))
    assert identical(evaluate(tosafuzz.Interpreter(model), samples), micro(model, [samples]))
    assert ours.hazards == []


def test_state_lasts_until_it_is_reset():
    folder = shared_case("lstm-check-u55")
    interpreter = tosafuzz.Interpreter(model_content=(folder / "model_vela.tflite").read_bytes())
    samples = np.random.default_rng(0).integers(-128, 128, [6, *interpreter.get_input_details()[0]["shape"]], np.int8)
    expected = micro(folder / "model.tflite", [samples])
    assert identical(evaluate(interpreter, samples), expected)
    assert not identical(evaluate(interpreter, samples), expected)
    interpreter.reset_all_variables()
    assert identical(evaluate(interpreter, samples), expected)


def test_an_executorch_program_takes_floats():
    arrays = np.load(ROOT / "testing/peers/executorch/two_delegates.npz")
    interpreter = tosafuzz.Interpreter(ROOT / "testing/peers/executorch/two_delegates.pte")
    assert identical(evaluate(interpreter, arrays["input0"]), [arrays["output0"]])


def test_the_manuals_example_runs():
    scope = {}
    exec(re.findall(r"```python\n(.*?)```", (ROOT / "docs/libraries.md").read_text(), re.DOTALL)[1], scope)
    arrays = np.load(ROOT / "testing/peers/executorch/classifier.npz")
    outputs = scope["outputs_for"](ROOT / "testing/peers/executorch/classifier.pte", arrays["input0"])
    assert identical(outputs, arrays["output0"])


def test_misuse_is_refused():
    interpreter = tosafuzz.Interpreter(ROOT / "testing/peers/executorch/two_delegates.pte")
    with pytest.raises(ValueError, match=r"is float32\[2, 12\], but float64\[2, 12\] is given"):
        interpreter.set_tensor(0, np.zeros([2, 12]))
    with pytest.raises(ValueError, match="index 7"):
        interpreter.get_tensor(7)
    with pytest.raises(tosafuzz.Unsupported):
        interpreter.resize_tensor_input(0, [4, 12])
    with pytest.raises(ValueError, match="either"):
        tosafuzz.Interpreter()
