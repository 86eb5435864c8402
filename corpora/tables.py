"""Rewrites the tables of docs/faults.md from the finding.json files of the corpora.

    python3 corpora/tables.py            # rewrite the page
    python3 corpora/tables.py --check    # change nothing, and exit with 1 if the page is out of date

The tables of corpora/TARGET stand between the page's lines `<!-- begin TARGET -->` and `<!-- end TARGET -->`. Those
of its TFLite models have the markers of TARGET-tflite.
docs/files.md describes the keys that give a case its row: cause, cause_graph, cause_area and same_cause_as.
"""

import argparse
import json
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

Finding = dict[str, Any]
Columns = dict[str, Callable[[Finding], str]]

ROOT = Path(__file__).resolve().parents[1]
# Rows are sorted in this order of kinds.
KINDS = {
    "wrong_result": "Wrong result",
    "lost_io": "Lost output",
    "hazard": "Hazard",
    "bad_stream": "Bad stream",
    "crash": "Crash",
    "timeout": "Timeout",
    "internal_error": "Internal error",
    "accepted_invalid": "Invalid graph accepted",
}
CHECKS = {
    "assertion": "Assertion",
    "AddressSanitizer": "Bad access",
    "UndefinedBehaviorSanitizer": "Undefined behaviour",
}
PASSING = ("agreed", "skipped")
NPU_SIZES = {"U55": [32, 64, 128, 256], "U65": [256, 512], "U85": [128, 256, 512, 1024, 2048]}


def npus(finding: Finding) -> str:
    """The NPUs on which the finding fails. A family's name alone means all of its sizes."""
    if finding["kind"] == "accepted_invalid":
        return ""
    names = []
    for family, sizes in NPU_SIZES.items():
        failing = [f"{family}-{size}" for size in sizes if f"ethos-{family.lower()}-{size}" in finding["npus"]]
        names += [family] if len(failing) == len(sizes) else failing
    return "All" if names == list(NPU_SIZES) else ", ".join(names)


def releases(finding: Finding) -> str:
    """The release that brought the fault, if that is known, or else the oldest one that fails."""
    if "first_bad" in finding:
        return f"New in {finding['first_bad']}"
    if "caught_by" in finding and finding["ordinary"]["kind"] in PASSING:
        return str(finding["version"])
    failing = [release for release, outcome in finding["releases"].items() if outcome not in PASSING]
    return f"{min(failing, key=lambda release: [int(part) for part in re.findall('[0-9]+', release)])} on"


def cause(finding: Finding) -> str:
    """The cause and, for a crash, the function in which an instrumented build stops. Helpers in headers say little."""
    stops = [frame["function"] for frame in finding.get("frames", []) if not frame["file"].endswith(".hpp")]
    return str(finding["cause"]) + (f" An instrumented build stops in `{stops[0]}`." if stops else "")


def kind(finding: Finding) -> str:
    """The kind of finding, or else the check that catches it and how the ordinary build fails, if it does."""
    if "caught_by" not in finding:
        return KINDS[finding["kind"]]
    check, ordinary = CHECKS[finding["caught_by"]], finding["ordinary"]["kind"]
    return check if ordinary in PASSING else f"{check}; {KINDS[ordinary].lower()}"


def step(finding: Finding) -> str:
    """The pass after which the program is first wrong, if that is known."""
    name = finding["location"].get("step", "").removeprefix("pass ")
    return f"`{name}`" if name else ""


COMMON_COLUMNS: Columns = {"Cause": cause, "Kind": kind}
COLUMNS: dict[str, Columns] = {
    "vela": COMMON_COLUMNS
    | {"NPUs": npus, "Releases": releases, "Certainty": lambda finding: finding["certainty"].capitalize()},
    "mlir": COMMON_COLUMNS | {"Pass": step},
    "iree": COMMON_COLUMNS | {"Pass": step},
    "vulkan": COMMON_COLUMNS | {"Part": lambda finding: finding["cause_area"]},
}


def read_corpus(target: str) -> dict[str, Finding]:
    """The findings by the name of their folder, sorted by kind and then by the operators in that name."""
    files = (ROOT / "corpora" / target).glob("*/finding.json")
    corpus = {
        file.parent.name: json.loads(file.read_text(encoding="utf-8"))
        | {"part": f"{target}-tflite" if file.with_name("model.tflite").exists() else target}
        for file in files
    }
    for name, finding in corpus.items():
        if "same_cause_as" in finding and "cause" not in corpus.get(finding["same_cause_as"], {}):
            sys.exit(f"{name}: same_cause_as names no case of corpora/{target} that has a cause")
    order = sorted(corpus, key=lambda name: (list(KINDS).index(corpus[name]["kind"]), name.partition("-")[2], name))
    return {name: corpus[name] for name in order}


def link(target: str, name: str, text: str) -> str:
    return f"[{text}](../corpora/{target}/{name})"


def table(target: str, corpus: dict[str, Finding], names: list[str]) -> str:
    """A Markdown table with a row for each of the named findings."""
    rows = [["Graph", *COLUMNS[target]]]
    for name in names:
        others = [other for other, finding in corpus.items() if finding.get("same_cause_as") == name]
        graph = link(target, name, corpus[name]["cause_graph"])
        graph += "".join(f" ({link(target, other, 'another case')})" for other in others)
        rows.append([graph, *(cell(corpus[name]) for cell in COLUMNS[target].values())])
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows]
    lines.insert(1, "|---" * len(rows[0]) + "|")
    return "\n".join(lines)


def section(target: str, part: str, corpus: dict[str, Finding]) -> str:
    """All that stands between one pair of markers. Vela has so many faults that each area gets a table of its own."""
    names = [name for name, finding in corpus.items() if finding["part"] == part]
    explained = [name for name in names if "cause" in corpus[name]]
    parts = []
    if target == "vela":
        for area in sorted({corpus[name]["cause_area"] for name in explained}):
            in_area = [name for name in explained if corpus[name]["cause_area"] == area]
            parts += [f"### {area}", table(target, corpus, in_area)]
    else:
        parts.append(table(target, corpus, explained))
    rest = sorted(name for name in names if not {"cause", "same_cause_as"} & corpus[name].keys())
    if rest:
        links = ",\n".join(link(target, name, f"`{name}`") for name in rest)
        parts += ["### Further cases", f"The corpus does not record the cause of these cases:\n{links}."]
    return "\n\n".join(parts)


def updated(page: str) -> str:
    """The page with its generated parts replaced."""
    for part in [*COLUMNS, "vela-tflite"]:
        target = part.removesuffix("-tflite")
        before, begin, rest = page.partition(f"<!-- begin {part} -->")
        _, end, after = rest.partition(f"<!-- end {part} -->")
        if not end:
            sys.exit(f"docs/faults.md lacks the begin or end marker of {part}")
        try:
            page = f"{before}{begin}\n\n{section(target, part, read_corpus(target))}\n\n{end}{after}"
        except KeyError as error:
            sys.exit(f"a finding.json in corpora/{target} lacks the key, or has the unknown kind, {error}")
    return page


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--check", action="store_true", help="only check that the page is up to date")
    check = parser.parse_args().check
    file = ROOT / "docs/faults.md"
    old = file.read_text(encoding="utf-8")
    new = updated(old)
    if new == old:
        return
    if check:
        sys.exit("docs/faults.md is out of date; run python3 corpora/tables.py")
    file.write_text(new, encoding="utf-8")


if __name__ == "__main__":
    main()
