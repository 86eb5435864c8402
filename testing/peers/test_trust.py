"""The simulator against what Arm's FVP gave, and against the builds of Vela's releases since 3.12."""

import importlib.util
import json
import subprocess
from pathlib import Path

import numpy as np
from models import options, tensor, write_layer
from peers import PROGRAM, ROOT, THOROUGH, VELA, data_folder, in_parallel, tosafuzz, try_cases, vela, vela_release

BUILDS = [
    (version, npu)
    for version in ("3.12.0", "4.2.0", "4.5.0", "5.0.0", "5.2.0")
    for npu in ("ethos-u55-128", "ethos-u65-256", "ethos-u85-256")
    if (version, npu) != ("3.12.0", "ethos-u85-256")
]
# docs/faults.md has the cause of each, by the model, the release and the NPU.
KNOWN_FAULTS = {
    *(("seanet_quantize0", version, "ethos-u85-256") for version in ("4.5.0", "5.0.0", "5.2.0")),
    *((f"seanet_transpose_conv{number}", "4.2.0", "ethos-u85-256") for number in (0, 1, 2, 4)),
    *(("zoo_ds_cnn_s_int16", version, "ethos-u85-256") for version in ("4.2.0", "4.5.0", "5.0.0")),
}


def witness_script():
    specification = importlib.util.spec_from_file_location("witnesses", ROOT / "testing/witnesses/run.py")
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


def test_the_simulator_gives_what_the_fvp_gave():
    data_folder()
    script = witness_script()
    rows = script.fvp_rows()
    assert len(rows) == 14
    assert in_parallel(lambda row: script.run_fvp_row(row)[0], rows) == [row["output_crc32"] for row in rows]


def test_the_cases_on_trust_pass():
    done = try_cases("trust")
    assert done.returncode == 0, done.stdout


def test_the_built_in_compiler_relies_on_nothing_that_releases_contest():
    table = json.loads((ROOT / "triage/witnesses.json").read_text())
    contested = {name for name, votes in table.items() if set(votes["against"]) - set(votes["for"])}
    survey = Path(PROGRAM).with_name("tosafuzz_survey")
    needed = set(json.loads(subprocess.check_output([survey, "builtin", "tosa", "2000"]))["for"])
    assert len(needed) > 100
    assert contested
    assert needed & contested == set()


