"""Running the command line: as the program that the package carries or, for a Python target, in a fork."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import sysconfig
import tempfile
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, Any, NoReturn

from . import _native
from ._errors import Error, error_of, text_of
from ._functions import Function, flush_streams, offer

_SCRIPTS = Path(sysconfig.get_path("scripts"))
_PROGRAM = Path(_native.__file__).parent / "bin" / "tosafuzz"


def _path_with_own_scripts() -> str:
    """So that a peer that pip put beside tosafuzz is found, even if the environment is not activated."""
    return f"{os.environ.get('PATH', os.defpath)}{os.pathsep}{_SCRIPTS}"


def _name_for_findings() -> str:
    script = _SCRIPTS / "tosafuzz"
    return str(script if script.exists() else _PROGRAM)


def _needs_python(words: Sequence[str]) -> bool:
    """Whether the words may name a Python target, themselves or through a campaign's settings."""
    return any("python:" in word or word.startswith(("--resume", "--config")) for word in words)


def _execute_here(words: Sequence[str], out: IO[bytes], errors: IO[bytes]) -> int:
    os.environ["PATH"] = _path_with_own_scripts()
    status, text, complaint = _native.execute(os.fsencode(_name_for_findings()), list(map(os.fsencode, words)))
    out.write(text)
    out.flush()
    errors.write(b"tosafuzz: " + complaint + b"\n" if complaint else b"")
    errors.flush()
    return status


def _fork(words: list[str], function: Function | None, out: IO[bytes], errors: IO[bytes]) -> int:
    """A fork has the function as it is, with all that it refers to, and keeps the campaign's signals and workers."""
    flush_streams()
    if child := os.fork():
        return child
    status = 2
    try:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGCHLD):
            signal.signal(number, signal.SIG_DFL)
        _native.end_with_parent()
        targets = [] if function is None else [f"--target={offer(function)}"]
        status = _execute_here(words + targets, out, errors)
    except BaseException:
        errors.write(traceback.format_exc().encode())
        errors.flush()
    finally:
        os._exit(status)


def _status_of(child: int) -> int:
    try:
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    except ChildProcessError:
        return 0  # The caller ignores SIGCHLD. What was printed still tells.


def _wait_in_order(child: int, wait: Callable[[], int]) -> int:
    """After Ctrl-C, a campaign still writes its results."""
    try:
        return wait()
    except BaseException:
        with contextlib.suppress(ProcessLookupError):
            os.kill(child, signal.SIGTERM)
        wait()
        raise


def command(words: Sequence[str | os.PathLike[str]], function: Function | None = None) -> dict[str, Any]:
    """Gives what --json prints, or raises the error that it names."""
    arguments = [*(os.fspath(word) for word in words), "--json"]
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        if function is None and not _needs_python(arguments):
            process = subprocess.Popen(
                [_name_for_findings(), *arguments],
                executable=_PROGRAM,
                env=os.environ | {"PATH": _path_with_own_scripts()},
                stdout=out,
                stderr=errors,
                preexec_fn=_native.end_with_parent,
            )
            status = _wait_in_order(process.pid, process.wait)
        else:
            child = _fork(arguments, function, out, errors)
            status = _wait_in_order(child, lambda: _status_of(child))
        out.seek(0)
        errors.seek(0)
        printed, complaint = out.read(), text_of(errors.read()).strip()
    if not printed:
        raise Error(f"tosafuzz ended with status {status}: {complaint}")
    report: dict[str, Any] = json.loads(printed)
    if "error" in report:
        raise error_of(report["verdict"], report["error"], report["cause"])
    return report


def main() -> NoReturn:
    words = sys.argv[1:]
    if _needs_python(words):
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        # What a function prints must not get into the command's own output.
        with os.fdopen(os.dup(1), "wb") as out:
            os.dup2(2, 1)
            sys.exit(_execute_here(words, out, sys.stderr.buffer))
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)  # Python ignores these, and so would the program.
    os.execve(_PROGRAM, [_name_for_findings(), *words], os.environ | {"PATH": _path_with_own_scripts()})
