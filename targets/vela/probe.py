"""Asks an installed Vela what its command would hand to regor.compile, for each of some command lines.

The question and the answer are JSON, in messages as targets/process.h describes them.
"""

import sys

# With -c the working directory comes first on the path, and any file there could stand in for a module.
sys.path[:] = [folder for folder in sys.path if folder]

import base64
import contextlib
import hashlib
import importlib
import importlib.metadata
import json
import socket
from pathlib import Path
from typing import Any, NoReturn


class Intercepted(BaseException):
    """Carries the arguments of regor.compile out of the command."""


def is_installed_command(program: Path) -> bool:
    """A wrapper round the command may do more than call it, and so must not be bypassed."""
    digest = base64.urlsafe_b64encode(hashlib.sha256(program.read_bytes()).digest()).rstrip(b"=").decode()
    return any(file.hash and file.hash.value == digest for file in importlib.metadata.files("ethos-u-vela") or [])


def intercept(accelerator: str, _network: object, _format: str, system: str, options: str, **_rest: object) -> NoReturn:
    raise Intercepted(accelerator, system, options)


def call_for(command: Any, arguments: list[str]) -> list[str]:
    """Empty if the command does not get as far as regor.compile, as with its old Python core."""
    with contextlib.suppress(Exception, SystemExit):
        try:
            command.main(arguments)
        except Intercepted as call:
            return list(call.args)
    return []


def answer(program: Path, command_lines: list[list[str]]) -> dict[str, object]:
    if not is_installed_command(program):
        return {}
    regor: Any = importlib.import_module("ethosu.regor")
    if not hasattr(regor, "compile"):
        return {}
    regor.compile = intercept
    command = importlib.import_module("ethosu.vela.vela")
    return {
        "version": importlib.metadata.version("ethos-u-vela"),
        "packages": str(Path(regor.__file__).parents[1]),
        "calls": [call_for(command, arguments) for arguments in command_lines],
    }


def main() -> None:
    channel = socket.socket(fileno=0)
    stream = channel.makefile("rb")
    question = json.loads(stream.read(int.from_bytes(stream.read(8), "little")))
    reply = json.dumps(answer(Path(sys.argv[1]), question)).encode()
    channel.sendall(len(reply).to_bytes(8, "little") + reply)


if __name__ == "__main__":
    main()
