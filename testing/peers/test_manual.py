"""The manual against the program: its commands run, its options exist and its links lead somewhere.

Each line of an `sh` block that calls `tosafuzz` or `./run` is run, and so is each example of a --help. Those of a page
run in order, in a folder with the files of `workshop`. A command must exit with 0, unless its comment, or a part of
that in brackets, begins with one of these:

    status 1        it must exit with that status
    slow            it is not run
    needs WHAT      it is not run, since only the reader has WHAT

A campaign is cut to a few cases, which may hold a finding or not. In a `console` block, a command follows "$ " and is
run as it stands. It must print the lines below it, in which "..." stands for any text.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from peers import OLDER_VELA, PROGRAM, ROOT, VELA, tosafuzz, vela

PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md"))]
# Their examples need the packages, whose own tests run them.
RUN_ELSEWHERE = ["docs/install.md", "docs/libraries.md"]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
CALL = re.compile(r"((?:\w+=\S+ )*)(?:(?:build/bin/)?tosafuzz|(\./run))(?= |$)")
OPTION = re.compile(r"(?<![\w-])--[a-z][\w-]*")
FEW_CASES = 2
# An int8 network that both compilers get right.
NETWORK = ROOT / "corpora/libfuzzer/network/32"
# The corpus is cut to the cases that the manual runs by name, and this one, which Vela 5.1.0 still gets right.
NEW_FAULT = "corpora/vela/u55-rescale-concat"


@dataclass
class Example:
    line: str  # Begins with any variables, and then "tosafuzz".
    comment: str
    output: str | None = None

    @property
    def command(self):
        return self.line.partition("tosafuzz ")[2].partition(" ")[0]

    def mark(self, pattern):
        return re.search(rf"(?:^|\(){pattern}\b", self.comment)


def example_of(line, output=None):
    line, _, comment = line.partition(" # ")
    call = CALL.match(line)
    if not call:
        return None
    return Example(f"{call[1]}tosafuzz{' fuzz' if call[2] else ''}{line[call.end() :]}".strip(), comment, output)


def prose_of(file):
    return BLOCK.sub("", file.read_text())


def examples_in(page):
    found = []
    for language, body in BLOCK.findall((ROOT / page).read_text()):
        if language == "sh":
            found += map(example_of, body.replace("\\\n", "").splitlines())
        elif language == "console":
            found += [example_of(*part.split("\n", 1)) for part in re.split(r"^\$ ", body, flags=re.MULTILINE)[1:]]
    return [example for example in found if example]


@cache
def help_of(*command):
    return subprocess.run([PROGRAM, *command, "--help"], check=True, capture_output=True, text=True).stdout


COMMANDS = re.findall(r"^  ([a-z]+)  ", help_of().partition("Subcommands:")[2], re.MULTILINE)


def examples_in_help(command):
    return [Example(line, comment) for comment, line in re.findall(r"  # (.*)\n  (tosafuzz .*)", help_of(command))]


def options_of(*command):
    return set(re.findall(r"^  (?:-\w,)?(--[\w-]+)", help_of(*command), re.MULTILINE))


def unknown_options(text, command):
    """Without a command, those that no command has."""
    known = options_of(command) if command in COMMANDS else options_of().union(*map(options_of, COMMANDS))
    return set(OPTION.findall(text)) - known


@pytest.fixture(scope="module")
def workshop(tmp_path_factory):
    """The files that the manual takes the reader to have."""
    folder = tmp_path_factory.mktemp("workshop")
    for name in ("ci", "examples"):
        (folder / name).symlink_to(ROOT / name)
    lines = " ".join(example.line for page in PAGES for example in examples_in(page))
    for case in {NEW_FAULT, *re.findall(r"corpora/\w+/[\w-]+", lines)}:
        shutil.copytree(ROOT / case, folder / case)
    for name, program in (("old", OLDER_VELA), ("new", VELA)):
        (folder / name).symlink_to(program.parents[1])

    model = shutil.copy(NETWORK, folder / "model.tflite")
    tosafuzz("convert", model, "-o", folder / "model.tosa")
    tosafuzz("convert", model, "-o", folder / "old.tosa", "--to", "0.80")
    (wanted,) = tosafuzz("show", model)[1]["inputs"]
    np.save(folder / "x.npy", np.random.default_rng(0).integers(-128, 128, wanted["shape"], np.int8))
    np.save(folder / "samples.npy", [np.load(folder / "x.npy")] * 3)
    (folder / "labels.csv").write_text("0\n1\n0\n")
    tosafuzz("run", model, "--input", folder / "x.npy", "--out", folder / "right")
    np.load(folder / "right/output0.npy").tofile(folder / "board.bin")
    (folder / "dump").mkdir()
    shutil.move(folder / "right/output0.npy", folder / "dump")
    shutil.rmtree(folder / "right")
    vela(model, "ethos-u55-128", folder)
    raw = np.load(vela(model, "ethos-u55-128", folder, "--output-format", "raw"))
    raw["cmd_data"].tofile(folder / "payload.bin")
    raw["weight_data"].tofile(folder / "weights.bin")
    (folder / "arena.bin").write_bytes(bytes(int(np.prod(raw["scratch_shape"]))))

    tosafuzz("gen", "--cases", FEW_CASES, "--ops", "abs", "--max-operators", 1, "--out", folder / "cases")
    for name, shard in (("monday", "1/1"), ("night", "1/1"), ("shard-1", "1/2"), ("shard-2", "2/2")):
        tosafuzz("fuzz", "--cases", FEW_CASES, "--shard", shard, "--out", folder / name)
    tosafuzz("faults", "import", folder / NEW_FAULT, "--store", folder / "faults")
    bench = {"format": 1, "started": "2026-01-01T00:00:00Z", "counts": [{"name": "a count", "value": 1}]}
    bench |= {"machine": {}, "versions": {}, "skipped": {}, "timings": [], "comparisons": [], "vela": []}
    bench["timings"].append({"name": "a time", "seconds": [1], "work": 1, "work_unit": "case", "is_peer": False})
    for name in ("benchmarks", "yesterday"):
        (folder / name).mkdir()
        (folder / name / "bench.json").write_text(json.dumps(bench))
    return folder


def run_examples(examples, workshop, folder):
    shutil.copytree(workshop, folder, symlinks=True, dirs_exist_ok=True)
    environment = os.environ | {"PATH": f"{Path(PROGRAM).parent}:{VELA.parent}:{os.environ['PATH']}"}
    for example in examples:
        if example.mark("(slow|needs)"):
            continue
        line = example.line
        status = example.mark(r"status (\d)")
        statuses = {int(status[1]) if status else 0}
        if example.output is None and example.command in ("fuzz", "report"):
            statuses = {0, 1}
            if example.command == "fuzz":
                line = re.sub(r" --(time|cases|jobs) \S+", "", line) + f" --cases {FEW_CASES} --jobs 1"
        done = subprocess.run(
            ["bash", "-c", line], cwd=folder, env=environment, capture_output=True, text=True, timeout=300
        )
        printed = done.stdout + done.stderr
        assert done.returncode in statuses, f"{line}\n{printed}"
        if example.output is not None:
            pattern = ".*".join(map(re.escape, example.output.split("...")))
            assert re.fullmatch(pattern, printed, re.DOTALL), f"{line}\n{printed}"


@pytest.mark.parametrize("page", [page for page in PAGES if page not in RUN_ELSEWHERE and examples_in(page)])
def test_a_pages_commands_do_what_it_says(page, workshop, tmp_path):
    run_examples(examples_in(page), workshop, tmp_path)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_help_has_examples_that_work(command, workshop, tmp_path):
    examples = examples_in_help(command)
    assert {example.command for example in examples} == {command}
    assert not unknown_options(" ".join(example.line for example in examples), command)
    run_examples(examples, workshop, tmp_path)


def test_the_readme_shows_a_finding():
    assert any("wrong_result" in (example.output or "") for example in examples_in("README.md"))


@pytest.mark.parametrize("page", PAGES)
def test_every_option_on_a_page_exists(page):
    """Another program's option is written with that program's name."""
    for example in examples_in(page):
        assert example.command in COMMANDS or example.command.startswith("--"), example.line
        assert not unknown_options(example.line, example.command), example.line
    for span in re.findall(r"`([^`]+)`", prose_of(ROOT / page)):
        example = example_of(span)
        first = example.command if example else span.split()[0]
        if first in COMMANDS or first.startswith("--"):
            assert not unknown_options(span, first), span


def test_the_reference_has_every_command_and_option():
    common, *sections = re.split(r"^## (?=[a-z])", (ROOT / "docs/commands.md").read_text(), flags=re.MULTILINE)
    synopses = {section.split()[0]: section.split("`")[1] for section in sections}
    assert sorted(synopses) == sorted(COMMANDS)
    for command, synopsis in synopses.items():
        assert options_of(command) <= set(OPTION.findall(common + synopsis)), command


def anchors_of(file):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose_of(file), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_in(page):
    links = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]+`", "code", prose_of(ROOT / page)))
    return [link for link in links if "://" not in link]


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_somewhere(page):
    def leads_somewhere(link):
        path, _, anchor = link.partition("#")
        file = (ROOT / page).parent / path if path else ROOT / page
        return file.exists() and (not anchor or anchor in anchors_of(file))

    assert [link for link in links_in(page) if not leads_somewhere(link)] == []


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) <= set(links_in("README.md"))


def tables(root, *options):
    return subprocess.run([sys.executable, root / "corpora/tables.py", *options], capture_output=True, text=True)


def test_the_tables_of_faults_are_up_to_date():
    done = tables(ROOT, "--check")
    assert done.returncode == 0, done.stderr


def test_the_tables_of_faults_follow_the_corpus(tmp_path):
    cases = [*ROOT.glob("corpora/*/*/finding.json"), *ROOT.glob("corpora/*/*/model.tflite")]
    for file in (ROOT / "docs/faults.md", ROOT / "corpora/tables.py", *cases):
        copy = tmp_path / file.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
    page, file = tmp_path / "docs/faults.md", tmp_path / NEW_FAULT / "finding.json"
    before, finding = page.read_text(), json.loads(file.read_text())

    file.write_text(json.dumps(finding | {"cause": "It computes a | b."}))
    assert "out of date" in tables(tmp_path, "--check").stderr
    assert page.read_text() == before
    assert tables(tmp_path).returncode == tables(tmp_path, "--check").returncode == 0
    assert page.read_text() == before.replace(finding["cause"], r"It computes a \| b.")

    file.write_text(json.dumps(finding | {"same_cause_as": "nothing"}))
    assert "names no case" in tables(tmp_path).stderr
