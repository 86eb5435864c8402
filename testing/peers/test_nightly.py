"""Campaigns that are killed, starved of disk, run twice and spread over Slurm, and the recipes in ci/."""

import contextlib
import json
import os
import random
import re
import resource
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from peers import ACTIONLINT, PROGRAM, ROOT, installed, tosafuzz
from slurm import cluster, wait_for

EXAMPLE = ROOT / "examples/command"
TIMED = (".tosafuzz", "timing.json", "junit.xml", "summary.md", "index.html")


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    """The example back end with two faults, and the options of a campaign on it."""
    folder = tmp_path_factory.mktemp("faulty")
    source = (EXAMPLE / "backend.py").read_text()
    for right, wrong in (("26: max", "26: min"), ("19: operator.xor", "19: operator.or_")):
        assert right in source
        source = source.replace(right, wrong)
    (folder / "backend.py").write_text(source)
    (folder / "backend.py").chmod(0o755)
    shutil.copy(EXAMPLE / "backend.json", folder)
    return ["--target", f"command:path={folder}/backend.py", "--target", "builtin", "--max-operators", "3"]


def results(out):
    """Every file that a campaign or a merge leaves for its user, less times and its own place."""
    files = {}
    for file in sorted(out.rglob("*")):
        name = file.relative_to(out)
        if file.is_file() and name.parts[0] not in TIMED:
            files[str(name)] = re.sub(rb'"seconds": .*| replay .* --target', b"", file.read_bytes())
    return files


def cases_done(out):
    return json.loads((out / "summary.json").read_text())["cases"] if (out / "summary.json").exists() else 0


def start(*arguments, **options):
    return subprocess.Popen([PROGRAM, "fuzz", *map(str, arguments)], stdout=subprocess.DEVNULL, **options)


@pytest.fixture(scope="module")
def undisturbed(faulty, tmp_path_factory):
    out = tmp_path_factory.mktemp("undisturbed")
    status, summary = tosafuzz("fuzz", *faulty, "--cases", 3000, "--out", out, check=False)
    assert status == 1
    assert {"command-maximum", "command-bitwise-xor"} <= {finding["name"] for finding in summary["findings"]}
    return results(out)


def test_twenty_kills_change_nothing(faulty, undisturbed, tmp_path):
    out = tmp_path / "out"
    moments = random.Random(0)
    reached = [0]
    for turn in range(24):
        process = start(*faulty, "--cases", 3000, "--out", out, "--resume", "--jobs", moments.randint(1, 3))
        # Some turns wait for a checkpoint, so that the kills are spread over the campaign on a slow machine too.
        if turn % 4 == 3:
            wait_for(lambda process=process: cases_done(out) > reached[-1] or process.poll() is not None, "progress")
        time.sleep(moments.uniform(0, 0.3))
        process.send_signal(signal.SIGINT if turn % 6 == 5 else signal.SIGKILL)
        process.wait()
        reached.append(cases_done(out))
    assert reached == sorted(reached)
    assert len(set(reached) - {0, 3000}) >= 2
    # It remembers its options, from any folder.
    assert start("--resume", "--out", "out", cwd=tmp_path).wait() == 1
    assert results(out) == undisturbed
    assert start("--out", out, "--resume").wait() == 1
    assert results(out) == undisturbed


def test_a_disk_that_fills_up_loses_nothing_and_accuses_no_one(faulty, undisturbed, tmp_path):
    out = tmp_path / "out"

    def limit_files(size):
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    # The limit on a file's size fails a write as a full disk does: first a checkpoint's, and then a case's.
    for size in (1500, 12000, 30000):
        process = start(
            *faulty, "--cases", 3000, "--out", out, "--resume",
            stderr=subprocess.PIPE, text=True, preexec_fn=lambda size=size: limit_files(size),
        )  # fmt: skip
        assert "--resume carries on" in process.communicate()[1]
        assert process.returncode == 2
    no_temporary = start("--out", out, "--resume", stderr=subprocess.PIPE, env={**os.environ, "TMPDIR": "/dev/null"})
    assert b"--resume carries on" in no_temporary.communicate()[1]
    assert start("--out", out, "--resume").wait() == 1
    assert results(out) == undisturbed


