"""Conformance and fuzz testing for TOSA compilers. The names in `__all__` are public, as are the two `sut` modules."""

from . import _native
from ._cases import Case, Hazard, Simulation, generate, load, run, simulate
from ._commands import Check, Finding, Summary, check, fuzz, reduce
from ._errors import BadInput, BadStream, Error, InvalidGraph, Unpredictable, Unsupported
from ._functions import supports
from ._interpreter import HazardWarning, Interpreter

__version__ = _native.version()

__all__ = [
    "BadInput",
    "BadStream",
    "Case",
    "Check",
    "Error",
    "Finding",
    "Hazard",
    "HazardWarning",
    "Interpreter",
    "InvalidGraph",
    "Simulation",
    "Summary",
    "Unpredictable",
    "Unsupported",
    "check",
    "fuzz",
    "generate",
    "load",
    "reduce",
    "run",
    "simulate",
    "supports",
]
