"""The smoke test that every target passes, the corpora of MLIR, IREE and Vulkan, and the upgrade gate."""

import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from browser import chromium
from peers import (
    CORPUS,
    OLDER_VELA,
    PROGRAM,
    REFERENCE_MODEL,
    ROOT,
    VELA,
    installed,
    iree_target,
    mlir_target,
    ordinary_outcomes,
    stored_findings,
    tosafuzz,
    vulkan_target,
)

TARGETS = {
    "builtin": "builtin",
    "oracle": "oracle",
    "vela": f"vela:npu=ethos-u85-256,path={VELA}",
    "refmodel": f"refmodel:path={REFERENCE_MODEL}",
    "mlir": mlir_target,
    "iree": iree_target,
    "vulkan": vulkan_target,
    "command": f"command:path={ROOT}/examples/command/backend.py",
}
TESTED_ELSEWHERE = ("compiled", "python", "tflm")  # In test_containers.py, python/tests and test_tflm.py.
INSTALLERS = {
    "vela": "pip install ethos-u-vela",
    "refmodel": "pip install tosa-tools",
    "mlir": "apt install mlir-22-tools",
    "iree": "pip install iree-base-compiler iree-base-runtime",
    "vulkan": "pip install ai-ml-sdk-model-converter",
    "command": "path=",
}
SMOKE = """
input %"x <1>": i32[2,3]
input %y: i32[1,3]
%sum: i32[2,3] = ADD(%"x <1>", %y)
%most: i32[2,3] = MAXIMUM(%sum, i32[2,1]=[-3,70])
output(%most, %sum)
"""


def target_named(name):
    return TARGETS[name]() if callable(TARGETS[name]) else TARGETS[name]


def test_no_target_is_left_out():
    _, answer = tosafuzz("fuzz", "--target", "nothing", check=False)
    assert set(answer["error"].split("the names are ")[1].split(", ")) == {*TARGETS, *TESTED_ELSEWHERE}


@pytest.mark.parametrize("name", TARGETS)
def test_smoke(name, tmp_path):
    folder = tmp_path / "a folder, é"
    folder.mkdir()
    (folder / "graph.txt").write_text(SMOKE)
    x, y = np.array([[1, -20, 300], [40, 50, 60]], np.int32), np.array([[10, 11, 12]], np.int32)
    np.save(folder / "x.npy", x)
    np.save(folder / "y.npy", y)
    inputs = ["--input", folder / "x.npy", "--input", folder / "y.npy"]
    _, checked = tosafuzz("check", folder / "graph.txt", "--target", target_named(name), *inputs, "--out", folder)
    assert checked["kind"] == "agreed"
    assert np.load(folder / "output0.npy").tolist() == [[11, -3, 312], [70, 70, 72]]
    assert np.load(folder / "output1.npy").tolist() == (x + y).tolist()
    assert bool(checked["version"]) == (name not in ("builtin", "oracle"))
    # Its own name makes it again, and it knows its keys.
    assert (
        tosafuzz("check", folder / "graph.txt", "--target", checked["target"], *inputs)[1]["target"]
        == checked["target"]
    )
    wrong = checked["target"] + (",colour=red" if ":" in checked["target"] else ":colour=red")
    status, answer = tosafuzz("check", folder / "graph.txt", "--target", wrong, check=False)
    assert (status, "unknown key 'colour'" in answer["error"]) == (2, True)


@pytest.mark.parametrize("name", INSTALLERS)
def test_a_missing_peer_comes_with_advice(name, tmp_path):
    # A copy, since the program also looks for Vela beside itself.
    program = shutil.copy(PROGRAM, tmp_path)
    done = subprocess.run([program, "fuzz", "--target", name], env={"PATH": ""}, capture_output=True, text=True)
    assert done.returncode == 2
    assert INSTALLERS[name] in done.stderr


@pytest.mark.parametrize("name", ["mlir", "iree", "vulkan"])
def test_the_corpus_fails_as_recorded_and_arms_model_sides_with_us(name):
    _, replayed = tosafuzz("replay", ROOT / "corpora" / name, "--target", target_named(name))
    assert replayed["failed_as_expected"] == replayed["cases"] > 0
    _, arm = tosafuzz("replay", ROOT / "corpora" / name, "--target", TARGETS["refmodel"])
    assert {result["outcome"] for result in arm["results"]} == {"agreed"}
    page = (ROOT / "docs/faults.md").read_text()
    for case in (ROOT / "corpora" / name).iterdir():
        assert f"corpora/{name}/{case.name})" in page