def inputs_for(model, folder, count):
    """The arguments for sets of inputs: noise, then noise at the ends of the type, around zero, and in flat patches."""
    shown = tosafuzz("show", model)[1]
    is_unsigned = " uint8[" in shown["layers"].split("\n")[0]
    draw = np.random.default_rng(0)
    sets = [[]]
    # This one's first input is a shape, which has only one right value.
    for number in range(1, count if "transpose_conv" not in model.parent.name else 1):
        sets.append([])
        for k, details in enumerate(shown["inputs"]):
            dtype = "uint8" if is_unsigned else details["type"].replace("i", "int")
            low, high = max(np.iinfo(dtype).min, -(2**15)), min(np.iinfo(dtype).max, 2**15 - 1)
            size, middle = int(np.prod(details["shape"])), (low + high + 1) // 2
            values = [
                draw.integers(low, high + 1, size),
                draw.choice([low, high], size),
                draw.integers(middle - 2, middle + 3, size),
                np.repeat(draw.integers(low, high + 1, 16), size // 16 + 1)[:size],
            ][number % 4]
            np.save(folder / f"{number}-{k}.npy", values.astype(dtype).reshape(details["shape"]))
            sets[-1] += ["--input", folder / f"{number}-{k}.npy"]
    return sets + [["--seed", seed] for seed in range(len(sets), count)]


def failures_of(name, folder, count):
    model = data_folder() / "tflite" / name / "model.tflite"
    folder.mkdir()
    sets = inputs_for(model, folder, count)
    failures = {}
    for version, npu in BUILDS:
        target = f"vela:path={vela_release(version)},npu={npu}"
        results = [tosafuzz("check", model, "--target", target, "--out", folder / "out", check=False)[1]]
        if results[0]["kind"] == "agreed":
            build = folder / "out/compiled.tflite"
            results += [tosafuzz("check", model, "--compiled", build, *words, check=False)[1] for words in sets[1:]]
        for result in results:
            if result["kind"] != "agreed":
                failures[name, version, npu] = f"{result['kind']}: {result['detail']} {result.get('rests_on')}"
    return failures


def test_every_releases_builds_of_public_models_agree(tmp_path):
    names = ["mlperf_kws", "mlperf_resnet", "tflm_micro_speech", "yolo_fastest_face"]
    if THOROUGH:
        names = [path.name for path in sorted(data_folder().glob("tflite/*")) if path.name != "tflm_mnist_lstm"]
    results = in_parallel(lambda name: failures_of(name, tmp_path / name, 20 if THOROUGH else 4), names)
    failures = {build: text for result in results for build, text in result.items()}
    assert set(failures) == {build for build in KNOWN_FAULTS if build[0] in names}, "\n".join(
        map(str, failures.items())
    )


def test_a_release_is_asked_only_for_what_it_has(tmp_path):
    old = f"vela:path={vela_release('3.12.0')}"
    status, summary = tosafuzz(
        "fuzz", "--target", old, "--cases", 12, "--max-operators", 1, "--out", tmp_path, check=False
    )
    assert status < 2
    assert summary["compared"] >= 10
    model = data_folder() / "tflite/tflm_hello_world/model.tflite"
    for pair, complaint in [
        ("npu=ethos-u85-256", "Vela 3.12.0 has no ethos-u85-256"),
        ("core=regor", "no core 'regor'"),
    ]:
        status, result = tosafuzz("check", model, "--target", f"{old},{pair}", check=False)
        assert status == 2
        assert complaint in result["error"]
    # Of a wrapper nothing is known beforehand, but its usage error is no finding either.
    status, result = tosafuzz("check", model, "--target", f"{old},npu=ethos-u85-256,via=command", check=False)
    assert status == 2
    wrapper = tmp_path / "wrapper"
    wrapper.write_text(f'#!/bin/sh\nexec "{vela_release("3.12.0")}" "$@"\n')
    wrapper.chmod(0o755)
    status, result = tosafuzz("check", model, "--target", f"vela:path={wrapper},npu=ethos-u85-256", check=False)
    assert (status, result["kind"]) == (5, "skipped")
    graph = ROOT / "corpora/vela/u55-cast-narrowing/test.tosa"
    status, result = tosafuzz("check", graph, "--target", f"vela:path={wrapper}", check=False)
    assert (status, result["kind"]) == (5, "skipped")


def test_the_legacy_core_compiles_as_the_command_does(tmp_path):
    model = data_folder() / "tflite/mlperf_kws/model.tflite"
    tosafuzz("check", model, "--target", f"vela:path={VELA},npu=ethos-u55-128,core=legacy", "--out", tmp_path / "ours")
    build = (tmp_path / "ours/compiled.tflite").read_bytes()
    assert build == vela(model, "ethos-u55-128", tmp_path, "--debug-force-legacy-core").read_bytes()
    assert build != vela(model, "ethos-u55-128", tmp_path).read_bytes()


def test_check_names_the_npu_and_fails_a_build_for_another(tmp_path):
    model = data_folder() / "tflite/tflm_hello_world/model.tflite"
    assert (
        tosafuzz("check", model, "--target", f"vela:path={VELA}", "--npu", "ethos-u55-64", "--out", tmp_path)[1]["npu"]
        == "ethos-u55-64"
    )
    words = ["check", model, "--compiled", tmp_path / "compiled.tflite"]
    assert "built for ethos-u55-64" in subprocess.run([PROGRAM, *words], capture_output=True, text=True).stdout
    status, result = tosafuzz(*words, "--npu", "ethos-u55-128", check=False)
    assert (status, result["kind"], result["certainty"]) == (1, "bad_stream", "certain")


def test_a_batch_that_the_build_cannot_take_is_the_users_mistake(tmp_path):
    model = data_folder() / "tflite/mlperf_kws/model.tflite"
    np.save(tmp_path / "x.npy", np.zeros((3, 49, 10, 1), np.int8))
    build = vela(model, "ethos-u55-128", tmp_path)
    status, result = tosafuzz("check", model, "--compiled", build, "--input", tmp_path / "x.npy", check=False)
    assert status == 2
    assert "give the samples as a stack" in result["error"]


def test_a_tensor_that_two_npu_operators_write_is_no_fault(tmp_path):
    case = ROOT / "testing/peers/cases/output-written-by-two-npu-operators"
    target = json.loads((case / "finding.json").read_text())["target"]
    result = tosafuzz("check", case, "--target", f"{target},path={VELA}")[1]
    assert "first_difference" not in result


def test_uint8_is_shown_as_uint8(tmp_path):
    def model(name, amount):
        operands = [tensor("uint8", [4], 1.0), tensor("uint8", [4], 1.0, data=[amount] * 4)]
        return write_layer(tmp_path / name, "ADD", operands, tensor("uint8", [4], 1.0), options("AddOptions"))

    np.save(tmp_path / "x.npy", np.full(4, 100, np.uint8))
    build = vela(model("other.tflite", 120), "ethos-u55-128", tmp_path)
    words = [PROGRAM, "check", model("model.tflite", 100), "--compiled", build, "--input", tmp_path / "x.npy"]
    text = subprocess.run(words, capture_output=True, text=True).stdout
    assert "u8[4]" in text
    assert text.count("it is 220, expected 200") == 3
