"""Calls regor.compile for each message (see targets/process.h). It imports little, so as to start fast.

A request is the accelerator, the system's configuration, the options and the model, with zero bytes between them.
An answer is "+", the estimated cycles in 8 bytes and the compiled model; or "-" and "ExceptionType: message".

The arguments are the folder of Vela's packages, and "direct" or "fork". An instrumented build fails often and starts
slowly, so with "fork" a child does the work. If that dies, the answer is "!" and its wait status in 4 bytes.
"""

import sys

MOST_MEMORY = 4 << 30


def raw_archive(compiled: object) -> bytes:
    """Returns the .npz file that Vela's command would write. That takes NumPy, which is slow to import."""
    import importlib
    import io
    import site

    if "numpy" not in sys.modules:
        site.main()
    numpy = importlib.import_module("numpy")
    writer = importlib.import_module("ethosu.vela.rawdata_writer")
    archive = io.BytesIO()
    save = numpy.savez
    vars(numpy)["savez"] = lambda _name, **arrays: save(archive, **arrays)
    try:
        writer.write_rawdata_output_from_model("", compiled)
    finally:
        vars(numpy)["savez"] = save
    return archive.getvalue()


def fork_until_child() -> None:
    """Returns in a child. The parent answers for each child that dies, and ends with the last one."""
    import os
    import select

    while child := os.fork():
        ending = os.pidfd_open(child)
        # AddressSanitizer cannot run under a limit on address space.
        while not select.select([ending], [], [], 0.2)[0]:
            with open(f"/proc/{child}/statm", "rb") as sizes:
                if int(sizes.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") > MOST_MEMORY:
                    os.kill(child, 9)
        os.close(ending)
        status = os.waitpid(child, 0)[1]
        if status == 0:
            sys.exit()
        answer = b"-MemoryError" if status == 9 else b"!" + status.to_bytes(4, "little")
        os.write(0, len(answer).to_bytes(8, "little") + answer)


def main() -> None:
    sys.path[:] = [sys.argv[1], *(folder for folder in sys.path if folder)]
    regor = __import__("ethosu.regor").regor
    if sys.argv[2] == "fork":
        fork_until_child()
    with open(0, "rb") as requests, open(0, "wb", closefd=False) as answers:
        while size := int.from_bytes(requests.read(8), "little"):
            accelerator, system, options, network = requests.read(size).split(b"\0", 3)
            kind = "TFLITE" if network[4:8] == b"TFL3" else "TOSA"
            try:
                compiled = regor.compile(accelerator.decode(), network, kind, system.decode(), options=options.decode())
                cycles = max(compiled.perf_report.totalCycles, 0)
                model = bytes(compiled.model) if hasattr(compiled, "model") else raw_archive(compiled)
                answer = b"+" + cycles.to_bytes(8, "little") + model
            except Exception as error:
                answer = f"-{type(error).__name__}: {error}".encode(errors="replace")
            answers.write(len(answer).to_bytes(8, "little") + answer)
            answers.flush()


if __name__ == "__main__":
    main()
