"""Reports an installed Vela's version, the names it accepts, and what given command lines pass to regor.compile.

The question and the answer are JSON, in messages as targets/process.h describes them.
Vela's first releases run on Python 3.8, which cannot evaluate list[str], so such annotations are quoted.
"""

import sys

# With -c the working directory comes first on the path, and any file there could shadow a module.
sys.path[:] = [folder for folder in sys.path if folder]

import base64
import configparser
import contextlib
import hashlib
import importlib
import importlib.metadata
import importlib.util
import io
import json
import re
import socket
from pathlib import Path
from typing import Any, NoReturn


class Intercepted(BaseException):
    """Carries the arguments of regor.compile out of the command."""


def is_installed_command(program: Path) -> bool:
    """Returns whether `program` is Vela's own script. A wrapper may do more than call it, and must not be bypassed."""
    digest = base64.urlsafe_b64encode(hashlib.sha256(program.read_bytes()).digest()).rstrip(b"=").decode()
    return any(file.hash and file.hash.value == digest for file in importlib.metadata.files("ethos-u-vela") or [])


def intercept(accelerator: str, _network: object, _format: str, system: str, options: str, **_rest: object) -> NoReturn:
    raise Intercepted(accelerator, system, options)


def call_for(command: Any, arguments: "list[str]") -> "list[str]":
    """Returns the arguments that Vela passes to regor.compile, or [] if it makes no call, as with its Python core."""
    with contextlib.suppress(Exception, SystemExit):
        try:
            command.main(arguments)
        except Intercepted as call:
            return list(call.args)
    return []


def known_names(command: Any) -> "list[str]":
    """Returns Vela's NPUs, its flags, and the sections of its Arm/vela.ini."""
    usage = io.StringIO()
    with contextlib.suppress(SystemExit), contextlib.redirect_stdout(usage):
        command.main(["--help"])
    names = re.findall(r"ethos-u\d+-\d+|--[a-z-]+", usage.getvalue())
    ini = Path(command.__file__).parents[1] / "config_files/Arm/vela.ini"
    return names + re.findall(r"^\[\w+\.(\w+)\]", ini.read_text("utf-8") if ini.exists() else "", re.MULTILINE)


def sections_of(file: str) -> "dict[str, object]":
    """Returns the file's systems, each with whether it has DRAM, and its memory modes, with whether each needs it."""
    parser = configparser.ConfigParser()
    parser.read_string(Path(file).read_bytes().decode("utf-8"), Path(file).name)

    def value(section: str, key: str) -> str:
        for _ in parser.sections():
            if key not in parser[section] and parser[section].get("inherit", "") in parser:
                section = parser[section]["inherit"]
        return parser[section].get(key, "")

    def listed(prefix: str, key: str, wanted: str) -> "list[tuple[str, bool]]":
        found = [(name[len(prefix) :], value(name, key) == wanted) for name in parser if name.startswith(prefix)]
        if not found:
            raise ValueError(f"{Path(file).name} has no [{prefix}NAME] section")
        return found

    return {
        "systems": listed("System_Config.", "axi1_port", "Dram"),
        "memory_modes": listed("Memory_Mode.", "arena_mem_area", "Axi1"),
    }


def answer(program: Path, config: str, command_lines: "list[list[str]]") -> "dict[str, object]":
    if not is_installed_command(program):
        return {}
    try:
        sections = sections_of(config) if config else {}
    except (configparser.Error, ValueError) as error:
        return {"complaint": "Vela cannot use the file: " + " ".join(str(error).split())[:300]}
    regor: Any = importlib.util.find_spec("ethosu.regor") and importlib.import_module("ethosu.regor")
    has_regor = hasattr(regor, "compile")
    if has_regor:
        regor.compile = intercept
    command: Any = importlib.import_module("ethosu.vela.vela")
    return {
        "version": importlib.metadata.version("ethos-u-vela"),
        "names": known_names(command),
        "sections": sections,
        "code": str(Path(command.__file__).parents[1]),
        "packages": str(Path(regor.__file__).parents[1]) if has_regor else "",
        "calls": [call_for(command, arguments) if has_regor else [] for arguments in command_lines],
    }


def main() -> None:
    channel = socket.socket(fileno=0)
    stream = channel.makefile("rb")
    question = json.loads(stream.read(int.from_bytes(stream.read(8), "little")))
    reply = json.dumps(answer(Path(sys.argv[1]), **question)).encode()
    channel.sendall(len(reply).to_bytes(8, "little") + reply)


if __name__ == "__main__":
    main()
