"""Models that keep state from one invocation to the next."""

import json

import numpy as np
import pytest
from micro import micro
from models import load_model, save_model
from peers import VELA, identical, outputs_of, shared_case, tosafuzz, try_cases, vela
from test_tflite import has_int16_lstm

TARGET = f"vela:path={VELA}"


def test_the_shared_cases_pass():
    done = try_cases("models")
    assert done.returncode == 0, done.stdout + done.stderr


def wake_word(folder):
    """Its own output is nearly always 0 on noise, so what its last dense layer reads becomes an output too."""
    model = load_model(shared_case("variables-okay-nabu") / "model.tflite")
    graph = model.subgraphs[0]
    dense = [each for each in graph.operators if model.operatorCodes[each.opcodeIndex].builtinCode == 9]
    graph.outputs = [*graph.outputs, dense[-1].inputs[0]]
    return save_model(folder / "wake_word.tflite", model)


def lstm(_folder):
    return shared_case("lstm-check-u55") / "model.tflite"


def stack_for(model, count):
    graph = load_model(model).subgraphs[0]
    return np.random.default_rng(0).integers(-128, 128, [count, *graph.tensors[graph.inputs[0]].shape], np.int8)


@pytest.mark.parametrize("make", [wake_word, lstm])
def test_a_thousand_invocations_give_tflite_micros_bits(tmp_path, make):
    model = make(tmp_path)
    inputs = [stack_for(model, 1000)]
    expected = micro(model, inputs)
    assert len(np.unique(expected[-1], axis=0)) > 500
    assert identical(outputs_of("run", model, inputs, tmp_path, "--rounding", "tflm"), expected)
    for npu in ("ethos-u55-128", "ethos-u85-256"):
        assert identical(outputs_of("sim", vela(model, npu, tmp_path), inputs, tmp_path), expected), npu


def int16_lstms(folder):
    """The int16 LSTMs of generated networks, each as a model of its own, with the shape of its input."""
    tosafuzz("gen", "--from", "tflite", "--cases", 1500, "--out", folder)
    for file in filter(has_int16_lstm, sorted(folder.glob("*/model.tflite"))):
        model = load_model(file)
        graph = model.subgraphs[0]
        layer = next(each for each in graph.operators if model.operatorCodes[each.opcodeIndex].builtinCode == 44)
        graph.operators, graph.inputs, graph.outputs = [layer], layer.inputs[:1], layer.outputs
        model.signatureDefs = []
        # Vela dies on an LSTM of one unit.
        if graph.tensors[layer.outputs[0]].shape[-1] > 1:
            yield save_model(file, model), graph.tensors[layer.inputs[0]].shape


def test_int16_lstms_have_velas_multipliers_by_default(tmp_path):
    # A multiplier in double precision changes only about one result in ten thousand.
    compared = 0
    for model, shape in int16_lstms(tmp_path / "cases"):
        inputs = [np.random.default_rng(0).integers(-32768, 32768, [500, *shape], np.int16)]
        expected = outputs_of("sim", vela(model, "ethos-u55-128", model.parent), inputs, tmp_path)
        assert identical(outputs_of("run", model, inputs, tmp_path), expected), model.parent.name
        compared += expected[0].size
    assert compared > 100_000


@pytest.mark.parametrize("command", ["run", "sim", "check"])
def test_reset_starts_each_invocation_afresh(tmp_path, command):
    model = wake_word(tmp_path)
    stack = stack_for(model, 4)
    fresh = [np.stack(each) for each in zip(*(micro(model, [one]) for one in stack), strict=True)]
    assert not identical(fresh, micro(model, [stack]))
    compiled = vela(model, "ethos-u55-128", tmp_path)
    options = ["--compiled", compiled] if command == "check" else []
    given = compiled if command == "sim" else model
    assert identical(outputs_of(command, given, [stack], tmp_path, "--reset", "--rounding", "tflm", *options), fresh)


def test_a_finding_holds_the_invocations_that_it_needs(tmp_path):
    """The faulty build is that of a model which forgets to keep its first variable."""
    model = wake_word(tmp_path)
    forgetful = load_model(model)
    operators = forgetful.subgraphs[0].operators
    operators.remove(next(each for each in operators if forgetful.operatorCodes[each.opcodeIndex].builtinCode == 144))
    build = vela(save_model(tmp_path / "forgetful.tflite", forgetful), "ethos-u55-128", tmp_path)
    np.save(tmp_path / "x.npy", stack_for(model, 20))
    words = [model, "--compiled", build, "--input", tmp_path / "x.npy"]

    status, result = tosafuzz("check", *words, check=False)
    assert (status, result["kind"], result["invocations"]["first_suspect"]) == (1, "wrong_result", 1)
    assert tosafuzz("check", *words, "--reset")[1]["kind"] == "agreed"
    assert tosafuzz("reduce", *words, "--out", tmp_path / "report", check=False)[0] == 1
    assert len(np.load(tmp_path / "report/input_0.npy")) == 2
    assert tosafuzz("check", tmp_path / "report", "--compiled", build, check=False)[0] == 1
    assert tosafuzz("check", tmp_path / "report", "--target", TARGET)[1]["kind"] == "agreed"


@pytest.mark.parametrize(
    ("case", "name", "most"),
    [
        ("causal-dilated-conv-miscompiled", "ethos-tflite-dilation-padding", 3),
        ("streaming-init-after-read-miscompiled", "u55-tflite-call-once-after-read", 6),
    ],
)
def test_a_faulty_build_is_reduced_through_its_compiler(tmp_path, case, name, most):
    folder = shared_case(case)
    words = [folder / "model.tflite", "--compiled", folder / "model_vela.tflite", "--input", folder / "input0.npy"]
    status, finding = tosafuzz("reduce", *words, "--target", TARGET, "--synthetic", "--out", tmp_path, check=False)
    assert (status, finding["name"]) == (1, name)
    assert finding["operators"] <= most
    assert tosafuzz("replay", tmp_path, "--target", TARGET, check=False)[0] == 1


def test_a_stateful_model_keeps_its_state_as_a_tosa_file_and_as_text(tmp_path):
    model = wake_word(tmp_path)
    inputs = [stack_for(model, 5)]
    expected = [each.tobytes() for each in micro(model, inputs)]
    for name in ("model.tosa", "model.txt"):
        tosafuzz("convert", model, "--rounding", "tflm", "-o", tmp_path / name)
        assert [each.tobytes() for each in outputs_of("run", tmp_path / name, inputs, tmp_path)] == expected


def test_a_subgraph_that_overwrites_its_callers_tensor_is_a_hazard(tmp_path):
    """Vela 5.2.0 plans the memory of each subgraph as if it were alone."""
    tosafuzz("gen", "--from", "tflite", "--cases", 600, "--max-operators", 3, "--out", tmp_path / "cases")
    loops = [case for case in sorted(tmp_path.glob("cases/*")) if len(load_model(case / "model.tflite").subgraphs) == 3]
    results = [tosafuzz("check", case, "--target", f"{TARGET},npu=ethos-u85-256", check=False)[1] for case in loops]
    wrong = [result for result in results if result["kind"] == "wrong_result"]
    assert wrong
    assert "agreed" in {result["kind"] for result in results}
    assert all("subgraph-memory" in json.dumps(result["hazards"]) for result in wrong)
