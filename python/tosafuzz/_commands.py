"""Checking, reducing and fuzzing a target. Each runs the command of its name, so a crash harms nothing."""

import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from ._arrays import Arrays
from ._cases import Case, Model, StrPath, case_of, names_in
from ._errors import BadInput, Unsupported
from ._functions import Function
from ._program import command

Target: TypeAlias = str | Function
"""A target string, such as "vela:npu=ethos-u85-256", or a function from a case to its outputs."""


@dataclass(frozen=True)
class Check:
    """`kind` is "agreed", "skipped" or a kind of finding. It is true only if the target agreed with the oracle."""

    kind: str
    detail: str
    report: dict[str, Any] = field(repr=False)

    def __bool__(self) -> bool:
        return self.kind == "agreed"


@dataclass(frozen=True)
class Finding:
    name: str
    kind: str
    certainty: str
    detail: str
    folder: Path
    """A case that `load` and `check` take."""
    report: dict[str, Any] = field(repr=False)


@dataclass(frozen=True)
class Summary:
    cases: int
    compared: int
    findings: list[Finding]
    folder: Path
    report: dict[str, Any] = field(repr=False)


def _finding(report: dict[str, Any], folder: Path) -> Finding:
    return Finding(report["name"], report["kind"], report["certainty"], report["detail"], folder, report)


def _on_target(words: list[str], target: Target | None) -> dict[str, Any]:
    if target is None:
        return command(words)
    if isinstance(target, str):
        return command([*words, f"--target={target}"])
    if not callable(target):
        raise BadInput(f"a target is a string or a function, not {type(target).__name__}")
    return command(words, target)


@contextlib.contextmanager
def _as_words(model: Model, inputs: Arrays | None) -> Iterator[list[str]]:
    if inputs is None and not isinstance(model, Case):
        yield [str(Path(model).absolute())]
        return
    with tempfile.TemporaryDirectory(prefix="tosafuzz-") as folder:
        case = case_of(model, inputs)
        yield [str(case.save(folder)), *case._options]


def check(model: Model, target: Target = "builtin", inputs: Arrays | None = None) -> Check:
    """Runs one graph on a target, and compares with the oracle: integers exactly, floats by the specification."""
    with _as_words(model, inputs) as words:
        report = _on_target(["check", *words], target)
    return Check(report["kind"], report["detail"] or report["reason"], report)


def reduce(
    model: Model, target: Target, inputs: Arrays | None = None, *, out: StrPath, synthetic: bool = False
) -> Finding | None:
    """Writes the smallest case that fails in the same way into `out`. Gives None if the graph passes."""
    with _as_words(model, inputs) as words:
        report = _on_target(["reduce", *words, f"--out={Path(out)}", *["--synthetic"] * synthetic], target)
    if report["kind"] == "skipped":
        raise Unsupported(report["detail"] or report["reason"])
    return None if report["kind"] == "agreed" else _finding(report, Path(out))


def fuzz(
    target: Target | None = None,
    *,
    cases: int | None = None,
    time: float | str | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    profile: str | None = None,
    extensions: Sequence[str] = (),
    max_operators: int | None = None,
    known: Sequence[StrPath] | StrPath = (),
    out: StrPath = "tosafuzz-out",
    options: Sequence[str] = (),
) -> Summary:
    """Runs a campaign, with the defaults of `tosafuzz fuzz`. `options` are further words for that command."""
    if isinstance(options, str):
        raise BadInput(f"options is a list of words, such as [{options!r}]")
    given = {
        "cases": cases,
        "time": time,
        "seed": seed,
        "jobs": jobs,
        "profile": profile,
        "extensions": ",".join(names_in(extensions)) or None,
        "max-operators": max_operators,
        "out": Path(out),
    }
    words = ["fuzz", *(f"--{name}={value}" for name, value in given.items() if value is not None), *options]
    folders = [known] if isinstance(known, str) or not isinstance(known, Sequence) else known
    report = _on_target(words + [f"--known={Path(folder)}" for folder in folders], target)
    if report["compared"] == 0:
        raise BadInput(f"nothing was compared; the cases were skipped for these reasons: {report['skipped']}")
    findings = [_finding(each, Path(out) / "findings" / each["name"]) for each in report["findings"]]
    return Summary(report["cases"], report["compared"], findings, Path(out), report)
