"""Writes triage/witnesses.json again: who has shown the simulator to be right about each of its conditions.

    .venv/bin/python testing/witnesses/run.py

It needs the build, the peers and the data folder, and takes about 15 minutes on two cores.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("TOSAFUZZ_PROGRAM", ROOT / "build/bin/tosafuzz"))
DATA = Path(os.environ.get("TOSAFUZZ_DATA") or ROOT.parent / "shared/data")
TABLE = ROOT / "triage/witnesses.json"
NEWEST = "5.2.0"
# Each release, with how many TOSA graphs and how many networks it is given. Its Python core is ten times as slow.
RELEASES = {
    "3.12.0": (0, 2000),
    "4.2.0": (0, 2000),
    "4.5.0": (6000, 2000),
    "5.0.0": (6000, 4000),
    "5.1.0": (6000, 4000),
    NEWEST: (16000, 8000),
}

Votes = dict[str, list[str]]


def vela_of(version: str) -> Path:
    return ROOT / ".venv" / ("" if version == NEWEST else f"vela-{version}") / "bin/vela"


def answer_of(*words: object) -> Any:
    return json.loads(subprocess.run(list(map(str, words)), stdout=subprocess.PIPE, check=True).stdout)


def simulate(model: Path, inputs: list[Path], *options: str) -> tuple[list[bytes], Any]:
    """The bytes of the outputs, and all that `sim` says."""
    with tempfile.TemporaryDirectory() as out:
        given = [word for file in inputs for word in ("--input", file)]
        result = answer_of(PROGRAM, "sim", model, *given, *options, "--out", out, "--json")
        return [np.load(output["file"]).tobytes() for output in result["outputs"]], result


def newlib_bytes(count: int) -> bytes:
    """The low bytes of newlib's rand(), with which the runner on the FVP fills the inputs."""
    state, values = 1, bytearray()
    for _ in range(count):
        state = (state * 6364136223846793005 + 1) % 2**64
        values.append(state >> 32 & 0xFF)
    return bytes(values)


def fvp_rows() -> list[dict[str, str]]:
    with (DATA / "fvp/outputs.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def run_fvp_row(row: dict[str, str], *options: str) -> tuple[str, Any]:
    """Builds the file that the FVP ran, and simulates it. Returns the outputs' checksums as the row writes them."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        words = [vela_of("5.0.0"), DATA / "tflite" / row["model"] / "model.tflite", "--output-dir", folder]
        words += [
            "--accelerator-config",
            row["npu"],
            "--config",
            "Arm/vela.ini",
            "--system-config",
            row["system_config"],
        ]
        words += ["--memory-mode", row["memory_mode"], "--optimise", "Performance", "--arena-cache-size", "393216"]
        subprocess.run(list(map(str, words)), check=True, capture_output=True)
        build = folder / "model_vela.tflite"
        if not sha256(build.read_bytes()).hexdigest().startswith(row["sha256"]):
            raise RuntimeError(f"the build of {row['model']} is not the one that the FVP ran")
        # The model's own order of inputs, which its NPU operator need not have.
        shown = answer_of(PROGRAM, "show", words[1], "--json")["inputs"]
        sizes = [int(np.prod(tensor["shape"])) for tensor in shown]
        data, inputs = newlib_bytes(sum(sizes)), [folder / f"{k}.bin" for k in range(len(sizes))]
        for k, file in enumerate(inputs):
            file.write_bytes(data[sum(sizes[:k]) :][: sizes[k]])
        outputs, result = simulate(build, inputs, *options)
        return " ".join(f"{zlib.crc32(output):08X}" for output in outputs), result


def in_favour(result: Any) -> Votes:
    # A name without a comma is a rule's, and the table of rules states its basis.
    return {"for": [each["name"] for each in result["conditions"] if ", " in each["name"]], "against": []}


def published_votes() -> Iterator[tuple[str, Votes]]:
    for row in fvp_rows():
        checksums, result = run_fvp_row(row, "--witnesses")
        if checksums != row["output_crc32"]:
            raise RuntimeError(f"the simulator differs from the FVP on {row['model']}")
        yield "FVP", in_favour(result)
    for first in sorted(DATA.glob("ethosu/*/input0.bin")):
        inputs, expected = (sorted(first.parent.glob(f"{stem}*.bin")) for stem in ("input", "expected"))
        outputs, result = simulate(first.with_name("model_vela.tflite"), inputs, "--witnesses")
        if outputs != [file.read_bytes() for file in expected]:
            raise RuntimeError(f"the simulator differs from the published vector of {first.parent.name}")
        yield "published vectors", in_favour(result)


def release_votes() -> Iterator[tuple[str, Votes]]:
    survey = PROGRAM.with_name("tosafuzz_survey")
    models = [file for file in sorted(DATA.glob("tflite/*/model.tflite")) if not file.parent.name.startswith("seanet")]
    for version, (graphs, networks) in RELEASES.items():
        name, target = f"Vela {version}", f"vela:path={vela_of(version)}"
        if graphs:
            yield name, answer_of(survey, target, "tosa", graphs)
        yield name, answer_of(survey, target, "tflite", networks)
        for npu in ["ethos-u55-128"] + ["ethos-u85-256"] * (not version.startswith("3.")):
            yield name, answer_of(survey, f"{target},npu={npu}", *models)


def main() -> None:
    argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter).parse_args()
    table: dict[str, Votes] = defaultdict(lambda: {"for": [], "against": []})
    for source in (published_votes(), release_votes()):
        for witness, votes in source:
            print(f"{witness}: {len(votes['for'])} for, {len(votes['against'])} against", file=sys.stderr)
            for side in ("for", "against"):
                for condition in votes[side]:
                    if witness not in table[condition][side]:
                        table[condition][side].append(witness)
    lines = [f"{json.dumps(condition)}: {json.dumps(votes)}" for condition, votes in sorted(table.items())]
    TABLE.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
