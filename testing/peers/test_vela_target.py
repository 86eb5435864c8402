"""The vela target, with the real Vela."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
from peers import PROGRAM, U55_AND_U65, U85, VELA, data_folder, in_parallel, tosafuzz, vela

TARGET = f"vela:path={VELA}"
KINDS = {"wrong": "wrong_result", "hazard": "hazard", "stream_fault": "bad_stream", "lost_io": "lost_io"}
KEYS = {"--system-config": "system", "--memory-mode": "memory"}


def known_faults():
    """The entries of the data's index, each with its folder and a target string."""
    folder = data_folder() / "vela-faults"
    faults = json.loads((folder / "index.json").read_text())
    for fault in faults:
        flags = fault["vela_flags"]
        keys = [f"{KEYS[flag]}={value}" for flag, value in zip(flags[::2], flags[1::2], strict=True) if flag in KEYS]
        fault.update(folder=folder / fault["case"], target=",".join([TARGET, f"npu={fault['npu']}", *keys]))
    return faults


def test_check_reports_every_known_fault():
    faults = known_faults()
    assert len(faults) == 16
    # The index is older than the witnesses: Vela's Python core needs this very shift command to round.
    next(f for f in faults if f["case"] == "u55_asr_rounds_when_told_not_to")["rests_on_inferred_rule"] = True

    def outcome(fault):
        status, result = tosafuzz("check", fault["folder"], "--target", fault["target"], check=False)
        return fault["case"], status, result["kind"], result["certainty"], bool(result["rests_on"])

    assert in_parallel(outcome, faults) == [
        (
            f["case"],
            1,
            KINDS[f["outcome"]],
            "probable" if f["rests_on_inferred_rule"] else "certain",
            f["rests_on_inferred_rule"],
        )
        for f in faults
    ]


def test_only_certain_findings_fail_when_asked():
    folder = data_folder() / "vela-faults"
    for case, status in [("u55_add_operand_double_rounding", 0), ("u55_cast_narrowing_saturates", 1)]:
        for command in ("check", "replay"):
            assert (
                tosafuzz(command, folder / case, "--target", TARGET, "--fail-on", "certain", check=False)[0] == status
            )


@pytest.mark.parametrize(
    ("keys", "flags"),
    [
        ("npu=ethos-u55-64", ""),
        ("npu=ethos-u65-512,optimise=Size", "--optimise Size"),
        ("npu=ethos-u85-2048,arena=9000", "--arena-cache-size 9000"),
        (
            "npu=ethos-u85-128,memory=Sram_Only,system=Ethos_U85_SYS_Flash_Low,optimise=Size,arena=20000",
            "--config Arm/vela.ini --memory-mode Sram_Only --system-config Ethos_U85_SYS_Flash_Low --optimise Size"
            " --arena-cache-size 20000",
        ),
    ],
)
def test_the_worker_and_the_command_give_the_same_bytes(tmp_path, keys, flags):
    case = data_folder() / "models/yolo_fastest_face"
    by_hand = vela(case / "test.tosa", keys.split(",")[0].removeprefix("npu="), tmp_path, *flags.split()).read_bytes()
    for via in ("", ",via=command"):
        tosafuzz("check", case, "--target", f"{TARGET},{keys}{via}", "--out", tmp_path)
        assert (tmp_path / "compiled.tflite").read_bytes() == by_hand


@pytest.mark.parametrize(
    "flags",
    [
        "--tensor-allocator LinearAlloc --cpu-tensor-alignment 128",
        "--output-format raw",
        "--cop-format=COP2 --separate-io-regions",
        "--disable-cascading --disable-buffering --optimise Size",
    ],
)
def test_any_other_flags_reach_vela(tmp_path, flags):
    case = data_folder() / "models/zoo_kws_micronet_m"
    by_hand = vela(case / "test.tosa", "ethos-u55-128", tmp_path, *flags.split())
    target = f"{TARGET},npu=ethos-u55-128,args={flags}"
    assert tosafuzz("check", case, "--target", target, "--out", tmp_path)[1]["kind"] == "agreed"
    ours = tmp_path / f"compiled{by_hand.suffix}"
    # An archive holds the time at which it was written.
    if "raw" in flags:
        assert np.load(ours)["cmd_data"].tobytes() == np.load(by_hand)["cmd_data"].tobytes()
    else:
        assert ours.read_bytes() == by_hand.read_bytes()


