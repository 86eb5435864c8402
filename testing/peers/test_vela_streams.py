"""Vela's streams on our simulator, against results that neither made."""

import json
import subprocess

import numpy as np
import pytest
from peers import U55_AND_U65, U85, VELA, data_folder, in_parallel, reference_model, tosafuzz, vela

CONTAINERS = [[], ["--output-format", "raw"]]
PAYLOADS = [[], ["--cop-format", "COP2"], ["--cop-format", "COP2", "--separate-io-regions"]]


def published_outcome(model, npu, folder, *options):
    try:
        compiled = vela(model / "model.tflite", npu, folder, *options)
    except subprocess.CalledProcessError:
        return "Vela fails"
    inputs = [word for path in sorted(model.glob("input*.bin")) for word in ("--input", path)]
    status, result = tosafuzz("sim", compiled, *inputs, "--out", folder, check=False)
    if status != 0:
        return result.get("error", str(result.get("hazards"))).rpartition(": ")[2]
    outputs = [np.load(output["file"]).tobytes() for output in result["outputs"]]
    return "equal" if outputs == [path.read_bytes() for path in sorted(model.glob("expected*.bin"))] else "differs"


@pytest.mark.parametrize(("npus", "exceptions"), [(U55_AND_U65, {}), (U85, {"seanet_quantize0": "Vela fails"})])
def test_builds_of_published_models_give_the_published_outputs(tmp_path, npus, exceptions):
    """These reach what Arm's own streams do not: int16, operand scaling, LRELU, upscaling and 16-bit tables."""
    models = [path.parent for path in sorted((data_folder() / "tflite").glob("*/expected0.bin"))]
    outcomes = in_parallel(
        lambda k: published_outcome(models[k], npus[k % len(npus)], tmp_path / str(k)), range(len(models))
    )
    others = {model.name: text for model, text in zip(models, outcomes, strict=True) if text != "equal"}
    assert others == exceptions
    assert len(models) == 74


def test_real_networks_equal_the_oracle_on_every_u85():
    models = sorted((data_folder() / "models").iterdir())
    assert len(models) == 8

    def agreed(settings):
        return tosafuzz("replay", *models, "--target", f"vela:path={VELA},{settings}")[1]["compared"]

    settings = [f"npu={npu},optimise={goal}" for npu in U85 for goal in ("Performance", "Size")]
    assert in_parallel(agreed, settings) == [8] * 10


@pytest.mark.parametrize("npu", ["ethos-u55-128", "ethos-u65-512", "ethos-u85-512"])
def test_both_containers_and_every_payload(tmp_path, npu):
    model = data_folder() / "tflite/zoo_kws_micronet_m"
    options = [container + payload for container in CONTAINERS for payload in PAYLOADS]
    assert (
        in_parallel(lambda k: published_outcome(model, npu, tmp_path / str(k), *options[k]), range(6)) == ["equal"] * 6
    )


def test_several_inputs_and_outputs_in_separate_regions(tmp_path):
    tosafuzz("gen", "--cases", 4, "--ops", "ADD,SUB,GATHER,SCATTER,ABS", "--max-operators", 6, "--out", tmp_path)
    for case in sorted(tmp_path.iterdir()):
        for container in CONTAINERS:
            compiled = vela(case / "test.tosa", "ethos-u85-256", case, *container, *PAYLOADS[2])
            assert tosafuzz("check", case, "--compiled", compiled)[1]["kind"] == "agreed"


def test_variable_tensors_give_one_result_on_every_family_and_in_both_containers(tmp_path):
    """An LSTM's state must start defined, or the runs would differ with the noise and report a hazard."""
    model = data_folder() / "tflite/tflm_mnist_lstm/model.tflite"
    pixels = tmp_path / "pixels.bin"
    pixels.write_bytes(np.random.default_rng(0).bytes(28 * 28))
    results = set()
    for seed, (npu, container) in enumerate(
        [("ethos-u55-128", []), ("ethos-u85-256", []), ("ethos-u85-256", CONTAINERS[1])]
    ):
        compiled = vela(model, npu, tmp_path, *container)
        tosafuzz("sim", compiled, "--input", pixels, "--seed", seed, "--out", tmp_path)
        results.add(np.load(tmp_path / "output0.npy").tobytes())
    assert len(results) == 1


def test_arms_loops_and_conditions_equal_the_reference_model(tmp_path):
    subprocess.run(
        [
            VELA.parent / "tosa_verif_build_tests",
            *("--tosa-version", "1.0.2", "--profile", "tosa-pro-int", "--extension", "tosa-ext-controlflow"),
            *("--filter", "^(while_loop|cond_if.*)$", "--tensor-dim-range", "1,6", "--target-rank", "3"),
            *("--test-type", "positive", "-o", tmp_path),
        ],
        check=True,
        capture_output=True,
    )

    def agrees(case):
        files = json.loads((case / "desc.json").read_text())["ifm_file"]
        inputs = [word for name in files for word in ("--input", case / name)]
        result = tosafuzz("sim", vela(case / "test.tosa", "ethos-u85-128", case), *inputs, "--out", case)[1]
        ours = [np.load(output["file"]).tobytes() for output in result["outputs"]]
        return "u85-branch" in result["rules"] and ours == [array.tobytes() for array in reference_model(case)[1]]

    cases = sorted(tmp_path.glob("*/*"))
    assert {case.parent.name.split("_")[0] for case in cases} == {"while", "cond"}
    assert [case.name for case, good in zip(cases, in_parallel(agrees, cases), strict=True) if not good] == []


def convolution(random, folder):
    """A case aimed at the weight formats: deep, strided, sparse or with few distinct weights, on few pixels."""
    bits, depthwise = int(random.choice([8, 16])), random.random() < 0.2
    height, width = (1, 1) if random.random() < 0.4 else random.choice([1, 2, 3, 3, 9], 2)
    depth = int(random.choice([4, 16, 24, 64, 160] if height * width < 10 else [4, 24]))
    channels = depth if depthwise else int(random.choice([8, 40, 150]))
    weights = random.choice(random.integers(-127, 128, random.choice([3, 12, 200])), (channels, height, width, depth))
    if depthwise:
        weights = weights[0, ..., None]
    elif random.random() < 0.4:
        weights[..., 1::2] = 0
    stride, size = int(random.integers(1, 4)), int(random.choice([1, 2, 12]))
    acc = "i32" if bits == 8 else "i48"
    folder.mkdir()
    (folder / "desc.json").write_text('{"tosa_file": "graph", "ifm_name": [], "ifm_file": [], "ofm_name": ["y"]}')
    (folder / "graph").write_text(f"""
        input %x: i{bits}[1,{(size - 1) * stride + height},{(size - 1) * stride + width},{depth}]
        %y: {acc}[1,{size},{size},{channels}] = {"DEPTHWISE_" if depthwise else ""}CONV2D(
            %x, i8{list(weights.shape)}={weights.flatten().tolist()}, {acc}[1]=5, i{bits}[1]=0, i8[1]=0)
            {{pad=[0,0,0,0], stride=[{stride},{stride}], dilation=[1,1], acc_type={acc}}}
        output(%y)""")


def test_every_weight_format_on_every_u85(tmp_path):
    random = np.random.default_rng(0)
    for number in range(100):
        convolution(random, tmp_path / str(number))

    def compared(npu):
        return tosafuzz("replay", tmp_path, "--target", f"vela:path={VELA},npu={npu}")[1]["compared"]

    assert in_parallel(compared, U85) == [100] * 5
