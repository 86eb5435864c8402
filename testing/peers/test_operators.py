"""Layers that the generator does not make, against LiteRT: floats, hybrid weights and the detector's last step."""

import numpy as np
import pytest
from flatbuffers import flexbuffers
from litert import Reference
from models import options, tensor, write_layer, write_model
from peers import VELA, outputs_of, tosafuzz, vela

DRAW = np.random.default_rng(0)


def assert_close_to_litert(model, inputs, folder, tolerance=1e-5):
    ours = outputs_of("run", model, inputs, folder, "--rounding", "litert")
    for own, theirs in zip(ours, Reference(model).run(inputs), strict=True):
        np.testing.assert_allclose(own, theirs, tolerance, tolerance, strict=True)


def floats(*shape, low=-4):
    return np.random.default_rng(shape).uniform(low, 4, shape).astype(np.float32)


UNARY = ["ABS", "NEG", "EXP", "LOG", "ELU", "GELU", "RSQRT", "SQRT", "SQUARE", "SIN", "COS", "FLOOR", "CEIL"]


@pytest.mark.parametrize("name", UNARY)
def test_functions_of_floats(tmp_path, name):
    model = write_layer(tmp_path / "m.tflite", name, [tensor("float32", [300])], tensor("float32", [300]))
    assert_close_to_litert(model, [floats(300, low=0 if name in ("LOG", "RSQRT", "SQRT") else -4)], tmp_path)


@pytest.mark.parametrize("name", ["DIV", "FLOOR_DIV", "SQUARED_DIFFERENCE"])
@pytest.mark.parametrize("dtype", ["float32", "int32"])
def test_arithmetic_on_plain_numbers(tmp_path, name, dtype):
    second = np.array([-7, -2, 1, 3, 5], dtype)
    operands = [tensor(dtype, [60, 1]), tensor(dtype, [5], data=second)]
    table = options("DivOptions") if name == "DIV" else None
    model = write_layer(tmp_path / "m.tflite", name, operands, tensor(dtype, [60, 5]), table)
    assert_close_to_litert(model, [(10 * floats(60, 1)).astype(dtype)], tmp_path)


@pytest.mark.parametrize("to", ["int8", "uint8", "int16", "int32", "bool"])
def test_a_cast_of_floats_cuts_off_the_fraction(tmp_path, to):
    model = write_layer(tmp_path / "m.tflite", "CAST", [tensor("float32", [99])], tensor(to, [99]))
    assert_close_to_litert(model, [30 * floats(99, low=0 if to == "uint8" else -4)], tmp_path)


@pytest.mark.parametrize("asymmetric", [False, True])
@pytest.mark.parametrize("per_channel", [False, True])
def test_a_float_layer_with_int8_weights_quantises_its_input(tmp_path, asymmetric, per_channel):
    scales = np.linspace(0.01, 0.02, 8) if per_channel else 0.01
    weights = tensor("int8", [8, 32], scales, data=DRAW.integers(-127, 128, [8, 32]))
    operands = [tensor("float32", [5, 32]), weights, tensor("float32", [8], data=floats(8))]
    table = options("FullyConnectedOptions", asymmetricQuantizeInputs=asymmetric)
    model = write_layer(tmp_path / "m.tflite", "FULLY_CONNECTED", operands, tensor("float32", [5, 8]), table)
    assert_close_to_litert(model, [floats(5, 32, low=-1)], tmp_path, 1e-4)


@pytest.mark.parametrize("regular", [False, True])
@pytest.mark.parametrize("dtype", ["float32", "uint8"])
def test_the_detectors_last_step(tmp_path, regular, dtype):
    settings = {"max_detections": 9, "max_classes_per_detection": 1, "detections_per_class": 5, "num_classes": 3}
    settings |= {"nms_score_threshold": 0.5, "nms_iou_threshold": 0.3, "use_regular_nms": regular}
    settings |= {"y_scale": 10.0, "x_scale": 10.0, "h_scale": 5.0, "w_scale": 5.0}
    draw, is_float = np.random.default_rng(1), dtype == "float32"
    shapes, scales, zero_points = [[1, 60, 4], [1, 60, 4], [60, 4]], [0.02, 1 / 256, 1 / 512], [128, 0, 0]
    # No two scores are equal, since LiteRT's order of equal ones is not defined.
    stored = [draw.integers(0, 256, 240), draw.permutation(256)[:240], draw.integers(80, 256, 240)]
    tensors, arrays = [], []
    for shape, scale, zero_point, values in zip(shapes, scales, zero_points, stored, strict=True):
        arrays.append(((values - zero_point) * scale if is_float else values).astype(dtype).reshape(shape))
        tensors.append(tensor(dtype, shape, None if is_float else scale, zero_point))
    tensors[2]["data"] = arrays.pop()
    tensors += [tensor("float32", [])] * 4
    layer = ("TFLite_Detection_PostProcess", [0, 1, 2], [3, 4, 5, 6], flexbuffers.Dumps(settings))
    model = write_model(tmp_path / "m.tflite", [layer], tensors, [0, 1], [3, 4, 5, 6])
    assert Reference(model).run(arrays)[3] == 9
    assert_close_to_litert(model, arrays, tmp_path)


def test_what_comes_before_an_unknown_operator_is_reported(tmp_path):
    tensors = [tensor("int8", [1, 4, 4, 2], scale) for scale in (0.1, 0.05, 0.05)]
    layers = [("RELU", [0], [1], None), ("MyOperator", [1], [2], b"")]
    model = write_model(tmp_path / "m.tflite", layers, tensors, [0], [2])
    known = write_model(tmp_path / "known.tflite", layers[:1], tensors, [0], [1])
    np.save(tmp_path / "x.npy", x := DRAW.integers(-128, 128, [1, 4, 4, 2], np.int8))

    status, result = tosafuzz("check", model, "--target", f"vela:path={VELA}", check=False)
    assert (status, result["kind"], result["layers"][0]["differing"]) == (5, "agreed", 0)
    assert "CUSTOM 'MyOperator'" in result["left_out"]
    words = ["sim", vela(model, "ethos-u55-128", tmp_path), "--input", tmp_path / "x.npy", "--out", tmp_path / "out"]
    status, result = tosafuzz(*words, check=False)
    assert status == 5
    assert np.array_equal(np.load(result["before"][0]["file"]), Reference(known).run([x])[0])