def test_vela_refuses_the_draft_in_an_orderly_way_and_crashes_on_a_dynamic_shift():
    def kind(case):
        return tosafuzz("check", ROOT / "corpora" / case, "--target", TARGETS["vela"], check=False)[1]["kind"]

    assert kind("mlir/mlir-mul-int64-internal-error") == "skipped"
    assert kind("vulkan/vulkan-max-pool2d-adaptive-ignore-nan") == "skipped"
    assert kind("mlir/mlir-transpose-conv2d-dynamic-internal-error") == "skipped"
    assert kind("mlir/mlir-mul-dynamic-shift") == "crash"


def test_conform_shows_targets_side_by_side(tmp_path):
    rows = ["--ops", "cast,abs", "--cases", 2]
    targets = ["--target", "oracle", "--target", f"vela:npu=ethos-u55-128,path={VELA}"]
    status, both = tosafuzz("conform", *targets, *rows, "--out", tmp_path, check=False)
    assert both["targets"] == [tosafuzz("conform", *half, *rows, check=False)[1] for half in (targets[:2], targets[2:])]
    statuses = [[row["status"] for row in matrix["rows"]] for matrix in both["targets"]]
    assert (status, set(statuses[0]), "refused" in statuses[1]) == (int("wrong" in statuses[1]), {"passed"}, True)
    assert str(ROOT) not in (tmp_path / "index.html").read_text()
    with chromium(installed("chromium", "Chromium")) as tab:
        tab.open(tmp_path / "index.html")
        shown = tab.run("[...document.querySelectorAll('td .chip')].map(chip => chip.firstChild.textContent)")
        assert [shown[0::2], shown[1::2]] == statuses
        assert tab.complaints() == []


def test_the_gate_shows_what_the_corpus_records_of_two_releases(tmp_path):
    old, new = f"vela:path={OLDER_VELA}", f"vela:path={VELA}"
    pages = ["--junit", tmp_path / "junit.xml", "--markdown", tmp_path / "summary.md"]
    status, gate = tosafuzz("replay", CORPUS, "--target", old, "--against", new, *pages, check=False)
    broke = []
    for name, finding in stored_findings().items():
        releases = ordinary_outcomes(finding)
        if releases["5.2.0"] not in ("agreed", "skipped") and releases["5.1.0"] in ("agreed", "skipped"):
            broke.append(str(CORPUS / name))
    assert (status, gate["broke"]) == (1, broke)
    assert broke
    failures = ElementTree.parse(pages[1]).findall(".//testcase[failure]")
    failed = {f"{ROOT}/corpora/{each.get('name')}" for each in failures}
    assert failed - set(gate["newly_refused"]) == {*broke, *gate["moved_to_cpu"], *gate["grew"]}
    assert f"broke {len(broke)}" in pages[3].read_text()
    _, back = tosafuzz("replay", *broke, "--target", new, "--against", old, check=False)
    assert sorted(back["fixed"] + back["newly_refused"]) == broke


def test_the_gates_figures_are_velas_own(tmp_path):
    tosafuzz("gen", "--cases", 1, "--ops", "conv2d,rescale", "--seed", 2, "--out", tmp_path / "cases")
    small, large = f"vela:npu=ethos-u85-128,path={VELA}", f"vela:npu=ethos-u85-2048,path={VELA},via=command"
    _, gate = tosafuzz("replay", tmp_path / "cases", "--target", small, "--against", large, check=False)
    for side, npu in (("before", "ethos-u85-128"), ("after", "ethos-u85-2048")):
        model = next((tmp_path / "cases").glob("*/test.tosa"))
        command = [VELA, "--accelerator-config", npu, "--output-dir", tmp_path / npu, "--output-format", "raw", model]
        subprocess.run(command, check=True, capture_output=True)
        table = dict(
            zip(*(line.split(",") for line in next((tmp_path / npu).glob("*.csv")).read_text().split()), strict=True)
        )
        raw = np.load(tmp_path / npu / "test_vela.npz")
        assert gate["costs"]["estimated_cycles"][side] == int(float(table["cycles_total"]))
        assert gate["costs"]["constant_bytes"][side] == raw["weight_data"].nbytes
        assert gate["costs"]["stream_bytes"][side] == pytest.approx(raw["cmd_data"].nbytes, abs=64)