def campaign(folder, target, cases, *more):
    return tosafuzz("fuzz", "--target", target, "--cases", cases, "--out", folder, *more, check=False)


VENDOR_INI = """; A board of our own.
[System_Config.Board]
core_clock=160e6
axi0_port=Sram
axi1_port=OffChipFlash
Sram_clock_scale=1.0
OffChipFlash_clock_scale=0.05

[Memory_Mode.Tight]
const_mem_area=Axi1
arena_mem_area=Axi0
cache_mem_area=Axi0

[Memory_Mode.Needs_Dram]
inherit=Memory_Mode.Tight
arena_mem_area=Axi1
"""


def test_a_vendors_file_and_flags_reach_vela_and_its_findings(tmp_path):
    ini = tmp_path / "my board.ini"
    ini.write_text(VENDOR_INI)
    case = data_folder() / "models/zoo_kws_micronet_m"
    flags = ["--config", ini, "--system-config", "Board", "--memory-mode", "Tight", "--disable-buffering"]
    target = f"{TARGET},config={ini},args=--disable-buffering"
    tosafuzz("check", case, "--target", target, "--out", tmp_path)
    assert (tmp_path / "compiled.tflite").read_bytes() == vela(
        case / "test.tosa", "ethos-u55-256", tmp_path, *flags
    ).read_bytes()

    status, summary = campaign(tmp_path / "out", target, 150, "--max-operators", 1, "--store", tmp_path / "store")
    assert (status, summary["compared"] > 135) == (1, True)
    assert all(
        "system=Board,memory=Tight" in f["target"] and "config=my board.ini" in f["target"] for f in summary["findings"]
    )
    ini.unlink()
    folder = tmp_path / "store/faults/1"
    assert (folder / "my board.ini").read_text() == VENDOR_INI
    command = next(line for line in (folder / "README.md").read_text().splitlines() if line.startswith("    vela "))
    subprocess.run(
        [VELA, *shlex.split(command)[1:], "--output-dir", tmp_path], cwd=folder, check=True, capture_output=True
    )
    assert (tmp_path / "test_vela.tflite").read_bytes() == (folder / "compiled.tflite").read_bytes()
    assert {k["status"] for k in tosafuzz("replay", "--store", tmp_path / "store", "--target", TARGET)[1]["known"]} == {
        "fails"
    }


@pytest.mark.parametrize(
    ("text", "keys", "complaint"),
    [
        (VENDOR_INI, ",system=Other", "unknown system 'Other'; the names are Board"),
        (VENDOR_INI, ",memory=Needs_Dram", "no system and memory mode suit"),
        (VENDOR_INI, ",optimise=Size,args=--optimise Performance", "optimise is both"),
        ("core_clock=1", "", "no section headers"),
        (VENDOR_INI.replace("=Sram", "=Sram ; fast"), "", "cannot compile a single ADD"),
        (VENDOR_INI.replace("160e6", ""), "", "cannot compile a single ADD"),
    ],
)
def test_a_vendors_mistake_is_named(tmp_path, text, keys, complaint):
    (tmp_path / "board.ini").write_text(text)
    status, answer = campaign(tmp_path / "out", f"{TARGET},config={tmp_path}/board.ini{keys}", 1)
    assert (status, complaint in answer["error"]) == (2, True), answer


