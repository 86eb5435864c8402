"""TFLite models: our import against LiteRT and Arm's reference model, and Vela's builds of them."""

import json
import sys

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from litert import Reference
from peers import REFERENCE_MODEL, ROOT, THOROUGH, VELA, data_folder, identical, in_parallel, tosafuzz, vela

TARGET = f"vela:path={VELA}"
TINY = [f"mlperf_{name}" for name in ("anomaly", "kws", "resnet", "streaming_wakeword", "vww")]
# A wrapper round Vela that changes the biases of one layer, wherever it meets it.
FAULTY_VELA = """#!{python}
import subprocess, sys
from pathlib import Path
model = Path(sys.argv[-1])
biases = bytes.fromhex("{biases}")
model.write_bytes(model.read_bytes().replace(biases, bytes(len(biases))))
sys.exit(subprocess.run(["{vela}", *sys.argv[1:]]).returncode)
"""


def model_named(name):
    return data_folder() / "tflite" / name / "model.tflite"


def differs_from_litert(model, folder, rounds):
    reference = Reference(model)
    draw = np.random.default_rng(0)
    folder.mkdir()
    for _ in range(rounds):
        reference.interpreter.reset_all_variables()
        inputs, arguments = [], []
        for k, details in enumerate(reference.inputs):
            if "transpose_conv" in model.parent.name and k == 0:
                inputs.append(np.fromfile(model.parent / "input0.bin", np.int32))
            else:
                limits = np.iinfo(details["dtype"])
                inputs.append(
                    draw.integers(
                        max(limits.min, -99999), min(limits.max, 99999), details["shape"], details["dtype"], True
                    )
                )
            np.save(folder / f"{k}.npy", inputs[-1])
            arguments += ["--input", folder / f"{k}.npy"]
        _, result = tosafuzz("run", model, *arguments, "--rounding", "litert", "--out", folder)
        if not identical([np.load(output["file"]) for output in result["outputs"]], reference.run(inputs)):
            return True
    return False


def test_every_model_that_both_load_gives_literts_bits(tmp_path):
    models = [
        model
        for model in sorted(data_folder().glob("tflite/*/model.tflite"))
        if model.parent.name != "tflm_person_detect"
    ]
    assert len(models) == 86
    wrong = in_parallel(
        lambda model: differs_from_litert(model, tmp_path / model.parent.name, 20 if THOROUGH else 2), models
    )
    assert [model.parent.name for model, differs in zip(models, wrong, strict=True) if differs] == []


def agrees_with_litert(case):
    reference = Reference(case / "model.tflite")
    outputs = reference.run([np.load(case / f"input_{k}.npy") for k in range(len(reference.inputs))])
    # A case holds uint8 as int8, and int64 as int32.
    expected = [np.load(case / f"expected_{k}.npy") for k in range(len(outputs))]
    return identical([theirs.astype(ours.dtype) for theirs, ours in zip(outputs, expected, strict=True)], expected)


def has_int16_lstm(model):
    """LiteRT has no kernel for it."""
    interpreter = Interpreter(str(model))
    is_int16 = interpreter.get_input_details()[0]["dtype"] == np.int16
    return is_int16 and any("LSTM" in layer["op_name"] for layer in interpreter._get_ops_details())


def test_generated_networks_give_literts_bits(tmp_path):
    tosafuzz("gen", "--from", "tflite", "--rounding", "litert", "--cases", 1500, "--out", tmp_path)
    cases = [case for case in sorted(tmp_path.iterdir()) if not has_int16_lstm(case / "model.tflite")]
    assert len(cases) > 1450
    assert [case.name for case in cases if not agrees_with_litert(case)] == []


def test_arms_model_gives_the_same_for_imported_models(tmp_path):
    names = [
        *TINY,
        "coral_mobilenet_v1_025",
        "zoo_ds_cnn_s_int16",
        "zoo_rnnoise",
        "yolo_fastest_face",
        "zoo_ssd_mobilenet_v3",
    ]
    names += [
        f"seanet_{name}0" for name in ("add", "conv", "leaky_relu", "quantize", "strided_slice", "transpose_conv")
    ]

    def outcome(name):
        tosafuzz("convert", model_named(name), "-o", tmp_path / f"{name}.tosa")
        return tosafuzz("check", tmp_path / f"{name}.tosa", "--target", f"refmodel:path={REFERENCE_MODEL}")[1]["kind"]

    assert set(in_parallel(outcome, names)) == {"agreed"}
    arguments = ("--target", f"refmodel:path={REFERENCE_MODEL}", "--cases", 300, "--out", tmp_path / "campaign")
    assert tosafuzz("fuzz", "--from", "tflite", *arguments)[1]["compared"] == 300


