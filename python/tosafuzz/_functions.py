"""Python functions as targets. The native module calls `declaration`, `module_file` and, in a worker, `call`."""

import contextlib
import functools
import json
import os
import pkgutil
import sys
import traceback
from collections.abc import Callable, Sequence
from typing import TypeAlias

from . import _native
from ._arrays import Arrays, RawArray, to_raw
from ._cases import Case, names_in
from ._errors import Unsupported

Function: TypeAlias = Callable[[Case], Arrays]

_DECLARATION = "_tosafuzz_declaration"
_offered: dict[str, Function] = {}


def supports(
    *,
    operators: Sequence[str] | None = None,
    types: Sequence[str] | None = None,
    profiles: Sequence[str] | None = None,
    extensions: Sequence[str] | None = None,
    version: str | None = None,
) -> Callable[[Function], Function]:
    """A decorator that says what a function under test takes, with the keys of a command's declaration."""
    lists = {"operators": operators, "types": types, "profiles": profiles, "extensions": extensions}
    declared: dict[str, object] = {key: names_in(names) for key, names in lists.items() if names is not None}
    if version is not None:
        declared["version"] = version

    def decorate(function: Function) -> Function:
        # A bound method takes no attribute, and a function may be offered with several declarations.
        wrapper = functools.wraps(function)(lambda case: function(case))
        setattr(wrapper, _DECLARATION, json.dumps(declared))
        return wrapper

    return decorate


def offer(function: Function) -> str:
    """Returns a target string that stands for the function in this process, and elsewhere if it can be imported."""
    named = function if hasattr(function, "__qualname__") else type(function)
    name = f"{named.__module__}:{named.__qualname__}".replace(",", "_")
    _offered[name] = function
    return f"python:function={name}"


def _described(error: BaseException) -> str:
    last_line = str(error).strip().rpartition("\n")[2][:300]
    return f"{type(error).__name__}: {last_line}".removesuffix(": ").encode(errors="backslashreplace").decode()


def declaration(name: str) -> tuple[str, str]:
    if name not in _offered:
        sys.path.append(os.getcwd())
        try:
            _offered[name] = pkgutil.resolve_name(name)
        except Exception as error:
            return "bad_input", f"cannot import {name}: {_described(error)}"
    if not callable(_offered[name]):
        return "bad_input", f"{name} is no function"
    return "", getattr(_offered[name], _DECLARATION, "{}")


def module_file(name: str) -> bytes:
    """The file that identifies the function's build, or nothing if it was not defined in a file."""
    module = sys.modules.get(getattr(_offered[name], "__module__", ""))
    return os.fsencode(getattr(module, "__file__", None) or "")


def flush_streams() -> None:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError, OSError, ValueError):
            stream.flush()


def call(name: str, case: _native.Case) -> tuple[str, str | list[RawArray]]:
    try:
        return "", to_raw(_offered[name](Case(case)))
    except (Unsupported, NotImplementedError) as error:
        return "unsupported", _described(error)
    except BaseException as error:
        # The first frame is this function's own.
        frames = "".join(traceback.format_tb(error.__traceback__)[1:]).encode(errors="backslashreplace").decode()
        return "internal_error", f"the function raised {_described(error)}\n{frames}"
    finally:
        flush_streams()  # A worker ends without doing so.
