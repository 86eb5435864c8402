"""No command destroys a file or an earlier result, passes without cause, or lets a local path or a process escape."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from peers import PROGRAM, ROOT, tosafuzz
from slurm import wait_for

ADD = "input %x: i32[2] %y: i32[2] = ADD(%x, %x) output(%y)"


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    path.with_suffix(".json").write_text('{"operators": ["ABS", "ADD"], "types": ["i32"]}')
    return f"command:path={path}"


@pytest.fixture
def failing(tmp_path):
    """A back end that fails on every graph, and names itself and its case as a traceback would."""
    return script(tmp_path / "private, secret/backend", 'echo "$0: cannot read $1/test.tosa"; exit 1')


def campaign(target, out, *words, cases=4):
    return tosafuzz(
        "fuzz", "--target", target, "--cases", cases, "--max-operators", 1, "--out", out, *words, check=False
    )


def run(*words, **options):
    return subprocess.run([PROGRAM, *map(str, words)], capture_output=True, text=True, **options)


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def text_model(folder, text=ADD, name="g.txt"):
    (folder / name).write_text(text)
    return folder / name


@pytest.mark.parametrize(
    "name", ["index.html", "summary.md", "summary.json", "known.json", "coverage.json", "junit.xml"]
)
def test_a_users_own_file_is_not_replaced(tmp_path, name):
    campaign("builtin", tmp_path / "night")
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / name).write_text('{"mine": 1}')
    for words in (["fuzz", "--cases", 1], ["report", tmp_path / "night"]):
        done = run(*words, "--out", tmp_path / "docs")
        assert done.returncode == 2
        assert name in done.stderr
    assert contents(tmp_path / "docs") == {Path(name): b'{"mine": 1}'}


def test_a_second_campaign_sets_the_first_aside_whole(tmp_path, failing):
    out = tmp_path / "out"
    name = campaign(failing, out)[1]["findings"][0]["name"]
    (out / "findings" / name / "notes.txt").write_text("mine")
    before = contents(out)
    del before[Path(".tosafuzz/lock")]
    done = run("fuzz", "--cases", 2, "--out", out)
    assert done.returncode == 0
    assert "tosafuzz-earlier/1" in done.stderr
    assert contents(out / "tosafuzz-earlier/1") == before
    assert tosafuzz("report", out, "--out", tmp_path / "site")[1]["cases"] == 2
    assert tosafuzz("fuzz", "--resume", "--cases", 6, "--out", out / "tosafuzz-earlier/1", check=False)[1]["cases"] == 6


@pytest.mark.parametrize("known", [".", "findings"])
def test_the_findings_of_every_earlier_campaign_stay_known(tmp_path, failing, known):
    out = tmp_path / "out"
    assert campaign(failing, out, cases=12)[0] == 1
    for _ in range(2):
        status, summary = campaign(failing, out, "--known", out / known, cases=12)
        assert (status, {fault["status"] for fault in summary["known"]}) == (0, {"fails"})


def test_notes_outlast_a_resume_and_a_report(tmp_path, failing):
    out, site = tmp_path / "out", tmp_path / "site"
    name = campaign(failing, out)[1]["findings"][0]["name"]
    tosafuzz("report", out, "--out", site, check=False)
    for folder in (out / "findings" / name, site / "findings" / name):
        (folder / "logs").mkdir()
        (folder / "logs/board.txt").write_text("mine")
        (folder / "README.md").write_text("edited")
    tosafuzz("fuzz", "--resume", "--cases", 8, "--out", out, check=False)
    tosafuzz("report", out, "--out", site, check=False)
    for folder in (out, site):
        assert (folder / "findings" / name / "logs/board.txt").read_text() == "mine"
        assert b"edited" in contents(folder).values()
    campaign("builtin", tmp_path / "clean")
    tosafuzz("report", tmp_path / "clean", "--out", site)
    assert not (site / "findings" / name).exists()
    assert (site / "tosafuzz-earlier/2/findings" / name / "logs/board.txt").read_text() == "mine"


def test_a_shorter_run_with_other_results_is_no_prefix(tmp_path):
    backend = tmp_path / "backend"
    campaign(script(backend, "kill -SEGV $$"), tmp_path / "nights/short")
    campaign(script(backend, "exit 1"), tmp_path / "nights/long", cases=8)
    campaign(script(backend, "exit 1"), tmp_path / "nights/prefix", cases=3)
    summary = tosafuzz("report", tmp_path / "nights", "--out", tmp_path / "site", check=False)[1]
    assert summary["failed"] == {"crash": 4, "internal_error": 8}
    assert summary["superseded"] == ["nights/prefix"]


def test_reduce_and_gen_keep_what_was_there(tmp_path, failing):
    model, out = text_model(tmp_path), tmp_path / "small"
    out.mkdir()
    (out / "test.mlir").write_text("mine")
    assert run("reduce", model, "--target", failing, "--out", out).returncode == 2
    (out / "test.mlir").rename(out / "mine.mlir")
    assert run("reduce", model, "--target", failing, "--out", out).returncode == 1
    (out / "expected_1.npy").write_text("mine too")
    assert run("reduce", model, "--target", failing, "--out", out).returncode == 1
    assert (out / "mine.mlir").read_text() == "mine"
    assert (out / "tosafuzz-earlier/1/expected_1.npy").read_text() == "mine too"
    assert tosafuzz("replay", out, "--target", failing, check=False)[1]["cases"] == 1

    for operator in ("ADD", "ADD", "SUB"):
        tosafuzz("gen", "--cases", 1, "--ops", operator, "--out", tmp_path / "cases")
    assert [path.name for path in (tmp_path / "cases/tosafuzz-earlier").iterdir()] == ["1"]


def test_an_output_folder_holds_one_runs_outputs(tmp_path):
    out = tmp_path / "out"
    two = text_model(tmp_path, "input %x: i32[2] %y: i32[2] = ABS(%x) %z: i32[2] = CLZ(%x) output(%y, %z)", "two.txt")
    tosafuzz("check", two, "--out", out)
    tosafuzz("run", text_model(tmp_path), "--out", out)
    assert sorted(path.name for path in out.iterdir()) == [".tosafuzz", "output0.npy"]
    # The first is an input here, and the second is not ours.
    first = (out / "output0.npy").read_bytes()
    (out / "output1.npy").write_text("from the board")
    tosafuzz("run", two, "--input", out / "output0.npy", "--out", out)
    assert set(contents(out / "tosafuzz-earlier").values()) == {first, b"from the board"}


def test_no_output_replaces_an_input(tmp_path):
    model = text_model(tmp_path)
    tosafuzz("gen", "--cases", 1, "--ops", "ADD", "--out", tmp_path)
    case = tmp_path / "seed0-case000000"
    (tmp_path / "link").symlink_to(model)
    before = contents(tmp_path)
    for words in (
        ["compile", model, "-o", tmp_path / "link"],
        ["convert", case, "-o", case / "test.tosa", "--to", "0.80"],
        ["replay", case, "--junit", case / "desc.json"],
    ):
        assert run(*words).returncode == 2
    assert contents(tmp_path) == before


def test_linked_folders_are_followed_once(tmp_path, failing):
    campaign(failing, tmp_path / "night")
    (tmp_path / "all").mkdir()
    (tmp_path / "all/night").symlink_to(tmp_path / "night")
    (tmp_path / "all/loop").symlink_to(tmp_path / "all")
    counts = [
        tosafuzz("replay", tmp_path / name, "--target", failing, check=False)[1]["cases"] for name in ("all", "night")
    ]
    assert counts[0] == counts[1] > 0
    assert campaign(failing, tmp_path / "next", "--known", tmp_path / "all")[0] == 0


@pytest.mark.parametrize(("status", "period", "complaint"), [(127, 2, "could not start"), (5, 30, "only 1 of 30")])
def test_a_run_that_tested_next_to_nothing_does_not_pass(tmp_path, status, period, complaint):
    counter = tmp_path / "calls"
    body = f"echo >>{counter}; [ $(($(wc -l <{counter}) % {period})) = 1 ] || exit {status}\n"
    target = script(tmp_path / "backend", f'{body}exec "{sys.executable}" "{ROOT}/examples/command/backend.py" "$1"')
    done = run("fuzz", "--target", target, "--cases", 30, "--jobs", 1, "--out", tmp_path / "out")
    assert done.returncode == 2
    assert complaint in done.stderr
    assert 'errors="1"' in (tmp_path / "out/junit.xml").read_text()
    assert run("report", tmp_path / "out", "--out", tmp_path / "site").returncode == 2


def test_the_slurm_script_passes_sigterm_on_and_the_campaign_does_not_pass(tmp_path):
    words = [ROOT / "ci/slurm/shard.sbatch", PROGRAM, "1", tmp_path, "--time", "8h"]
    with subprocess.Popen(["bash", *words], env={**os.environ, "SLURM_ARRAY_TASK_ID": "1"}) as job:
        wait_for((tmp_path / "shard-1/summary.json").exists, "the campaign")
        time.sleep(1)
        job.send_signal(signal.SIGTERM)
        assert job.wait(30) == 2
    assert "ended early" in (tmp_path / "shard-1/junit.xml").read_text()


def test_junit_is_checked_first_and_written_for_an_unreadable_case(tmp_path):
    model = text_model(tmp_path)
    done = run("fuzz", "--time", "8h", "--junit", model / "j.xml", "--out", tmp_path / "out", timeout=60)
    assert done.returncode == 2
    (tmp_path / "case").mkdir()
    (tmp_path / "case/desc.json").write_text("{")
    assert run("replay", tmp_path / "case", "--junit", tmp_path / "j.xml").returncode == 2
    assert 'message="unreadable"' in (tmp_path / "j.xml").read_text()


def test_results_hold_no_local_path_and_repeat_elsewhere(tmp_path, failing):
    sent = tmp_path / "sent"
    name = campaign(failing, sent / "night")[1]["findings"][0]["name"]
    campaign(failing, sent / "next", "--known", sent / "night")
    tosafuzz(
        "report", sent / "night", tmp_path / "absent", "--out", sent / "site", "--history", sent / "h.db", check=False
    )
    tosafuzz(
        "replay",
        sent / "night",
        "--target",
        failing,
        "--junit",
        sent / "j.xml",
        "--markdown",
        sent / "m.md",
        check=False,
    )
    tosafuzz("reduce", text_model(tmp_path), "--target", failing, "--synthetic", "--out", sent / "small", check=False)
    for file, data in contents(sent).items():
        if ".tosafuzz" not in file.parts:
            assert not any(word.encode() in data for word in (tmp_path.name, "secret", "/tmp/", str(PROGRAM))), file

    folder = shutil.copytree(sent / "site/findings" / name, tmp_path / "received")
    path = f"{Path(PROGRAM).parent}:{tmp_path / 'private, secret'}:{os.environ['PATH']}"
    repeat = json.loads((folder / "finding.json").read_text())["repeat"]
    done = subprocess.run(
        repeat, shell=True, cwd=folder, env={**os.environ, "PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "cannot read" in done.stdout


def test_a_targets_output_is_not_held_and_its_daemons_end(tmp_path):
    body = f"""setsid sh -c 'echo $$ >>{tmp_path}/pids; exec sleep 600' &
