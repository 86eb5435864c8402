"""`--rounding tflm` against TensorFlow Lite Micro, and unusual models against both runtimes."""

import importlib
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from litert import Reference
from micro import micro
from models import options, tensor, weighted_layer, write_layer
from peers import PROGRAM, VELA, data_folder, identical, outputs_of, tosafuzz

TARGET = f"tflm:path={sys.executable}"
WEIGHTED = ["CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV"]


def ours(model, inputs, folder, rounding):
    return outputs_of("run", model, inputs, folder, "--rounding", rounding)


def noise(dtype, shape):
    limits = np.iinfo(dtype)
    return np.random.default_rng(1).integers(max(limits.min, -99999), min(limits.max, 99999), shape, dtype, True)


def meets_a_fault_of_the_runtime(model):
    """docs/faults.md lists these two."""
    interpreter = Interpreter(str(model))
    types = [details["dtype"] for details in interpreter.get_tensor_details()]
    layers = {
        (layer["op_name"], types[layer["inputs"][0]])
        for layer in interpreter._get_ops_details()
        if len(layer["inputs"])
    }
    return bool(layers & {("SPACE_TO_BATCH_ND", np.int8), ("GREATER", np.int16)})


def test_generated_networks_give_tflite_micros_bits(tmp_path):
    tosafuzz("gen", "--from", "tflite", "--rounding", "tflm", "--cases", 2200, "--out", tmp_path)
    compared, wrong = 0, []
    for case in sorted(tmp_path.iterdir()):
        inputs = [np.load(case / name) for name in json.loads((case / "desc.json").read_text())["ifm_file"]]
        # The runtime has hardly any kernels for uint8, and lacks some operators.
        if outputs := micro(case / "model.tflite", inputs):
            compared += 1
            expected = [np.load(case / f"expected_{k}.npy") for k in range(len(outputs))]
            if not identical([a.astype(b.dtype) for a, b in zip(outputs, expected, strict=True)], expected):
                wrong.append(case)
    assert compared - len(wrong) >= 1000
    assert [case.name for case in wrong if not meets_a_fault_of_the_runtime(case / "model.tflite")] == []


def test_public_models_give_tflite_micros_bits():
    kinds = {}
    for model in sorted(data_folder().glob("tflite/*/model.tflite")):
        result = tosafuzz("check", model, "--target", TARGET, "--rounding", "tflm", check=False)[1]
        if result["kind"] != "agreed" or result["detail"]:
            kinds[model.parent.name] = result["reason"]
    # These two have uint8 layers.
    assert kinds == dict.fromkeys(["coral_deeplabv3_dm05", "coral_mobilenet_v1_025"], "TFLite Micro refuses the model")


def test_a_campaign_on_tflite_micro_finds_only_its_two_faults(tmp_path):
    summary = tosafuzz("fuzz", "--target", TARGET, "--cases", 2000, "--out", tmp_path, check=False)[1]
    assert summary["compared"] > 1000
    assert {"tflm-tflite-space-to-batch-nd", "tflm-tflite-greater"} <= {each["name"] for each in summary["findings"]}
    assert all(meets_a_fault_of_the_runtime(model) for model in tmp_path.glob("findings/*/model.tflite"))


@pytest.mark.parametrize("name", ["ABS", "RSQRT"])
def test_int16_functions_are_right_for_every_value(tmp_path, name):
    inputs = [np.arange(32768, dtype=np.int16)]
    for scale in (5.3e-5, 9.1e-5, 1.7e-4):
        operand, result = tensor("int16", [32768], scale), tensor("int16", [32768], 1.3 * scale)
        model = write_layer(tmp_path / "m.tflite", name, [operand], result)
        assert identical(ours(model, inputs, tmp_path, "tflm"), micro(model, inputs))
        assert identical(ours(model, inputs, tmp_path, "litert"), Reference(model).run(inputs))


@pytest.mark.parametrize("name", WEIGHTED)
@pytest.mark.parametrize("per_channel", [False, True])
def test_a_zero_point_on_int8_weights_counts_where_the_kernels_heed_it(tmp_path, name, per_channel):
    model = weighted_layer(tmp_path / "m.tflite", name, "int8", "int32", 9, per_channel)
    inputs = [noise("int8", [64, 4] if name == "FULLY_CONNECTED" else [1, 8, 8, 4])]
    assert identical(ours(model, inputs, tmp_path, "tflm"), micro(model, inputs))