@pytest.mark.parametrize("npu", ["ethos-u55-128", "ethos-u65-256", "ethos-u85-256"])
def test_velas_builds_of_real_models_agree_in_every_layer(npu):
    names = [*TINY, "zoo_mobilenet_v2_int8", "yolo_fastest_face"]
    for result in in_parallel(
        lambda name: tosafuzz("check", model_named(name), "--target", f"{TARGET},npu={npu}")[1], names
    ):
        assert (result["kind"], result["stage"]) == ("agreed", "simulator")
        assert "first_difference" not in result
        seen = [row["differing"] for row in result["layers"] if row["differing"] is not None]
        assert set(seen) == {0}
        assert 2 * len(seen) > len(result["layers"])


@pytest.mark.parametrize("name", ["coral_deeplabv3_dm05", "seanet_transpose_conv0"])
def test_operators_that_stay_on_the_cpu_run_on_the_oracle(tmp_path, name):
    _, result = tosafuzz("check", model_named(name), "--target", f"{TARGET},npu=ethos-u55-128", "--out", tmp_path)
    assert result["kind"] == "agreed"
    assert "CPU" in {row["ran_on"] for row in result["layers"]}


def test_npu_operators_share_their_arena():
    cases = ROOT / "testing/peers/cases"
    assert all(agrees_with_litert(case) for case in cases.iterdir())
    _, replayed = tosafuzz("replay", cases, "--target", TARGET)
    assert [(result["outcome"], result["stage"]) for result in replayed["results"]] == [("agreed", "simulator")] * 2


def test_sim_runs_a_model_that_is_all_on_the_cpu(tmp_path):
    folder = model_named("seanet_transpose_conv0").parent
    inputs = [word for file in sorted(folder.glob("input*.bin")) for word in ("--input", file)]
    tosafuzz("sim", vela(folder / "model.tflite", "ethos-u55-128", tmp_path), *inputs, "--out", tmp_path)
    assert np.load(tmp_path / "output0.npy").tobytes() == (folder / "expected0.bin").read_bytes()


def test_the_server_compiles_as_the_command_does(tmp_path):
    tosafuzz("check", model_named("mlperf_kws"), "--target", f"{TARGET},npu=ethos-u55-128", "--out", tmp_path)
    assert (tmp_path / "compiled.tflite").read_bytes() == vela(
        model_named("mlperf_kws"), "ethos-u55-128", tmp_path
    ).read_bytes()


def test_one_rounding_step_is_told_from_a_fault():
    status, result = tosafuzz(
        "check", model_named("mlperf_anomaly"), "--target", TARGET, "--rounding", "litert", check=False
    )
    first = result["first_difference"]
    assert (status, first["operator"], first["cause"], first["fits_other_rounding"]) == (
        0,
        "FULLY_CONNECTED",
        "rounding",
        True,
    )


def test_a_fault_in_one_layer_of_mobilenet_reduces_to_that_layer(tmp_path):
    model = model_named("zoo_mobilenet_v2_int8")
    interpreter = Reference(model).interpreter
    layer = interpreter._get_ops_details()[30]
    script = tmp_path / "faulty-vela"
    script.write_text(
        FAULTY_VELA.format(
            python=sys.executable, vela=VELA, biases=interpreter.get_tensor(layer["inputs"][2]).tobytes().hex()
        )
    )
    script.chmod(0o755)
    status, finding = tosafuzz(
        "reduce", model, "--target", f"vela:path={script}", "--out", tmp_path / "small", check=False
    )
    assert (status, finding["operators"], finding["original_operators"]) == (1, 1, 66)
    assert finding["location"]["result"] == interpreter.get_tensor_details()[layer["outputs"][0]]["name"]
    assert tosafuzz("replay", tmp_path / "small", "--target", f"vela:path={script}", check=False)[0] == 1
    assert tosafuzz("replay", tmp_path / "small", "--target", TARGET)[0] == 0


def test_a_campaigns_findings_are_small_models_that_litert_takes(tmp_path):
    _, summary = tosafuzz(
        "fuzz", "--from", "tflite", "--target", TARGET, "--cases", 300, "--out", tmp_path, check=False
    )
    assert summary["compared"] > 240
    assert 0 < sum(summary["failed"].values()) < 45
    for file in tmp_path.glob("findings/*/finding.json"):
        assert json.loads(file.read_text())["reduced"]
        assert has_int16_lstm(file.parent / "model.tflite") or Reference(file.parent / "model.tflite")
    # A difference of one step is a fault of the rounding table, as SUM's was.
    assert [finding["name"] for finding in summary["findings"] if finding["name"].endswith("sum-rounding")] == []

    found = tmp_path / "findings/ethos-tflite-reduce-drops-axis"
    assert (
        tosafuzz("reduce", found, "--target", TARGET, "--synthetic", "--out", tmp_path / "shared", check=False)[0] == 1
    )
    assert (tmp_path / "shared/input_0.npy").read_bytes() != (found / "input_0.npy").read_bytes()
    assert agrees_with_litert(tmp_path / "shared")
