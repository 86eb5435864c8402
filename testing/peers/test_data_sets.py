"""Data sets with their labels, and the user's own dumps."""

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from litert import Reference
from micro import micro
from peers import VELA, data_folder, identical, tosafuzz, vela

COUNT = 12


@pytest.fixture(scope="module")
def model():
    return data_folder() / "tflite/mlperf_kws/model.tflite"


@pytest.fixture(scope="module")
def build(model, tmp_path_factory):
    return vela(model, "ethos-u55-128", tmp_path_factory.mktemp("build"))


@pytest.fixture(scope="module")
def stack():
    """Each sample has its own level, so that the model does not put them all into one class."""
    draw = np.random.default_rng(0)
    return (draw.integers(-40, 40, [COUNT, 1, 49, 10, 1]) + draw.integers(-80, 80, [COUNT, 1, 1, 10, 1])).astype(
        np.int8
    )


def as_stack(folder, stack):
    np.save(folder / "x.npy", stack)
    return folder / "x.npy"


def as_fortran_stack(folder, stack):
    return as_stack(folder, np.asfortranarray(stack))


def as_archive(folder, stack):
    np.savez_compressed(folder / "set.npz", x=stack, y=np.arange(len(stack)))
    return folder / "set.npz"


def as_archive_of_samples(folder, stack):
    np.savez(folder / "set.npz", *stack)
    return folder / "set.npz"


def as_folder(folder, stack):
    (folder / "set").mkdir()
    (folder / "set/.DS_Store").write_text("litter")
    for k, sample in enumerate(stack):
        np.save(folder / f"set/clip{k}.npy", sample) if k % 2 else sample.tofile(folder / f"set/clip{k}.bin")
    return folder / "set"


@pytest.mark.parametrize("store", [as_stack, as_fortran_stack, as_archive, as_archive_of_samples, as_folder])
def test_each_form_of_a_data_set_gives_tflite_micros_outputs(tmp_path, model, build, stack, store):
    result = tosafuzz("sim", build, "--input", store(tmp_path, stack), "--out", tmp_path / "out")[1]
    assert result["invocations"] == COUNT
    assert identical([np.load(result["outputs"][0]["file"])], micro(model, [stack]))


def test_floats_are_quantised_with_the_models_own_scale(tmp_path, model, build):
    scale, zero_point = Reference(model).inputs[0]["quantization"]
    numbers = np.random.default_rng(0).normal(0, 40, [COUNT, 1, 49, 10, 1]).astype(np.float32)
    stored = np.clip(np.round(numbers / np.float32(scale)) + zero_point, -128, 127).astype(np.int8)
    for command, file in (("run", model), ("sim", build)):
        tosafuzz(command, file, "--input", as_stack(tmp_path, numbers), "--rounding", "tflm", "--out", tmp_path / "out")
        assert identical([np.load(tmp_path / "out/output0.npy")], micro(model, [stored]))


@pytest.mark.parametrize("form", ["labels.csv", "labels.npy", "one_hot.npy"])
def test_accuracy_stands_beside_the_original_models(tmp_path, model, build, stack, form):
    labels = micro(model, [stack])[0].argmax(-1).ravel()
    assert len(set(labels)) > 1
    labels[:3] = (labels[:3] + 1) % 12
    (tmp_path / "labels.csv").write_text("\ufefflabel\r\n" + "".join(f"{label}\r\n" for label in labels))
    np.save(tmp_path / "labels.npy", labels)
    np.save(tmp_path / "one_hot.npy", np.eye(12, dtype=np.float32)[labels])
    # A data set for training has no axis for the batch.
    words = ["--input", as_stack(tmp_path, stack[:, 0]), "--labels", tmp_path / form]
    right = {"correct": COUNT - 3, "samples": COUNT, "share": 0.75}
    assert tosafuzz("check", model, "--compiled", build, *words)[1]["accuracy"] == {"target": right, "model": right}
    assert tosafuzz("sim", build, *words)[1]["accuracy"] == {"target": right}


def test_a_table_of_labels_finds_the_files_of_a_folder_by_name(tmp_path, model, build, stack):
    labels = micro(model, [stack])[0].argmax(-1).ravel()
    (tmp_path / "y.csv").write_text(
        "\n".join(["file,label", *sorted(f"clip{k}.wav,{labels[k]}" for k in range(COUNT))])
    )
    result = tosafuzz("sim", build, "--input", as_folder(tmp_path, stack), "--labels", tmp_path / "y.csv")[1]
    assert result["accuracy"]["target"]["correct"] == COUNT