@pytest.mark.parametrize("name", WEIGHTED)
def test_biases_have_the_types_that_the_kernels_take(tmp_path, name):
    for dtype, bias in [("int8", "int64"), ("int8", "int16"), ("int16", "int16"), ("int16", "int32")]:
        model = weighted_layer(tmp_path / "m.tflite", name, dtype, bias)
        if bias == "int32" and name != "DEPTHWISE_CONV_2D":
            inputs = [noise(dtype, [64, 4] if name == "FULLY_CONNECTED" else [1, 8, 8, 4])]
            assert identical(ours(model, inputs, tmp_path, "litert"), Reference(model).run(inputs))
        else:
            status, result = tosafuzz("check", model, "--target", f"vela:path={VELA}", check=False)
            assert status == 5
            assert f"with {bias} biases" in result["error"]


@pytest.mark.parametrize("name", ["CONV_2D", "FULLY_CONNECTED"])
def test_a_layer_without_biases_may_ask_for_32_bit_sums(tmp_path, name):
    inputs = [noise("int16", [64, 4] if name == "FULLY_CONNECTED" else [1, 8, 8, 4])]
    results = []
    for bias_type in (0, 2):
        model = weighted_layer(tmp_path / "m.tflite", name, "int16", None, quantizedBiasType=bias_type)
        results.append(micro(model, inputs))
        assert identical(ours(model, inputs, tmp_path, "tflm"), results[-1])
    assert not identical(*results)


@pytest.mark.parametrize(
    ("name", "operand", "result"),
    [
        ("LEAKY_RELU", tensor("int8", [256], 0.1, -20), tensor("int8", [256], 0.03, -100)),
        ("SOFTMAX", tensor("int16", [4, 64], 0.001), tensor("int16", [4, 64], 2**-15)),
        ("RELU6", tensor("int8", [256], 0.1, -20), tensor("int8", [256], 0.03, -100)),
    ],
)
def test_a_layer_without_options_is_as_the_runtimes_have_it(tmp_path, name, operand, result):
    model = write_layer(tmp_path / "m.tflite", name, [operand], result)
    inputs = [noise(operand["dtype"], operand["shape"])]
    assert identical(ours(model, inputs, tmp_path, "tflm"), micro(model, inputs))
    assert identical(ours(model, inputs, tmp_path, "litert"), Reference(model).run(inputs))


@pytest.mark.parametrize("name", ["QUANTIZE", "PRELU", "MUL", "BATCH_MATMUL"])
def test_a_scale_for_each_channel_is_not_read_as_the_first(tmp_path, name):
    plain, varied = tensor("int8", [2, 2], 0.1), tensor("int8", [2, 2], [0.1, 0.2], axis=1)
    operands, result = ([plain], varied) if name == "QUANTIZE" else ([plain, {**varied, "data": [1, 2, 3, 4]}], plain)
    status, answer = tosafuzz("run", write_layer(tmp_path / "m.tflite", name, operands, result), check=False)
    assert status == 5
    assert "a scale for each channel" in answer["error"]


def test_tflite_micro_gives_a_second_opinion_where_it_is_installed(tmp_path):
    def model(name, amount):
        operands = [tensor("int8", [4], 1.0), tensor("int8", [4], 1.0, data=[amount] * 4)]
        return write_layer(tmp_path / name, "ADD", operands, tensor("int8", [4], 2.0), options("AddOptions"))

    tosafuzz("check", model("other.tflite", 20), "--target", f"vela:path={VELA}", "--out", tmp_path / "out")
    words = [PROGRAM, "check", model("model.tflite", 10), "--compiled", tmp_path / "out/compiled.tflite", "--json"]
    for path, is_installed in [(Path(sys.executable).parent, True), (tmp_path, False)]:
        done = subprocess.run(words, env={**os.environ, "PATH": str(path)}, capture_output=True)
        assert done.returncode == 1
        assert ("TFLite Micro agrees with the oracle" in json.loads(done.stdout)["detail"]) == is_installed


def test_arms_schema_takes_the_description_of_a_generated_network(tmp_path):
    tosafuzz("gen", "--from", "tflite", "--cases", 1, "--out", tmp_path)
    validation = importlib.import_module("tosa_tools.schemavalidation.schemavalidation")
    case = next(tmp_path.iterdir())
    validation.TestDescSchemaValidator().validate_config(json.loads((case / "desc.json").read_text()))
    assert tosafuzz("check", case, "--target", TARGET, check=False)[1]["reason"] != "TOSA in TFLite Micro"
