"""Estimated cycles against Arm's FVP, and the gates and campaigns that catch a compiler that got slower."""

import csv
import itertools
import json
import shutil
import subprocess

import numpy as np
import pytest
from peers import OLDER_VELA, PROGRAM, THOROUGH, VELA, data_folder, in_parallel, tosafuzz, vela, vela_release

MEASURED_VELA = vela_release("5.0.0")
BEATS = ["sram_read_beats", "sram_write_beats", "ext_read_beats", "ext_write_beats"]
# Arm's kit compiles for this NPU with a system that Vela does not ship, so Vela's published estimates differ a little.
KITS_OWN_NPU = "ethos-u85-1024"
# That system also gives one model another schedule.
OTHER_BUILD = ("zoo_kws_micronet_m", KITS_OWN_NPU)
U85 = "vela:npu=ethos-u85-256,memory=Shared_Sram"


def model_named(name):
    return data_folder() / "tflite" / name / "model.tflite"


def target_of(row):
    arena = ",arena=393216" if row["memory_mode"] == "Dedicated_Sram" else ""
    return (
        f"vela:npu={row['npu']},system={row['system_config']},memory={row['memory_mode']}{arena},path={MEASURED_VELA}"
    )


def measured_rows():
    with (data_folder() / "fvp/cycles.csv").open() as table:
        return [row for row in csv.DictReader(table) if row["platform"] == "fvp_timing_adapter_on"]


def assert_beats(build, row):
    assert [build[key] for key in BEATS] == pytest.approx([int(row[key]) for key in BEATS], rel=0.1), row


def test_the_estimate_is_as_near_the_fvp_as_it_says():
    rows = [
        row for row in measured_rows() if THOROUGH or "mobilenet" not in row["model"] or row["npu"].endswith("-256")
    ]

    def profile(model):
        own = [row for row in rows if row["model"] == model]
        result = tosafuzz("profile", model_named(model), *(f"--target={target_of(row)}" for row in own))[1]
        return [(row, build, result["estimate"]) for row, build in zip(own, result["builds"], strict=True)]

    errors = []
    for row, build, stated in itertools.chain(*in_parallel(profile, sorted({row["model"] for row in rows}))):
        assert (build["npu"], build["warnings"]) == (row["npu"], [])
        if row["npu"] != KITS_OWN_NPU:
            assert build["vela_cycles"] == pytest.approx(int(row["vela_estimate"]), abs=1)
        errors.append(100 * abs(build["cycles"] / int(row["cycles"]) - 1))
        assert errors[-1] <= stated["worst_error_percent"], row
        if row[BEATS[0]] and (row["model"], row["npu"]) != OTHER_BUILD:
            assert_beats(build, row)
    assert len(errors) > 35
    assert np.mean(errors) <= stated["mean_error_percent"] + 0.5


def test_the_other_build_has_the_fvps_transfers_once_vela_knows_of_both_dram_ports(tmp_path):
    (row,) = [row for row in measured_rows() if (row["model"], row["npu"]) == OTHER_BUILD]
    (shipped,) = MEASURED_VELA.parents[1].glob("lib/*/site-packages/ethosu/config_files/Arm/vela.ini")
    config = tmp_path / "two_ports.ini"
    config.write_text(shipped.read_text().replace("Dram_ports_used=1", "Dram_ports_used=2"))
    (build,) = tosafuzz("profile", model_named(row["model"]), f"--target={target_of(row)},config={config}")[1]["builds"]
    assert_beats(build, row)


@pytest.mark.parametrize(("npu", "memory"), [("ethos-u55-64", "Shared_Sram"), ("ethos-u85-256", "Dedicated_Sram")])
def test_each_container_of_a_build_gives_its_cycles_and_a_whole_trace(tmp_path, npu, memory):
    model = model_named("mlperf_kws")
    raw = vela(model, npu, tmp_path, "--output-format", "raw")
    paths = [vela(model, npu, tmp_path), raw, model]
    builds = tosafuzz("profile", *paths, "--target", f"vela:npu={npu},path={VELA}", "--out", tmp_path / "out")[1][
        "builds"
    ]
    assert {(build["npu"], build["memory"]) for build in builds} == {(npu, memory)}
    assert [build["cycles"] for build in builds] == pytest.approx([builds[0]["cycles"]] * 3, rel=0.01)
    assert sum(bool(layer["tensor"]) for layer in builds[2]["layers"]) >= 9

    events = json.loads((tmp_path / "out/trace.json").read_text())["traceEvents"]
    for thread in {event["tid"] for event in events}:
        slices = [event for event in events if event["tid"] == thread and event["ph"] == "X"]
        ends = [round(1000 * time) for event in slices for time in (event["ts"], event["ts"] + event["dur"])]
        assert ends == sorted(ends)
    assert max(event.get("ts", 0) for event in events) == pytest.approx(1e6 * builds[0]["seconds"], rel=0.05)

    (tmp_path / "slow.json").write_text('{"clock_mhz": 100, "external": {"bandwidth_cap": 8}}')
    (slow,) = tosafuzz("profile", paths[0], "--system", tmp_path / "slow.json")[1]["builds"]
    assert (slow["system"], slow["seconds"]) == ("slow.json", pytest.approx(slow["cycles"] / 1e8))
    assert slow["cycles"] > 1.5 * builds[0]["cycles"]


