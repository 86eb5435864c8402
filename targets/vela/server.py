"""Calls regor.compile for each message (see targets/process.h). It imports little, so as to start fast.

A request is the accelerator, the system's configuration, the options and the model, with zero bytes between them.
An answer is "+", the estimated cycles in 8 bytes and the compiled model; or "-" and "ExceptionType: message".
"""

import sys


def main() -> None:
    sys.path[:] = [sys.argv[1], *(folder for folder in sys.path if folder)]
    regor = __import__("ethosu.regor").regor
    with open(0, "rb") as requests, open(0, "wb", closefd=False) as answers:
        while size := int.from_bytes(requests.read(8), "little"):
            accelerator, system, options, network = requests.read(size).split(b"\0", 3)
            kind = "TFLITE" if network[4:8] == b"TFL3" else "TOSA"
            try:
                compiled = regor.compile(accelerator.decode(), network, kind, system.decode(), options=options.decode())
                cycles = max(compiled.perf_report.totalCycles, 0)
                answer = b"+" + cycles.to_bytes(8, "little") + bytes(compiled.model)
            except Exception as error:
                answer = f"-{type(error).__name__}: {error}".encode(errors="replace")
            answers.write(len(answer).to_bytes(8, "little") + answer)
            answers.flush()


if __name__ == "__main__":
    main()
