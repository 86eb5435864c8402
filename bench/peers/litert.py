"""LiteRT as a server (see messages.h). "reference" and "xnnpack" take a model and its inputs, and give its outputs."""

import time
from collections.abc import Callable
from importlib import import_module, metadata
from typing import Any

numpy = import_module("numpy")
litert = import_module("ai_edge_litert.interpreter")


def split(message: bytes) -> list[bytes]:
    fields = []
    while message:
        end = 8 + int.from_bytes(message[:8], "little")
        fields.append(message[8:end])
        message = message[end:]
    return fields


def join(fields: list[bytes]) -> bytes:
    return b"".join(len(field).to_bytes(8, "little") + field for field in fields)


def cpu_seconds(call: Callable[[], object], repeats: int) -> float:
    start = time.process_time()
    for _ in range(repeats):
        call()
    return time.process_time() - start


class Model:
    def __init__(self, uses_xnnpack: bool, file: bytes, inputs: list[bytes]) -> None:
        kernels = litert.OpResolverType.BUILTIN if uses_xnnpack else litert.OpResolverType.BUILTIN_REF
        self.interpreter: Any = litert.Interpreter(
            model_content=file, num_threads=1, experimental_op_resolver_type=kernels
        )
        self.interpreter.allocate_tensors()
        if uses_xnnpack != any(op["op_name"] == "DELEGATE" for op in self.interpreter._get_ops_details()):
            raise RuntimeError("XNNPACK took no operator" if uses_xnnpack else "a delegate took an operator")
        for details, data in zip(self.interpreter.get_input_details(), inputs, strict=True):
            values = numpy.frombuffer(data, details["dtype"]).reshape(details["shape"])
            self.interpreter.set_tensor(details["index"], values)

    def outputs(self) -> list[bytes]:
        self.interpreter.invoke()
        return [self.interpreter.get_tensor(each["index"]).tobytes() for each in self.interpreter.get_output_details()]

    def time(self, repeats: int) -> float:
        """Less what Python takes to make as many calls that do nothing."""
        native = self.interpreter._interpreter
        return cpu_seconds(native.Invoke, repeats) - cpu_seconds(native.NumSubgraphs, repeats)


def main() -> None:
    with open(0, "rb") as requests, open(0, "wb", closefd=False) as answers:
        while size := int.from_bytes(requests.read(8), "little"):
            command, *arguments = split(requests.read(size))
            try:
                if command == b"version":
                    answer = [b"+", metadata.version("ai-edge-litert").encode()]
                elif command != b"time":
                    model = Model(command == b"xnnpack", arguments[0], arguments[1:])
                    answer = [b"+", *model.outputs()]
                else:
                    answer = [b"+", str(model.time(int(arguments[0]))).encode()]
            except Exception as error:
                answer = [b"-", f"{type(error).__name__}: {error}".encode(errors="replace")]
            answers.write(join([join(answer)]))
            answers.flush()


if __name__ == "__main__":
    main()
