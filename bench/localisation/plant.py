"""Plants faults in a copy of Vela's source, for measure.py.

    python3 bench/localisation/plant.py SOURCE_DIR
    tosafuzz instrument SOURCE_DIR --out DIR --no-sanitizers

The places are drawn at random from the passes that decide a result. One build holds all of the faults, and the variable
PLANTED chooses one. SOURCE_DIR/planted.json lists them.
"""

import argparse
import itertools
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path

FILES = [
    "compiler/*optimiser*.cpp",
    "compiler/scheduler*.cpp",
    "compiler/cascade_builder.cpp",
    "compiler/high_level_command_stream_generator.cpp",
    "compiler/live_range.cpp",
    "compiler/softmax.cpp",
    "architecture/ethos_u_scaling.cpp",
    "architecture/*/*_constraints.cpp",
    "architecture/*/*_register_cs_generator.cpp",
    "architecture/*/*_weight_encoder.cpp",
]
COUNT = 700
HEADER = f"""\
#pragma once
#include <cstdlib>
extern "C" {{
inline int planted_fault __attribute__((visibility("default"), used)) = atoi(getenv("PLANTED") ?: "-1");
inline char planted_met[{COUNT}] __attribute__((visibility("default"), used));
}}
static inline bool Planted(int fault) {{ planted_met[fault] = 1; return fault == planted_fault; }}
"""


def edits_of(line: str, before: str) -> Iterator[tuple[str, str]]:
    """Yields each kind of fault that fits the line, with the new line. `@` stands for the fault's switch."""
    if condition := re.fullmatch(r"( +(?:else )?if \( )([^|?;]+ && [^|?;]+)( \))", line):
        terms = condition[2].split(" && ")
        if all(term.count("(") == term.count(")") for term in terms):
            for k, term in enumerate(terms):
                weakened = [*terms[:k], f"(@ || {term})", *terms[k + 1 :]]
                yield "missing condition", condition[1] + " && ".join(weakened) + condition[3]
    is_statement = re.fullmatch(r" +(?!assert|LOG_|return|UNUSED)[\w.>\[\]()-]+( [-+*|]?= .*|\(.*\));", line)
    if is_statement and before.endswith((";", "{", "}")) and line.count("(") == line.count(")"):
        yield "missing statement", f"if ( !@ ) {line}"
    if re.search(r"constexpr|static |assert|LOG_|//|case ", line):
        return
    if one := re.search(r" [-+] (1)\b(?!\.)", line):
        yield "off by one", line[: one.start(1)] + "int(!@)" + line[one.end(1) :]
    if size := re.search(r"(?<![\w.>)])(\w+)\.(Width|Height)\(\)", line):
        other = "Height" if size[2] == "Width" else "Width"
        yield "wrong axis", f"{line[: size.start()]}(@ ? {size[1]}.{other}() : {size[0]}){line[size.end() :]}"


def candidates(file: Path) -> Iterator[tuple[int, str, str, str]]:
    """Yields a line's index, its function, a kind of fault and the new line. Vela starts each function in column 0."""
    lines = file.read_text(encoding="utf-8").split("\n")
    function = head = ""
    for index, line in enumerate(lines):
        if named := re.match(r"(?=\w)[^(=]*?(\w+)\(", line):
            head = "" if line.endswith(";") or "constexpr" in line else named[1]
        elif line.startswith(("{", "}", "class ", "struct ", "namespace")):
            function, head = head if line.startswith("{") else "", ""
        elif function:
            for kind, edited in edits_of(line, lines[index - 1].split("//")[0].rstrip() or ";"):
                yield index, function, kind, edited


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path)
    source = parser.parse_args().source
    if (source / "planted.json").exists():
        parser.error("this source already has planted faults")
    regor = source / "ethosu/regor"
    files = sorted({file for pattern in FILES for file in regor.glob(pattern)})
    places = [(file, *each) for file in files for each in candidates(file)]
    random.Random(0).shuffle(places)
    # The kinds take turns, since most lines are statements.
    kinds = [[place for place in places if place[3] == kind] for kind in sorted({place[3] for place in places})]
    places = [place for turn in itertools.zip_longest(*kinds) for place in turn if place]
    texts = {file: file.read_text(encoding="utf-8").split("\n") for file in files}
    faults: list[dict[str, object]] = []
    for file, index, function, kind, edited in places:
        if len(faults) < COUNT and "Planted(" not in texts[file][index]:
            texts[file][index] = edited.replace("@", f"Planted({len(faults)})")
            faults.append({"file": str(file.relative_to(regor)), "line": index + 1, "function": function, "kind": kind})
    (regor / "dependencies/planted.hpp").write_text(HEADER)
    for file, lines in texts.items():
        # The first line is an empty comment, so no line moves.
        file.write_text("\n".join(['#include "dependencies/planted.hpp"', *lines[1:]]), encoding="utf-8")
    (source / "planted.json").write_text(json.dumps(faults, indent=1))


if __name__ == "__main__":
    main()