def test_both_ways_tell_refusals_crashes_and_errors_apart_alike(tmp_path):
    graphs = {
        "refusal": "input %x: i8[4] %y: i8[4] = BITWISE_NOT(%x) output(%y)",
        "crash": """input %x: i32[3] %c: i32[4] = CONCAT(%x, i32[1]=7) {axis=0}
            %y: i8[4] = RESCALE(%c, i32[4]=[1073741824,1073741825,1073741826,1073741827],
                i8[4]=[47,46,45,44], i32[1]=0, i8[1]=0)
                {scale32=true, rounding_mode=SINGLE_ROUND, per_channel=true} output(%y)""",
        "error": """input %x: i8[1,2,2,2] input %z: i8[1,2,2,1] const %w: i8[2,2,2,1] = [1,2,3,4,5,6,7,8]
            %d: i32[1,1,1,2] = DEPTHWISE_CONV2D(%x, %w, i32[1]=0, i8[1]=0, i8[1]=0)
                {pad=[0,0,0,0], stride=[1,1], dilation=[1,1], acc_type=i32}
            %c: i32[1,1,1,2] = CONV2D(%z, %w, i32[1]=0, i8[1]=0, i8[1]=0)
                {pad=[0,0,0,0], stride=[1,1], dilation=[1,1], acc_type=i32}
            output(%c, %d)""",
    }
    for name, text in graphs.items():
        (tmp_path / name).write_text(text)
    for via in ("", ",via=command"):
        results = [tosafuzz("check", tmp_path / name, "--target", TARGET + via, check=False) for name in graphs]
        assert [(status, result["kind"]) for status, result in results] == [
            (5, "skipped"),
            (1, "crash"),
            (1, "internal_error"),
        ]
        assert results[0][1]["reason"] == "Vela: cannot put Not on the NPU"


def test_an_input_that_cannot_matter_may_be_dropped(tmp_path):
    (tmp_path / "graph").write_text("input %unused: i32[5] input %x: i32[4] %y: i32[4] = ABS(%x) output(%y)")
    assert tosafuzz("check", tmp_path / "graph", "--target", TARGET)[1]["kind"] == "agreed"


def test_a_campaign_draws_every_npu_and_its_findings_repeat(tmp_path):
    status, summary = campaign(tmp_path, TARGET, 1200)
    assert status == 1
    assert sum(count for reason, count in summary["skipped"].items() if reason.startswith("not modelled")) < 12
    settings = [
        dict(pair.split("=") for pair in f["target"].removeprefix("vela:").split(",")) for f in summary["findings"]
    ]
    assert {each["npu"] for each in settings} == {*U55_AND_U65, *U85}
    assert sum(f["operators"] <= 4 for f in summary["findings"]) >= 0.9 * len(summary["findings"])
    assert all(set(each) >= {"npu", "system", "memory", "optimise", "arena", "path"} for each in settings)
    assert {finding["version"] for finding in summary["findings"]} == {"5.2.0"}

    for finding in {f["kind"]: f for f in summary["findings"]}.values():
        folder = tmp_path / "findings" / finding["name"]
        environment = {**os.environ, "PATH": f"{Path(PROGRAM).parent}:{VELA.parent}:{os.environ['PATH']}"}
        done = subprocess.run(
            finding["repeat"] + " --json", shell=True, capture_output=True, cwd=folder, env=environment
        )
        assert json.loads(done.stdout)["results"][0]["outcome"] == finding["kind"]


@pytest.mark.parametrize(("npu", "least"), [("ethos-u55-128", 0.85), ("ethos-u65-512", 0.85), ("ethos-u85-256", 0.95)])
def test_vela_accepts_most_graphs(tmp_path, npu, least):
    _, summary = campaign(tmp_path, f"{TARGET},npu={npu}", 400)
    refused = sum(count for reason, count in summary["skipped"].items() if reason.startswith("Vela"))
    gave_up = sum(summary["failed"].get(kind, 0) for kind in ("crash", "timeout", "internal_error"))
    assert 1 - (refused + gave_up) / summary["cases"] >= least


def test_a_campaign_is_the_same_for_any_number_of_jobs(tmp_path):
    one, three = (campaign(tmp_path / jobs, TARGET, 100, "--jobs", jobs)[1] for jobs in "13")
    assert one["digest"] == three["digest"]
    assert [(f["name"], f["count"]) for f in one["findings"]] == [(f["name"], f["count"]) for f in three["findings"]]


def test_vela_is_found_on_the_path_and_no_file_in_the_working_folder_is_imported(tmp_path):
    (tmp_path / "graph").write_text("input %x: i32[4] %y: i32[4] = ABS(%x) output(%y)")
    for module in ("json", "socket", "ethosu"):
        (tmp_path / f"{module}.py").write_text("open('imported', 'w')")
    environment = {**os.environ, "PATH": str(VELA.parent)}
    done = subprocess.run(
        [PROGRAM, "check", "graph", "--target", "vela"], cwd=tmp_path, env=environment, capture_output=True
    )
    assert done.stdout.startswith(b"vela (version 5.2.0), built for ethos-u55-256\nagreed")
    assert not (tmp_path / "imported").exists()
