"""Runs Vela's command in a forked process for each message (see targets/process.h), so that it is imported only once.

A request is the command's arguments, with zero bytes between them. An answer is the process's wait status in 4 bytes,
and its peak memory in 8.

Vela's first releases run on Python 3.8, which cannot evaluate list[str], so that annotation is quoted.
"""

import sys

# With -c the working directory comes first on the path, and any file there could shadow a module.
sys.path[:] = [folder for folder in sys.path if folder]

import ctypes
import gc
import importlib
import os
import signal
import struct
import traceback
from typing import Any, NoReturn

PR_SET_PDEATHSIG = 1


def run(command: Any, arguments: "list[str]") -> NoReturn:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    status: object = 1
    try:
        status = command.main(arguments)
    except SystemExit as request:
        status = request.code
    except BaseException:
        traceback.print_exc()
    if isinstance(status, str):
        print(status)
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status if isinstance(status, int) else int(status is not None))


def main() -> None:
    command = importlib.import_module("ethosu.vela.vela")
    gc.freeze()  # Otherwise garbage collection in each child would copy every page.
    with open(0, "rb") as requests, open(0, "wb", closefd=False) as answers:
        while size := int.from_bytes(requests.read(8), "little"):
            arguments = [os.fsdecode(word) for word in requests.read(size).split(b"\0")]
            child = os.fork()
            if child == 0:
                run(command, arguments)
            _, status, usage = os.wait4(child, 0)
            answers.write(struct.pack("<qiq", 12, status, 1024 * usage.ru_maxrss))
            answers.flush()


if __name__ == "__main__":
    main()
