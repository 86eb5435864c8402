"""Changes each rule of the simulator on purpose, one at a time, and checks that a test then fails.

Run it with .venv/bin/python after ./test. Arguments choose rules by name. With --check it only verifies that the list
still fits the sources and covers every rule about values.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
PEER_TESTS = [ROOT / "testing/peers/run", "test_vela_streams.py", "-x", "-k", "every_weight_format"]


class Mutant(NamedTuple):
    rule: str
    file: str
    old: str
    new: str


def read_mutants() -> list[Mutant]:
    mutants = []
    rule = file = ""
    for line in (ROOT / "testing/mutants/mutants.txt").read_text().splitlines():
        if line.startswith("@ "):
            rule, file = line.split()[1:]
        elif line and not line.startswith("#"):
            mutants.append(Mutant(rule, f"npu_sim/{file}", *line.split("  ==>  ")))
    return mutants


def problems_of_list(mutants: list[Mutant]) -> list[str]:
    rules = re.findall(r'"([a-z0-9-]+)",\s+k(?:Arithmetic|Addressing)', (ROOT / "npu_sim/isa/rules.cpp").read_text())
    problems = [f"no mutant for {rule}" for rule in sorted(set(rules) - {mutant.rule for mutant in mutants})]
    stale = [mutant for mutant in mutants if (ROOT / mutant.file).read_text().count(mutant.old) != 1]
    return problems + [f"{mutant.file} does not hold this exactly once: {mutant.old}" for mutant in stale]


def link(target: str, objects: list[str], folder: Path) -> Path:
    """The objects come first, and so take the place of their originals, and of the tests' copies of inline code."""
    commands = subprocess.run(["ninja", "-t", "commands", "-s", target], cwd=BUILD, capture_output=True, check=True)
    words = [word for word in shlex.split(commands.stdout.decode()) if word not in (":", "&&")]
    program = folder / Path(target).name
    at = words.index("-o")
    subprocess.run([words[0], *objects, *words[1:at], "-o", program, *words[at + 2 :]], cwd=BUILD, check=True)
    return program


def includes(entry: dict[str, str], header: str) -> bool:
    target = entry["command"].partition(" -o ")[2].split()[0]
    listed = subprocess.run(["ninja", "-t", "deps", target], cwd=BUILD, capture_output=True, text=True, check=True)
    return f"/{header}\n" in listed.stdout


def is_caught(mutant: Mutant, entries: list[dict[str, str]]) -> bool:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        changed = folder / mutant.file
        changed.parent.mkdir(parents=True)
        changed.write_text((ROOT / mutant.file).read_text().replace(mutant.old, mutant.new))
        objects: list[str] = []
        for entry in entries:
            unit = Path(entry["file"])
            # Highway's sources are in no batch.
            batch = unit.read_text() if unit.parent.name == "Unity" else f'#include "{unit}"\n'
            if f'"{ROOT / mutant.file}"' in batch or (changed.suffix == ".h" and includes(entry, mutant.file)):
                compiler, *flags = shlex.split(entry["command"].partition(" -o ")[0])
                source = folder / f"{len(objects)}.cpp"
                source.write_text(batch.replace(str(ROOT / mutant.file), str(changed)))
                objects.append(f"{source}.o")
                what = ["-c", str(source), "-o", objects[-1]]
                subprocess.run([compiler, f"-I{folder}", *flags, "-O0", "-w", *what], cwd=BUILD, check=True)
        tests = link("tests/npu_sim_tests", objects, folder)
        if subprocess.run([tests, "--gtest_fail_fast"], capture_output=True).returncode != 0:
            return True
        environment = {**os.environ, "TOSAFUZZ_PROGRAM": str(link("bin/tosafuzz", objects, folder))}
        return subprocess.run(list(map(str, PEER_TESTS)), env=environment, capture_output=True).returncode == 1


def main(arguments: list[str]) -> int:
    mutants = read_mutants()
    problems = problems_of_list(mutants)
    if not problems and arguments != ["--check"]:
        listed = json.loads((BUILD / "compile_commands.json").read_text())
        entries = [entry for entry in listed if re.search(r"/tosafuzz_(npu_sim|isa)\.dir/", entry["command"])]
        if is_caught(mutants[0]._replace(new=mutants[0].old), entries):
            sys.exit("the tests fail without any change")
        chosen = [mutant for mutant in mutants if not arguments or mutant.rule in arguments]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            caught = list(pool.map(lambda mutant: is_caught(mutant, entries), chosen))
        problems = [f"not caught: {mutant}" for mutant, hit in zip(chosen, caught, strict=True) if not hit]
        print(f"{sum(caught)} of {len(chosen)} changes fail a test")
    sys.stdout.writelines(f"{problem}\n" for problem in problems)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
