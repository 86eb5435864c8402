"""Converted files, in the tools of their version."""

import json
import subprocess

import numpy as np
import pytest
from peers import OLDEST_VELA, data_folder, in_parallel, reference_model, tosafuzz

LAYER = """
    input %x: i8[1,8,8,2]
    %c: i32[1,4,8,2] = CONV2D(%x, i8[2,2,2,2]=[9,-7,5,3,-8,6,4,-2,1,7,-9,2,8,-3,-5,6],
        i32[2]=[300,-200], i8[1]=3, i8[1]=0) {pad=[0,0,1,0], stride=[2,1], dilation=[1,1], acc_type=i32}
    %r: i8[1,4,8,2] = RESCALE(%c, i32[2]=[1500000000,1100000000], i8[2]=[35,34], i32[1]=0, i8[1]=-5)
        {scale32=true, rounding_mode=DOUBLE_ROUND, per_channel=true}
    %y: i8[1,4,8,2] = CLAMP(%r) {min_val=-100, max_val=90}
    output(%y)
"""


@pytest.mark.parametrize("npu", ["ethos-u55-128", "ethos-u85-256"])
def test_vela_4_3_compiles_a_layer_of_0_80(tmp_path, npu):
    (tmp_path / "layer.txt").write_text(LAYER)
    tosafuzz("convert", tmp_path / "layer.txt", "--to", "0.80", "-o", tmp_path / "old.tosa")
    command = [OLDEST_VELA, "--accelerator-config", npu, "--output-dir", tmp_path, tmp_path / "old.tosa"]
    subprocess.run(command, check=True, capture_output=True)
    assert tosafuzz("check", tmp_path / "layer.txt", "--compiled", tmp_path / "old_vela.tflite")[1]["kind"] == "agreed"
    target = f"vela:path={OLDEST_VELA},npu={npu}"
    assert tosafuzz("check", tmp_path / "layer.txt", "--target", target)[1]["kind"] == "agreed"


def test_todays_reference_model_runs_every_converted_example(tmp_path):
    examples = sorted((data_folder() / "tosa").glob("*/*/flatbuffer-tflite"))
    assert len(examples) >= 36

    def error(example):
        case = tmp_path / f"{example.parts[-3]}-{example.parts[-2]}"
        case.mkdir()
        tosafuzz("convert", example, "-o", case / "test.tosa")
        description = json.loads((example / "desc.json").read_text())
        inputs = [str(example / name) for name in description["ifm_file"]]
        description.update(tosa_file="test.tosa", ifm_file=inputs, ofm_file=["result.npy"])
        (case / "desc.json").write_text(json.dumps(description))
        status, outputs = reference_model(case)
        assert status == 0, case.name
        return np.abs(outputs[0].astype(float) - np.load(example.parent / "tflite_result.npy")).max()

    assert max(in_parallel(error, examples)) <= 1e-4
