"""The vulkan target on Mesa's software driver."""

import json
import os
import subprocess

from peers import LAVAPIPE, MODEL_CONVERTER, PROGRAM, ROOT, tosafuzz, vulkan_target


def test_doctor_finds_the_sdk_and_says_how_to_get_a_driver():
    vulkan_target()

    def vulkan_with(**variables):
        environment = {"PATH": f"{MODEL_CONVERTER.parent}:{os.defpath}", **variables}
        return json.loads(subprocess.check_output([PROGRAM, "doctor", "--json"], env=environment))["peers"]["vulkan"]

    assert "mesa-lavapipe" in vulkan_with(VK_DRIVER_FILES="none.json")["problem"]
    found = vulkan_with(VK_DRIVER_FILES=str(LAVAPIPE), LD_LIBRARY_PATH=str(LAVAPIPE.parents[3] / "lib"))
    assert found == {"found": True, "version": "0.11.0"}


def test_an_output_that_the_converter_folds_into_an_input_is_no_alarm(tmp_path):
    (tmp_path / "graph.txt").write_text(
        "input %c: bool[4] input %x: i8[4] %same: i8[4] = SELECT(%c, %x, %x) %a: i8[4] = BITWISE_NOT(%x) "
        "output(%same, %a)"
    )
    assert tosafuzz("check", tmp_path / "graph.txt", "--target", vulkan_target())[1]["kind"] == "agreed"


def test_the_adaptive_pools_of_the_draft_agree():
    rows = ["--extensions", "draft,int16", "--ops", "avg_pool2d_adaptive,max_pool2d_adaptive", "--cases", 1]
    _, matrix = tosafuzz("conform", "--target", vulkan_target(), *rows)
    assert matrix["passed"] == len(matrix["rows"]) == 4


def test_the_converters_faults_are_told_from_the_emulations():
    def step(case):
        _, checked = tosafuzz("check", ROOT / "corpora/vulkan" / case, "--target", vulkan_target(), check=False)
        return checked["location"]["step"]

    assert step("vulkan-cast-unsigned") == "the model converter's reader"
    assert step("vulkan-negate-reshape-also-output").endswith("in SPIR-V or its emulation")