def test_a_bad_sample_is_named_and_leaves_no_outputs(tmp_path, build, stack):
    folder = as_folder(tmp_path, stack)
    (folder / "clip10.bin").write_bytes(b"short")
    status, result = tosafuzz("sim", build, "--input", folder, "--out", tmp_path / "out", check=False)
    assert status == 2
    assert "clip10.bin" in result["error"]
    assert list(tmp_path.glob("out/**/*.npy")) == []


def test_too_few_labels_are_refused(tmp_path, build, stack):
    (tmp_path / "y.txt").write_text("1\n2\n")
    status, result = tosafuzz(
        "sim", build, "--input", as_stack(tmp_path, stack), "--labels", tmp_path / "y.txt", check=False
    )
    assert status == 2
    assert f"has 2 labels for {COUNT} samples" in result["error"]


def results_of_litert(model, sample):
    """Each layer's result, by the index of its tensor."""
    interpreter = Interpreter(
        str(model), experimental_op_resolver_type=OpResolverType.BUILTIN_REF, experimental_preserve_all_tensors=True
    )
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], sample)
    interpreter.invoke()
    return {int(k): interpreter.get_tensor(k) for layer in interpreter._get_ops_details() for k in layer["outputs"]}


def check_dump(folder, model, sample, tensors):
    np.savez(folder / "dump.npz", **{f"tensor{k}": values for k, values in tensors.items()})
    words = ["--target", "oracle", "--input", as_stack(folder, sample), "--dump", folder / "dump.npz"]
    status, result = tosafuzz("check", model, *words, check=False)
    return status, result["dump"]


def test_a_desktops_dump_differs_by_rounding_alone(tmp_path):
    model = data_folder() / "tflite/mlperf_anomaly/model.tflite"
    sample = np.random.default_rng(0).integers(-128, 128, [1, 640], np.int8)
    status, dump = check_dump(tmp_path, model, sample, results_of_litert(model, sample))
    first = dump["first_difference"]
    assert (status, dump["agrees"], first["operator"], first["cause"]) == (0, True, "FULLY_CONNECTED", "rounding")


@pytest.mark.parametrize(("error", "cause"), [(1, "step"), (9, "fault")])
def test_a_dump_names_the_first_wrong_layer(tmp_path, model, stack, error, cause):
    tensors = results_of_litert(model, stack[0])
    wrong = list(tensors.values())[4]
    wrong.flat[wrong.argmin()] += error
    status, dump = check_dump(tmp_path, model, stack[0], tensors)
    first = dump["first_difference"]
    assert (status, first["layer"], first["differing"], first["largest"], first["cause"]) == (1, 4, 1, error, cause)


def test_a_boards_raw_output_is_compared(tmp_path, model, build, stack):
    output = micro(model, [stack[0]])[0]
    words = ["check", model, "--compiled", build, "--input", as_stack(tmp_path, stack[0])]
    for values, status in ((output, 0), (~output, 1)):
        values.tofile(tmp_path / "board.bin")
        assert tosafuzz(*words, "--dump", f"output0={tmp_path / 'board.bin'}", check=False)[0] == status


def test_every_inner_tensor_can_be_written(tmp_path, model, build, stack):
    words = ["--input", as_stack(tmp_path, stack[0]), "--rounding", "litert", "--tensors", "--out", tmp_path / "out"]
    written = tosafuzz("check", model, "--compiled", build, *words)[1]["tensors"]
    expected = results_of_litert(model, stack[0])
    assert [each["index"] for each in written] == list(expected)
    assert identical([np.load(each["oracle"]) for each in written], expected.values())
    assert identical([np.load(written[3]["file"])], [expected[written[3]["index"]]])


def test_an_operator_on_the_cpu_can_fail_the_check(model):
    words = ["--target", f"vela:path={VELA},npu=ethos-u55-128", "--require-npu"]
    assert tosafuzz("check", model, *words)[1]["cpu_operators"] == []
    status, result = tosafuzz(
        "check", data_folder() / "tflite/seanet_transpose_conv0/model.tflite", *words, check=False
    )
    assert (status, result["kind"], result["cpu_operators"]) == (1, "agreed", ["TRANSPOSE_CONV"])
