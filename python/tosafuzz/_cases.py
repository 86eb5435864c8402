"""Cases, the oracle and the simulator, all in this process."""

import operator
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from . import _native
from ._arrays import Array, Arrays, from_raw, to_raw
from ._errors import BadInput, text_of

StrPath: TypeAlias = str | os.PathLike[str]


class Case:
    """A TOSA graph with a value for each input. Get one from `generate`, `load` or `Case.from_text`."""

    def __init__(self, native: _native.Case, name: str = "case", options: Sequence[str] = ()) -> None:
        self._native = native
        self._options = options  # With which a command reads the saved case as it was read here.
        self.name = name

    @classmethod
    def from_text(cls, text: str, *, seed: int = 0) -> "Case":
        """Parses the text form, which `tosafuzz show` prints. The inputs are drawn from `seed`."""
        return cls(_native.Case.from_text(text, checked_seed(seed)))

    def with_inputs(self, inputs: Arrays) -> "Case":
        """The same graph with these inputs. Integers of another width must fit; those of the same keep their bits."""
        return Case(self._native.with_inputs(to_raw(inputs)), self.name, self._options)

    @property
    def inputs(self) -> list[Array]:
        return from_raw(self._native.inputs())

    @property
    def expected(self) -> list[Array]:
        """The outputs that the case's folder holds for these inputs, and otherwise the oracle's."""
        return from_raw(self._native.expected())

    @property
    def operators(self) -> list[str]:
        """Such as "CONV2D", in their order, without those of subgraphs."""
        return self._native.operators()

    @property
    def text(self) -> str:
        return text_of(self._native.text())

    @property
    def mlir(self) -> str:
        """The graph in MLIR's TOSA dialect."""
        return text_of(self._native.mlir())

    @property
    def tosa(self) -> bytes:
        """The graph as a .tosa file."""
        return self._native.tosa()

    def compile(self, npu: str = "ethos-u55-128") -> bytes:
        """A .tflite file from the built-in compiler, for a U55 or U65."""
        return self._native.compile(npu)

    def save(self, folder: StrPath) -> Path:
        """Writes a case folder in Arm's layout, with the expected outputs."""
        self._native.save(folder)
        return Path(folder)

    def __repr__(self) -> str:
        return f"<tosafuzz.Case {self.name}: {len(self.operators)} operators>"


Model: TypeAlias = Case | StrPath


@dataclass(frozen=True)
class Hazard:
    """A rule of the NPU that a stream breaks. `certainty` is "certain" or "probable"."""

    rule: str
    message: str
    certainty: str


@dataclass(frozen=True)
class Simulation:
    outputs: list[Array]
    hazards: list[Hazard]


def checked_seed(seed: int) -> int:
    if not 0 <= operator.index(seed) < 2**64:
        raise BadInput(f"a seed is a whole number from 0 to 2**64 - 1, not {seed}")
    return int(seed)


def names_in(names: Sequence[str]) -> list[str]:
    """A string is taken as on the command line, and not as its letters."""
    return names.split(",") if isinstance(names, str) else list(names)


def generate(
    cases: int,
    *,
    seed: int = 0,
    profile: str = "int",
    extensions: Sequence[str] = (),
    ops: Sequence[str] = (),
    max_operators: int = 50,
) -> Iterator[Case]:
    """The cases that `tosafuzz gen` writes for the same options, under the same names."""
    for number in range(cases):
        native = _native.Case.generate(
            checked_seed(seed), number, profile, names_in(extensions), names_in(ops), max_operators
        )
        yield Case(native, f"seed{seed}-case{number:06}")


def load(path: StrPath, *, seed: int = 0, layout: str = "", rounding: str = "vela") -> Case:
    """Reads a case folder, a .tosa or .tflite file, or a graph as text. Inputs that it lacks are drawn from `seed`."""
    native = _native.Case.load(path, checked_seed(seed), layout, str(rounding))
    return Case(native, Path(path).name, [f"--rounding={rounding}", *[f"--layout={layout}"] * bool(layout)])


def case_of(model: Model, inputs: Arrays | None) -> Case:
    case = model if isinstance(model, Case) else load(model)
    return case if inputs is None else case.with_inputs(inputs)


def run(model: Model, inputs: Arrays | None = None, *, threads: int = 1) -> list[Array]:
    """The oracle's outputs. To run one model often, `load` it once: its weights are then laid out only once."""
    return from_raw(case_of(model, inputs)._native.run(threads))


def simulate(compiled: bytes | StrPath, inputs: Arrays, *, seed: int = 0) -> Simulation:
    """Runs a compiled model, as `sim` takes it. `seed` decides the noise in unwritten memory."""
    if isinstance(compiled, str | os.PathLike):
        compiled = _native.read_model(compiled)
    outputs, hazards = _native.simulate(bytes(memoryview(compiled)), to_raw(inputs), checked_seed(seed))
    return Simulation(from_raw(outputs), hazards_in(hazards))


def hazards_in(raw: list[tuple[str, bytes, bool]]) -> list[Hazard]:
    return [Hazard(rule, text_of(message), "certain" if certain else "probable") for rule, message, certain in raw]