def test_a_bad_system_is_named_before_anything_is_compiled(tmp_path):
    system = tmp_path / "mine.json"
    system.write_text('{"clock_mhz": "fast"}')
    done = subprocess.run(
        [PROGRAM, "profile", tmp_path / "unread.tflite", "--system", system], capture_output=True, text=True
    )
    assert done.returncode == 2
    assert done.stderr.startswith(f"tosafuzz: --system: {system}: ")
    assert "clock_mhz" in done.stderr


def test_both_gates_fail_on_work_that_moves_to_the_cpu(tmp_path):
    model = shutil.copy(model_named("mlperf_kws"), tmp_path / "mine.tflite")
    usual = f"vela:path={VELA}"
    ignoring = f"{usual},args=--ignore-ops=DEPTHWISE_CONV_2D"
    status, gate = tosafuzz("replay", model, "--target", usual, "--against", ignoring, check=False)
    assert (status, gate["moved_to_cpu"]) == (1, [str(model)])
    assert sorted(gate["costs"]) == ["cpu_operators", "cpu_work"]
    assert tosafuzz("replay", model, "--target", usual, "--against", usual)[1]["still_agrees"] == [str(model)]

    (tmp_path / "list.json").write_text(json.dumps({"models": [str(model)], "target": usual, "rounds": 3}))
    tracked = ["bench", "--config", tmp_path / "list.json"]
    (build,) = tosafuzz(*tracked, "--label", "first", "--out", tmp_path / "first")[1]["vela"]
    assert (build["model"], build["build"], build["cpu_operators"]) == ("mine", "first", 0)
    assert build["compile_seconds"] > 0
    assert build["compile_bytes"] > 5e6
    status, run = tosafuzz(
        *tracked, "--target", ignoring, "--out", tmp_path / "next", "--baseline", tmp_path / "first", check=False
    )
    assert status == 1
    assert "cpu_work" in [each["name"].rpartition("/")[2] for each in run["gate"]["greater_costs"]]


def test_the_bench_gate_fails_on_each_cost_of_the_first_releases_files(tmp_path):
    build = {"version": "5.2.0", "model": "m", "npu": "ethos-u55-128", "compile_seconds": 1}
    costs = {"stream_bytes": 1000, "constant_bytes": 1000, "scratch_bytes": 1000, "estimated_cycles": 1000}

    def write(name, **changes):
        bench = {"format": 1, "started": "2026-01-01T00:00:00Z", "machine": {}, "versions": {}, "skipped": {}}
        bench |= {"timings": [], "counts": [], "comparisons": [], "vela": [build | costs | changes]}
        (tmp_path / name).write_text(json.dumps(bench))
        return tmp_path / name

    for cost in costs:
        gate = ["bench", "--stored", write("now.json", **{cost: 1100}), "--baseline", write("before.json")]
        assert tosafuzz(*gate, check=False)[0] == 1
        assert tosafuzz(*gate, "--max-growth", "12.5%")[1]["gate"]["builds"] == 1


def test_a_campaign_reduces_a_slowdown_that_then_replays_alone(tmp_path):
    """Users reported that Vela 5.0.0 copies a linear layer's weights to SRAM, although each is used only once."""
    weights = ",".join(map(str, np.random.default_rng(0).integers(-127, 128, 128 * 640)))
    (tmp_path / "linear.txt").write_text(f"""
        input %x: i8[1,1,1,640]
        const %w: i8[128,1,1,640] = [{weights}]
        %y: i32[1,1,1,128] = CONV2D(%x, %w, i32[1]=0, i8[1]=0, i8[1]=0)
          {{pad=[0,0,0,0], stride=[1,1], dilation=[1,1], acc_type=i32}}
        output(%y)""")
    system = f"{U85},system=Ethos_U85_SYS_DRAM_Mid,optimise=Performance,arena=2097152"
    old, new = f"{system},path={OLDER_VELA}", f"vela:path={MEASURED_VELA}"
    campaign = [
        "fuzz",
        "--max-operators",
        1,
        "--models",
        tmp_path / "linear.txt",
        "--cases",
        24,
        "--out",
        tmp_path / "out",
    ]
    status, summary = tosafuzz(*campaign, "--target", old, "--against", new, check=False)
    slower = [
        each for each in summary["findings"] if each["name"].startswith("u85-conv2d") and each["kind"] == "slower"
    ]
    assert status == 1
    finding = slower[0]
    assert finding["operators"] == 1
    assert finding["releases"] == {"5.0.0": "slower", "5.1.0": "agreed"}
    assert finding["costs"]["cycles"] > 1.25 * finding["baseline"]["costs"]["cycles"]
    folder = tmp_path / "out/findings" / finding["name"]
    for program, outcome in ((MEASURED_VELA, "slower"), (OLDER_VELA, "agreed")):
        results = tosafuzz("replay", folder / "desc.json", "--target", f"vela:path={program}", check=False)[1][
            "results"
        ]
        assert [each["outcome"] for each in results] == [outcome]
    assert tosafuzz("fuzz", "--resume", "--out", tmp_path / "out", check=False)[1]["digest"] == summary["digest"]
