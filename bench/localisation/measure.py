"""Measures how often a finding's `functions` name the function in which plant.py has put a fault.

    DIR/bin/python3 bench/localisation/measure.py TOSAFUZZ SOURCE_DIR WORK

DIR is the instrumented build of SOURCE_DIR. The faults are taken in order. One counts if it turns a generated case that
Vela gets right into a wrong result. That case is then reduced. WORK keeps the chosen cases for a later run.
"""

import argparse
import contextlib
import ctypes
import hashlib
import importlib
import io
import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

NPUS = ["ethos-u55-128", "ethos-u85-256", "ethos-u65-512", "ethos-u85-1024"]
CASES_OF_EACH_FORMAT = 400
MOST_COMPILED = 40
MOST_CHECKED = 3


class Intercepted(BaseException):
    """Carries the arguments of regor.compile out of Vela's command."""


class Regor:
    """Compiles in forks of this process, which takes a hundredth of the time of a check."""

    def __init__(self, any_model: Path, fault_count: int) -> None:
        module: Any = importlib.import_module("ethosu.regor")
        self.library = ctypes.CDLL(module.__file__)
        self.met = (ctypes.c_char * fault_count).in_dll(self.library, "planted_met")
        self.compile = module.compile
        self.calls: dict[str, tuple[str, ...]] = {}
        module.compile = self.intercept
        for npu in NPUS:
            arguments = ["--accelerator-config", npu, "--output-dir", str(any_model.parent), str(any_model)]
            with contextlib.redirect_stdout(io.StringIO()):
                try:
                    importlib.import_module("ethosu.vela.vela").main(arguments)
                except Intercepted as call:
                    self.calls[npu] = call.args

    @staticmethod
    def intercept(npu: str, _model: object, _format: str, system: str, options: str, **_rest: object) -> NoReturn:
        raise Intercepted(npu, system, options)

    def run(self, model: Path, npu: str, fault: int) -> bytes:
        """A hash of the compiled model, then a flag for each fault whose place was met. It is empty if Vela fails."""
        reading, writing = os.pipe()
        if os.fork() == 0:
            try:
                signal.alarm(2)
                for stream in (1, 2):
                    os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
                ctypes.c_int.in_dll(self.library, "planted_fault").value = fault
                name, system, options = self.calls[npu]
                built = self.compile(name, model.read_bytes(), model.suffix[1:].upper(), system, options=options)
                os.write(writing, hashlib.sha256(bytes(built.model)).digest() + self.met.raw)
            finally:
                os._exit(0)
        os.close(writing)
        with open(reading, "rb") as answer:
            os.wait()
            return answer.read()


def tosafuzz(program: str, fault: int, *words: object) -> Any:
    environment = {**os.environ, "PLANTED": str(fault)}
    return json.loads(
        subprocess.run([program, *map(str, words), "--json"], env=environment, capture_output=True).stdout
    )


def target_for(npu: str) -> str:
    return f"vela:npu={npu},path={Path(sys.executable).with_name('vela')}"


def showing_cases(program: str, fault_count: int, work: Path) -> Iterator[tuple[int, str, str]]:
    """Yields each fault that gives a wrong result, with the case and the NPU on which it does."""
    pools = []
    for source in ("tosa", "tflite"):
        options = ["--from", source, "--cases", CASES_OF_EACH_FORMAT, "--max-operators", 5, "--out", work / source]
        tosafuzz(program, -1, "gen", *options)
        pools.append(sorted((work / source).glob(f"*/*.{source}")))
    regor = Regor(pools[0][0], fault_count)
    pool = [(model, NPUS[k % len(NPUS)]) for k, pair in enumerate(zip(*pools, strict=True)) for model in pair]
    usual = {case: regor.run(*case, -1) for case in pool}
    for fault in range(fault_count):
        meeting = [case for case in pool if usual[case] and usual[case][32 + fault]][:MOST_COMPILED]
        changed = (case for case in meeting if regor.run(*case, fault)[:32] not in (b"", usual[case][:32]))
        for _, (model, npu) in zip(range(MOST_CHECKED), changed, strict=False):
            check = ["check", model.parent, "--target", target_for(npu)]
            is_wrong = tosafuzz(program, fault, *check).get("kind") == "wrong_result"
            if is_wrong and tosafuzz(program, -1, *check)["kind"] == "agreed":
                yield fault, str(model.parent), npu
                break


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program")
    parser.add_argument("source", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--first", type=int, default=0, help="how many of the faults that count to leave out")
    parser.add_argument("--count", type=int, default=30)
    arguments = parser.parse_args()
    faults = json.loads((arguments.source / "planted.json").read_text())
    end = arguments.first + arguments.count
    kept = arguments.work / "chosen.json"
    chosen = json.loads(kept.read_text()) if kept.exists() else []
    if len(chosen) < end:
        showing = showing_cases(arguments.program, len(faults), arguments.work)
        chosen = [each for _, each in zip(range(end), showing, strict=False)]
        kept.write_text(json.dumps(chosen))
    ranks = []
    for fault, case, npu in chosen[arguments.first : end]:
        out = arguments.work / f"fault-{fault}"
        finding = tosafuzz(arguments.program, fault, "reduce", case, "--target", target_for(npu), "--out", out)
        planted = faults[fault]
        named = [(each["function"].split("::")[-1], each["file"]) for each in finding.get("functions", [])]
        wanted = (planted["function"], planted["file"])
        ranks.append(named.index(wanted) + 1 if wanted in named else None)
        print(f"{fault:4} rank {ranks[-1] or '-':>2}  {planted['kind']:17}  {planted['function']}", flush=True)
    for most in (1, 5):
        print(f"among the first {most}: {sum(rank is not None and rank <= most for rank in ranks)} of {len(ranks)}")


if __name__ == "__main__":
    main()