head -c 300000000 /dev/zero; ls -lL /proc/$$/fd/2 >{tmp_path}/log; echo; echo the last line; exit 1"""
    result = tosafuzz("check", text_model(tmp_path), "--target", script(tmp_path / "backend", body), check=False)[1]
    assert result["detail"].endswith("the last line")
    assert (tmp_path / "log").read_text().startswith("p")
    daemons = (tmp_path / "pids").read_text().split()
    assert daemons
    assert [pid for pid in daemons if Path(f"/proc/{pid}").exists()] == []


def test_drawn_inputs_are_announced_and_the_same_for_every_command(tmp_path):
    model = text_model(tmp_path, "input %a: i32[9] input %b: i32[9] %y: i32[9] = SUB(%a, %b) output(%y)")
    tosafuzz("compile", model, "-o", tmp_path / "b.tflite")
    np.save(tmp_path / "a.npy", np.arange(9))
    outputs = set()
    for words in (["run", model], ["check", model], ["sim", tmp_path / "b.tflite"]):
        done = run(*words, "--input", tmp_path / "a.npy", "--seed", 7, "--out", tmp_path / "out", "--json")
        assert "input 1; random values were drawn from --seed 7" in done.stderr
        assert json.loads(done.stdout)["drawn_inputs"] == [1]
        outputs.add((tmp_path / "out/output0.npy").read_bytes())
    assert len(outputs) == 1


def test_data_of_the_wrong_sign_is_refused(tmp_path):
    np.save(tmp_path / "x.npy", np.array([1, 200], np.uint8))
    (tmp_path / "x.json").write_text("[1, 200]")
    signed = text_model(tmp_path, "input %x: i8[2] %y: i8[2] = CLAMP(%x) {min_val=0, max_val=9} output(%y)")
    unsigned = text_model(
        tmp_path,
        """input %x: i8[2] %r: i8[1,2] = RESHAPE(%x, shape[2]=[1,2])
           %y: i16[1,2] = RESCALE(%r, i32[1]=1073741824, i8[1]=30, i8[1]=0, i16[1]=0)
           {scale32=true, rounding_mode=SINGLE_ROUND, input_unsigned=true} output(%y)""",
        "unsigned.txt",
    )
    for model, status in [(signed, 2), (unsigned, 0)]:
        tosafuzz("compile", model, "-o", tmp_path / "b.tflite")
        for words in (["run", model], ["sim", tmp_path / "b.tflite"]):
            for data in ("x.npy", "x.json"):
                done = run(*words, "--input", tmp_path / data)
                assert done.returncode == status
                assert ("200, which does not fit int8" in done.stderr) if status else (" 1 200" in done.stdout)


def test_ordinary_files_and_names_are_taken(tmp_path):
    model = text_model(tmp_path, "input %x: fp32[2] %y: fp32[2] = ABS(%x) output(%y)")
    np.savez_compressed(tmp_path / "one.npz", image=np.array([-1.5, 2]))
    np.savez(tmp_path / "two.npz", left=np.zeros(2), right=np.zeros(2))
    np.save(tmp_path / "inexact.npy", np.array([0.1, 2]))
    assert "1.5 2" in run("run", model, "--input", tmp_path / "one.npz").stdout
    assert "holds 2 arrays" in run("run", model, "--input", tmp_path / "two.npz").stderr
    assert "does not hold exactly" in run("run", model, "--input", tmp_path / "inexact.npy").stderr

    tosafuzz("convert", model, "-o", tmp_path / "OTHER.TXT")
    assert (tmp_path / "OTHER.TXT").read_text().startswith("tosa-text")
    (tmp_path / "night.json").write_text('{"out": "~/x", "cases": 1}')
    assert (
        run("fuzz", "--config", "night.json", cwd=tmp_path, env={**os.environ, "HOME": str(tmp_path / "me")}).returncode
        == 0
    )
    assert (tmp_path / "me/x/summary.json").exists()
