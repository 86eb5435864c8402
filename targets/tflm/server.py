"""Runs a model on TensorFlow Lite Micro for each message (see targets/process.h).

A request is four numbers of 8 bytes (the sizes of the arena and the model, and the counts of inputs and outputs), the
model, and the bytes of its inputs. The answer is "+" and the bytes of its outputs, or "-" and why the runtime refuses
the model. A model of no bytes stands for the last one, which is then invoked again with its state.
The answer to the request "?" is the version.
"""

import sys

# With -c the working directory comes first on the path, and any file there could shadow a module.
sys.path[:] = [folder for folder in sys.path if folder]

import importlib
import importlib.metadata
import struct
from typing import Any

import numpy as np

loaded: dict[str, Any] = {}


def run(runtime: Any, request: bytes) -> bytes:
    arena_size, model_size, inputs, outputs = struct.unpack_from("<4Q", request)
    offset = 32 + model_size
    if model_size > 0:
        loaded.clear()
        loaded["interpreter"] = runtime.Interpreter.from_bytes(request[32:offset], arena_size=arena_size)
    interpreter = loaded["interpreter"]
    for index in range(inputs):
        details = interpreter.get_input_details(index)
        values = np.frombuffer(request, details["dtype"], int(np.prod(details["shape"])), offset)
        interpreter.set_input(values.reshape(details["shape"]), index)
        offset += values.nbytes
    interpreter.invoke()
    return b"".join(interpreter.get_output(index).tobytes() for index in range(outputs))


def answer(runtime: Any, request: bytes) -> bytes:
    if request == b"?":
        return importlib.metadata.version("tflite-micro").encode()
    try:
        return b"+" + run(runtime, request)
    except (RuntimeError, ValueError) as error:
        return f"-{error}".encode(errors="replace")


def main() -> None:
    runtime = importlib.import_module("tflite_micro").runtime
    with open(0, "rb") as requests, open(0, "wb", closefd=False) as answers:
        while size := int.from_bytes(requests.read(8), "little"):
            reply = answer(runtime, requests.read(size))
            answers.write(len(reply).to_bytes(8, "little") + reply)
            answers.flush()


if __name__ == "__main__":
    main()
