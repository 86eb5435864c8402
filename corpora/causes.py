"""Says how well a store's faults match their causes: which causes are split, and which faults hold several.

    python3 corpora/causes.py STORE

A fault is labelled by a note such as `tosafuzz faults mark 7 --note "cause: lost offsets"`, with semicolons between
several causes, or by the corpus keys of its cases. A fault without a label counts as a cause of its own.
"""

import argparse
import json
import os
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Any

PROGRAM = os.environ.get("TOSAFUZZ_PROGRAM", Path(__file__).resolve().parents[1] / "build/bin/tosafuzz")


def causes_of(fault: dict[str, Any], store: Path) -> set[str]:
    _, is_labelled, labels = fault["note"].partition("cause:")
    if is_labelled:
        return {label.strip() for label in labels.split(";")}
    findings = [json.loads((store / case["folder"] / "finding.json").read_bytes()) for case in fault["cases"]]
    # A corpus names a cause after the case that describes it.
    causes = {each.get("same_cause_as", each["name"]) for each in findings if {"cause", "same_cause_as"} & each.keys()}
    return causes or {fault["name"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("store", type=Path)
    store = parser.parse_args().store
    listing = subprocess.run([PROGRAM, "faults", "--store", store, "--json"], stdout=subprocess.PIPE)
    if listing.returncode != 0:
        raise SystemExit(listing.returncode)
    faults = json.loads(listing.stdout)["faults"]
    by_cause = defaultdict(list)
    for fault in faults:
        causes = causes_of(fault, store)
        if len(causes) > 1:
            print(f"merged: #{fault['id']} {fault['name']} holds {'; '.join(sorted(causes))}")
        for cause in causes:
            by_cause[cause].append(f"#{fault['id']}")
    for cause, ids in sorted(by_cause.items()):
        if len(ids) > 1:
            print(f"split: {cause} is {', '.join(ids)}")
    listed = sum(map(len, by_cause.values()))
    print(f"{len(faults)} faults, {len(by_cause)} causes: {listed / max(len(by_cause), 1):.2f} faults for each cause")


if __name__ == "__main__":
    main()
