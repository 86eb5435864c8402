"""Measures a large store and a large merge, which it makes from copies of one campaign's findings.

    python3 bench/scale/store.py CAMPAIGN

CAMPAIGN is the --out folder of a campaign on an external tool, with some findings.
"""

import argparse
import contextlib
import itertools
import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path

PROGRAM = os.environ.get("TOSAFUZZ_PROGRAM", Path(__file__).resolve().parents[2] / "build/bin/tosafuzz")
FAULTS, NIGHTS, SHARDS = 2000, 1000, 1000


def measure(what: str, *words: object) -> None:
    start = time.monotonic()
    process = subprocess.Popen([PROGRAM, *map(str, words)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        raise SystemExit(f"{what}: tosafuzz ended with status {process.returncode}")
    print(f"{what}: {time.monotonic() - start:.1f} s, {usage.ru_maxrss / 1000:.0f} MB", flush=True)


def measure_store(campaign: Path, folder: Path) -> None:
    for number, source in zip(range(FAULTS), itertools.cycle(sorted((campaign / "findings").iterdir()))):
        case = shutil.copytree(source, folder / f"known/{number}", ignore=shutil.ignore_patterns("variants"))
        finding = json.loads((case / "finding.json").read_bytes())
        (case / "finding.json").write_text(json.dumps(finding | {"name": f"n{number}", "variant": f"v{number}"}))
    store = folder / "store"
    measure(f"Taking in {FAULTS} faults", "faults", "import", folder / "known", "--store", store)
    night = ["fuzz", "--cases", 1, "--store", store, "--out", folder / "out"]
    subprocess.run([PROGRAM, *map(str, night)], check=True, stdout=subprocess.DEVNULL)
    with contextlib.closing(sqlite3.connect(store / "store.db")) as database, database:
        for number in range(2, NIGHTS + 1):
            database.execute(
                "INSERT INTO runs SELECT ?1, ?1, ?1, ended, cases, compared, seconds, complete, programs, details,"
                " coverage FROM runs WHERE id = 1",
                (number,),
            )
            database.execute("INSERT INTO seeds VALUES (?)", (number - 1,))
            database.execute("INSERT INTO sightings SELECT ?, '#' || id, 'fails', 1 FROM tracked", (number,))
    # The built-in target has no case in the store, so these figures leave the retries out.
    measure(f"After {NIGHTS} nights, a shard of one case", *night, "--shard", "1/1")
    measure("The same as a whole night, with the dashboard", *night)


def measure_merge(campaign: Path, folder: Path) -> None:
    summary = json.loads((campaign / "summary.json").read_bytes())
    for number in range(SHARDS):
        shard = folder / f"shards/{number}"
        shard.mkdir(parents=True)
        summary["shards"][0] |= {"shard": number, "of": SHARDS}
        (shard / "summary.json").write_text(json.dumps(summary))
        for name in ("findings", "new-variants", "coverage.json", "timing.json", "known.json"):
            if (campaign / name).exists():
                (shard / name).symlink_to((campaign / name).resolve())
    measure(f"Merging {SHARDS} shards", "report", folder / "shards", "--out", folder / "merged")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("campaign", type=Path)
    campaign = parser.parse_args().campaign
    for step in (measure_store, measure_merge):
        with tempfile.TemporaryDirectory() as folder:
            step(campaign, Path(folder))


if __name__ == "__main__":
    main()
