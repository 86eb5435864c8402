"""Reducing, locating and grouping the real Vela's faults, and the corpus of them."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from burying import bury
from peers import (
    CORPUS,
    OLDER_VELA,
    PROGRAM,
    ROOT,
    VELA,
    data_folder,
    identical,
    in_parallel,
    ordinary_outcomes,
    reference_model,
    stored_findings,
    tosafuzz,
)
from test_tflite import agrees_with_litert, has_int16_lstm
from test_vela_target import KINDS, TARGET, campaign, known_faults

# SUM and NEG are in the table of roundings in docs/tflite.md. Arm's model runs the imports of these cases.
ROUNDED_UNLIKE_LITERT = ("ethos-tflite-sum-several-axes", "u55-tflite-neg-quantize-rounding")


def graph_text(model):
    return subprocess.run([PROGRAM, "show", model], capture_output=True, text=True, check=True).stdout


def operators_in(model):
    """By the name of the result."""
    lines = [line.split() for line in graph_text(model).splitlines() if line.startswith("%")]
    return {words[0].strip("%:"): words[3].split("(")[0] for words in lines}


@pytest.fixture(scope="module")
def reduced(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reduced")

    def reduce(fault):
        out = folder / fault["case"]
        status, finding = tosafuzz("reduce", fault["folder"], "--target", fault["target"], "--out", out, check=False)
        assert (status, finding["kind"]) == (1, KINDS[fault["outcome"]])
        return fault["case"], {**finding, "folder": out}

    return dict(in_parallel(reduce, known_faults()))


def test_different_causes_get_different_names(reduced):
    names = {case: finding["name"] for case, finding in reduced.items()}
    assert names.pop("u55_mul_shift_double_rounds") == names["u85_mul_shift_double_rounds"]
    assert len(set(names.values())) == len(names)
    assert names["u85_matmul_per_channel_rescale"] == "u85-matmul-rescale-per-channel"
    assert len(reduced["u85_mul_shift_double_rounds"]["npus"]) == 11


def test_a_buried_fault_is_named_and_dug_out(tmp_path, reduced):
    def dig(fault):
        inputs = [word for file in sorted(fault["folder"].glob("input_*.npy")) for word in ("--input", file)]
        results = []
        # A neighbour that fuses with a faulty operator can cure it.
        for seed in range(30):
            model = tmp_path / f"{fault['case']}{seed}.txt"
            model.write_text(bury(graph_text(fault["folder"]), seed))
            _, checked = tosafuzz("check", model, "--target", fault["target"], *inputs, check=False)
            if checked["kind"] == "agreed":
                continue
            out = model.with_suffix("")
            _, finding = tosafuzz("reduce", model, "--target", fault["target"], *inputs, "--out", out, check=False)
            assert finding["original_operators"] == len(operators_in(fault["folder"])) + 20
            assert finding["name"] == reduced[fault["case"]]["name"]
            assert finding["operators"] <= len(operators_in(fault["folder"]))
            results.append(checked["location"]["result"] in operators_in(fault["folder"]))
            if len(results) == 2:
                return results
        pytest.fail(f"{fault['case']} does not survive being buried")

    wrong = [fault for fault in known_faults() if fault["outcome"] == "wrong"]
    named = [result for results in in_parallel(dig, wrong) for result in results]
    assert len(named) == 20
    assert sum(named) >= 18


def test_a_report_repeats_with_vela_alone_and_its_raw_files_fit(tmp_path, reduced):
    folder = shutil.copytree(reduced["u85_matmul_per_channel_rescale"]["folder"], tmp_path / "sent")
    command = next(line for line in (folder / "README.md").read_text().splitlines() if line.startswith("    vela "))
    subprocess.run([VELA, *shlex.split(command)[1:]], cwd=folder, check=True, capture_output=True)
    assert (folder / "output/test_vela.tflite").read_bytes() == (folder / "compiled.tflite").read_bytes()
    inputs = [word for k in (0, 1) for word in ("--input", folder / f"input_{k}.bin")]
    tosafuzz("sim", folder / "compiled.tflite", *inputs, "--out", tmp_path)
    expected = (folder / "expected_0.bin").read_bytes()
    assert reference_model(folder)[1][0].tobytes() == expected != np.load(tmp_path / "output0.npy").tobytes()


def test_the_first_bad_release_is_named(tmp_path):
    case = data_folder() / "vela-faults/u55_rescale32_loses_write_offset"
    targets = ["--target", f"vela:path={OLDER_VELA}", "--target", TARGET]
    _, finding = tosafuzz("reduce", case, *targets, "--out", tmp_path, check=False)
    assert finding["releases"] == {"5.1.0": "agreed", "5.2.0": "wrong_result"}
    assert finding["first_bad"] == "5.2.0"

    _, summary = campaign(tmp_path / "out", f"vela:path={OLDER_VELA}", 1, "--known", tmp_path)
    assert [(k["name"], k["status"], k["count"]) for k in summary["known"]] == [(finding["name"], "fixed", 0)]


def test_a_private_model_can_be_shared(tmp_path):
    case = data_folder() / "vela-faults/u85_conv_keep_depth_sliced"
    target = next(fault["target"] for fault in known_faults() if fault["folder"] == case)
    (tmp_path / "private").write_text(graph_text(case).replace("%t", "%secret"))
    _, plain = tosafuzz("reduce", tmp_path / "private", "--target", target, "--out", tmp_path / "a", check=False)
    _, hidden = tosafuzz(
        "reduce", tmp_path / "private", "--target", target, "--out", tmp_path / "b", "--synthetic", check=False
    )
    assert hidden["name"] == plain["name"]
    assert b"secret" in (tmp_path / "a/compiled.tflite").read_bytes()
    assert not any(b"secret" in file.read_bytes() for file in (tmp_path / "b").iterdir())


def test_arms_model_or_litert_agrees_with_every_case_of_the_corpus(tmp_path):
    def agrees(case):
        model = case / "model.tflite"
        if model.exists() and not has_int16_lstm(model) and case.name not in ROUNDED_UNLIKE_LITERT:
            return agrees_with_litert(case)
        status, outputs = reference_model(case)
        if json.loads((case / "desc.json").read_text())["expected_failure"]:
            return status != 0
        return status == 0 and identical([np.load(case / f"expected_{k}.npy") for k in range(len(outputs))], outputs)

    cases = sorted(file.parent for file in shutil.copytree(CORPUS, tmp_path / "copy").rglob("desc.json"))
    assert len(cases) > 150
    assert [case.name for case, good in zip(cases, in_parallel(agrees, cases), strict=True) if not good] == []


def test_a_reduced_svdf_still_runs_in_litert(tmp_path):
    case = CORPUS / "ethos-tflite-svdf-slice"
    target = f"vela:npu=ethos-u55-128,path={VELA}"
    _, finding = tosafuzz("reduce", case, "--target", target, "--out", tmp_path, check=False)
    assert finding["name"] == case.name
    assert agrees_with_litert(tmp_path)


@pytest.mark.parametrize(("program", "version"), [(VELA, "5.2.0"), (OLDER_VELA, "5.1.0")])
def test_the_corpus_has_its_expected_outcomes(program, version):
    status, report = tosafuzz("replay", CORPUS.parent, "--target", f"vela:path={program}", check=False)
    # A fault that only a check shows needs no record of an earlier release.
    expected = {
        name: ordinary_outcomes(finding)[version]
        for name, finding in stored_findings().items()
        if version in finding["releases"] or "caught_by" not in finding
    }
    assert {
        result["case"].split("/")[-1]: result["outcome"] for result in report["results"]
    }.items() >= expected.items()
    assert (status, report["failed"], report["fixed"]) == (0, 0, 0)


def test_the_corpus_and_the_manual_have_the_certainty_that_the_witnesses_give():
    rows = re.findall(r"corpora/vela/([\w-]+)\).* (Certain|Probable) \|", (ROOT / "docs/faults.md").read_text())
    results = {Path(each["case"]).name: each for each in tosafuzz("replay", CORPUS, "--target", TARGET)[1]["results"]}
    stored = stored_findings()
    assert len(rows) > 70
    assert dict(rows) == {name: each["certainty"].capitalize() for name, each in stored.items() if "cause" in each}
    # The certainty of an assertion or a sanitizer's report rests on no witness.
    names = [name for name, each in stored.items() if "caught_by" not in each]
    for key in ("certainty", "rests_on"):
        assert {name: stored[name][key] for name in names} == {name: results[name][key] for name in names}


def test_no_case_of_the_corpus_is_worse_than_it_was_stored(tmp_path):
    target = f"vela:path={VELA}"
    summary = tosafuzz("fuzz", "--target", target, "--known", CORPUS, "--cases", 1, "--out", tmp_path, check=False)[1]
    assert [each["name"] for each in summary["known"] if each.get("news") == "worse"] == []
    assert sum(each["status"] == "fails" for each in summary["known"]) > 80


def test_known_faults_do_not_fail_a_campaign(tmp_path):
    status, _ = campaign(tmp_path / "first", f"{TARGET},npu=ethos-u55-128", 150, "--max-operators", 1)
    assert status == 1
    status, second = campaign(
        tmp_path / "second", f"{TARGET},npu=ethos-u55-128", 150, "--max-operators", 1, "--known", tmp_path / "first"
    )
    assert (status, second["findings"]) == (0, [])
    assert {fault["status"] for fault in second["known"]} == {"fails"}
    assert sum(fault["count"] for fault in second["known"]) > 0


def test_a_regression_is_new_although_an_older_fault_has_its_shape(tmp_path):
    night = ["--max-operators", 2, "--store", tmp_path / "store"]
    older = f"vela:path={OLDER_VELA},npu=ethos-u55-128"
    tosafuzz("faults", "import", CORPUS / "u55-cast-narrowing", "--store", tmp_path / "store")
    campaign(tmp_path / "out", older, 300, *night, "--seed", 0)
    status, summary = campaign(tmp_path / "out", f"{TARGET},npu=ethos-u55-128", 300, *night, "--seed", 0)
    regressions = [f for f in summary["findings"] if f["last_good"]["kind"] == "agreed"]
    assert status == 1
    assert any(f["name"].startswith("u55-rescale-offsets") for f in regressions)
    assert all(f["last_good"]["build"].startswith("5.1.0@") for f in summary["findings"])