def test_a_second_run_is_turned_away_and_temporary_files_go(faulty, tmp_path):
    (tmp_path / "tmp").mkdir()
    out = tmp_path / "out"
    first = start(*faulty, "--time", "1h", "--out", out, env={**os.environ, "TMPDIR": str(tmp_path / "tmp")})
    try:
        wait_for(lambda: cases_done(out) > 0, "a checkpoint")
        for second in (["fuzz", "--cases", 1], ["fuzz", "--resume"], ["report", out]):
            status, answer = tosafuzz(*second, "--out", out, check=False)
            assert (status, "another tosafuzz is writing there" in answer["error"]) == (2, True)
    finally:
        first.terminate()
    assert first.wait() == 1
    assert json.loads((out / "summary.json").read_text())["interrupted"]
    assert list((tmp_path / "tmp").iterdir()) == []


def test_slurm_shards_survive_a_requeue(faulty, tmp_path):
    options = [*faulty, "--cases", "4000"]
    for shard in range(4):
        start(*options, "--shard", f"{shard + 1}/4", "--out", tmp_path / f"calm/{3 - shard}").wait()
    assert tosafuzz("report", tmp_path / "calm", "--out", tmp_path / "calm/merged", check=False)[0] == 1

    out = tmp_path / "a night's 100%"
    # The path of a socket must be short.
    with tempfile.TemporaryDirectory() as folder, cluster(Path(folder)) as run:
        array, merge = run(ROOT / "ci/slurm/submit", "4", out, *options, TOSAFUZZ=str(PROGRAM)).split()
        victim = f"{array}_2"
        wait_for(lambda: cases_done(out / "shard-2") > 0, "shard 2")
        # This sends SIGTERM to every process of the job, the target's among them.
        run("scontrol", "requeuehold", victim)
        wait_for(lambda: run("squeue", "--noheader", "--format=%T", f"--jobs={victim}") == "PENDING", "the requeue")
        assert 0 < cases_done(out / "shard-2") < 1000
        assert run("squeue", "--noheader", "--format=%T", f"--jobs={merge}") == "PENDING"
        # Slurm does not launch a job in the same second in which it revoked that job's credential.
        run("scontrol", "update", f"JobId={victim}", "StartTime=now+2")
        run("scontrol", "release", victim)
        wait_for(lambda: run("squeue", "--noheader") == "", "the merge")
        assert "Restarts=1" in run("scontrol", "show", "job", victim)
        assert "ExitCode=1:0" in run("scontrol", "show", "job", merge)

    merged = json.loads((out / "merged/summary.json").read_text())
    assert (merged["cases"], merged["missing"]) == (4000, []), (out / "logs/shard-2.txt").read_text()
    assert results(out / "merged") == results(tmp_path / "calm/merged")
    failures = ElementTree.parse(out / "merged/junit.xml").findall(".//testcase[failure]")
    assert [each.get("name") for each in failures] == [finding["name"] for finding in merged["findings"]]
    with contextlib.closing(sqlite3.connect(tmp_path / "history.db")) as history:
        assert history.execute("SELECT cases, complete FROM runs").fetchall() == [(4000, 1)]
    assert sum(finding["count"] for finding in merged["findings"]) == sum(merged["failed"].values())


def test_the_workflow_is_sound_and_names_every_libfuzzer_target(tmp_path):
    workflow = ROOT / "ci/github/nightly.yml"
    subprocess.run([installed(ACTIONLINT, "actionlint"), workflow], check=True)
    listed = re.findall(r"\w+", re.search(r"target: \[([^]]*)]", workflow.read_text())[1])
    assert listed == sorted(folder.name for folder in (ROOT / "corpora/libfuzzer").iterdir())
    options = ["--config", ROOT / "ci/nightly.json", "--target", "oracle", "--cases", 5]
    assert tosafuzz("fuzz", *options, "--out", tmp_path)[1]["compared"] == 5
