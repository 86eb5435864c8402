"""ExecuTorch programs, C arrays and the builds of old releases of Vela."""

import numpy as np
import pytest
from litert import Reference
from micro import micro
from peers import ROOT, VELA, data_folder, identical, outputs_of, shared_case, tosafuzz, vela

PROGRAMS = ROOT / "testing/peers/executorch"


@pytest.mark.parametrize(("name", "delegates"), [("classifier", 1), ("residual", 1), ("two_delegates", 2)])
def test_a_program_gives_pytorchs_quantised_results(tmp_path, name, delegates):
    program, arrays = PROGRAMS / f"{name}.pte", np.load(PROGRAMS / f"{name}.npz")
    inputs, expected = ([arrays[key] for key in arrays if key.startswith(role)] for role in ("input", "output"))
    assert identical(outputs_of("sim", program, inputs, tmp_path), expected)
    assert program.read_bytes().count(b"vela_bin_stream") == delegates


@pytest.mark.parametrize("name", ["classifier", "residual"])
def test_a_delegate_agrees_with_its_tosa_graph(name):
    result = tosafuzz("check", PROGRAMS / f"{name}.tosa", "--compiled", PROGRAMS / f"{name}.pte")[1]
    assert (result["kind"], result["stage"]) == ("agreed", "simulator")


def test_a_program_with_a_wrong_bias_is_a_finding(tmp_path):
    program = bytearray((PROGRAMS / "classifier.pte").read_bytes())
    program[program.index(b"weight_data") + 33] ^= 0x40
    (tmp_path / "wrong.pte").write_bytes(program)
    words = [PROGRAMS / "classifier.tosa", "--compiled", tmp_path / "wrong.pte"]
    status, finding = tosafuzz("reduce", *words, "--target", f"vela:path={VELA}", "--out", tmp_path / "r", check=False)
    assert (status, finding["kind"]) == (1, "wrong_result")
    assert (tmp_path / "r/compiled.pte").read_bytes() == program


def test_a_program_with_two_delegates_needs_the_choice_of_one():
    words = ["check", PROGRAMS / "classifier.tosa", "--compiled", PROGRAMS / "two_delegates.pte"]
    status, result = tosafuzz(*words, check=False)
    assert status == 5
    assert "--delegate" in result["detail"]


def test_show_gives_the_scales_and_zero_points():
    model = data_folder() / "tflite/tflm_hello_world/model.tflite"
    scale, zero_point = Reference(model).inputs[0]["quantization"]
    first = tosafuzz("show", model, "--brief")[1]["inputs"][0]
    assert (np.float32(first["scale"]), first["zero_point"]) == (np.float32(scale), zero_point)


def as_xxd(data):
    rows = (", ".join(f"0x{byte:02x}" for byte in data[at : at + 12]) for at in range(0, len(data), 12))
    return "unsigned char m[] = {\n  " + ",\n  ".join(rows) + f"\n}};\nunsigned int m_len = {len(data)};\n"


def as_words(data):
    words = ",\r\n".join(f"{word}u" for word in np.frombuffer(data + bytes(-len(data) % 4), "<u4"))
    head = "#include <cstdint>\r\nnamespace app {\r\nconst int sizes[] = {1, 2}; /* } */\r\n"
    return f'{head}alignas(16) static const uint32_t m[] __attribute__((section(".x"))) =\r\n{{{words},}};\r\n}}'


def as_string(data):
    return 'const char m[] = "' + '"\n "'.join(f"\\{byte:o}" for byte in data) + '";'


@pytest.mark.parametrize("write", [as_xxd, as_words, as_string])
def test_a_c_array_is_the_model_that_it_holds(tmp_path, write):
    model = data_folder() / "tflite/tflm_micro_speech/model.tflite"
    inputs = [np.random.default_rng(0).integers(-128, 128, [3, 1, 1960], np.int8)]
    source, build = tmp_path / "model.cc", tmp_path / "model_vela.h"
    source.write_text(write(model.read_bytes()))
    build.write_text(write(vela(model, "ethos-u55-128", tmp_path).read_bytes()))
    expected = micro(model, inputs)
    assert identical(outputs_of("run", source, inputs, tmp_path, "--rounding", "tflm"), expected)
    assert identical(outputs_of("sim", build, inputs, tmp_path), expected)
    assert identical(outputs_of("check", source, inputs, tmp_path, "--compiled", build), expected)
    assert tosafuzz("check", source, "--target", f"vela:path={VELA}")[1]["kind"] == "agreed"


def test_a_damaged_array_is_refused_with_its_line(tmp_path):
    lines = (shared_case("c-array-vela-sim") / "model_vela.cc").read_text().splitlines()
    lines[40] = lines[40].replace("0x", "0y", 1)
    (tmp_path / "model.cc").write_text("\n".join(lines))
    status, result = tosafuzz("sim", tmp_path / "model.cc", check=False)
    assert status == 2
    assert "line 41: expected a number of 8 bits" in result["error"]
