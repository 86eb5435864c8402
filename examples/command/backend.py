#!/usr/bin/env python3
"""A small TOSA back end, as an example of a `command` target. It needs nothing but Python.

    tosafuzz fuzz --target command:path=examples/command/backend.py

To test a back end of your own, replace run_graph() and edit backend.json.
"""

import ast
import itertools
import json
import math
import operator
import struct
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

UNSUPPORTED = 5

# By their numbers in a TOSA 1.0 file.
TYPES = {3: "b", 4: "h", 5: "i"}
CONST, CONST_SHAPE, RESHAPE = 67, 75, 57
ELEMENTWISE: dict[int, Callable[..., int]] = {
    15: operator.add,
    17: operator.and_,
    18: operator.or_,
    19: operator.xor,
    26: max,
    27: min,
    30: operator.sub,
    32: abs,
    33: operator.invert,
    65: int,  # A CAST that widens.
    68: int,  # IDENTITY
}


class Table:
    """A FlatBuffers table, read by the numbers of its fields."""

    def __init__(self, data: bytes, at: int) -> None:
        self.data, self.at = data, at

    def read(self, code: str, at: int) -> int:
        return int(struct.unpack_from(f"<{code}", self.data, at)[0])

    def place(self, field: int) -> int:
        vtable = self.at - self.read("i", self.at)
        offset = self.read("H", vtable + 4 + 2 * field) if 4 + 2 * field < self.read("H", vtable) else 0
        return offset and self.at + offset

    def number(self, field: int) -> int:
        return self.place(field) and self.read("I", self.place(field))

    def vector(self, at: int, size: int) -> range:
        """The places of the elements, for the offset that is stored at `at`."""
        start = at and at + self.read("I", at) + 4
        return range(start, start and start + size * self.read("I", start - 4), size)

    def bytes_at(self, at: int) -> bytes:
        places = self.vector(at, 1)
        return self.data[places.start : places.stop]

    def tables(self, field: int) -> list["Table"]:
        return [Table(self.data, at + self.read("I", at)) for at in self.vector(self.place(field), 4)]

    def names(self, field: int) -> list[str]:
        return [self.bytes_at(at).decode() for at in self.vector(self.place(field), 4)]


@dataclass
class Tensor:
    code: str
    shape: list[int]
    values: list[int]

    def load(self, data: bytes) -> None:
        self.values = list(struct.unpack_from(f"<{math.prod(self.shape)}{self.code}", data))

    def at(self, position: tuple[int, ...]) -> int:
        """An axis of size 1 is broadcast."""
        index = 0
        for size, coordinate in zip(self.shape, position, strict=True):
            index = index * size + coordinate % size
        return self.values[index]


def read_npy(file: Path, tensor: Tensor) -> None:
    data = file.read_bytes()
    start = 10 + int.from_bytes(data[8:10], "little")
    tensor.shape = list(ast.literal_eval(data[10:start].decode())["shape"])
    tensor.load(data[start:])


def write_npy(file: Path, tensor: Tensor) -> None:
    fields = {"descr": f"<i{struct.calcsize(tensor.code)}", "fortran_order": False, "shape": tuple(tensor.shape)}
    header = f"{fields}\n".encode()
    data = struct.pack(f"<{len(tensor.values)}{tensor.code}", *tensor.values)
    file.write_bytes(b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header + data)


def run_graph(graph: Path, inputs: dict[str, Path], outputs: list[tuple[str, Path]]) -> None:
    data = graph.read_bytes()
    block = Table(data, int.from_bytes(data[:4], "little")).tables(1)[0].tables(1)[0]
    tensors = {}
    for each in block.tables(2):
        if each.number(2) not in TYPES:
            raise NotImplementedError(f"type {each.number(2)}")
        tensor = Tensor(TYPES[each.number(2)], [each.read("i", at) for at in each.vector(each.place(1), 4)], [])
        if constant := each.bytes_at(each.place(3)):
            tensor.load(constant)
        tensors[each.bytes_at(each.place(0)).decode()] = tensor
    for name, file in inputs.items():
        read_npy(file, tensors[name])

    for node in block.tables(1):
        op = node.number(0)
        if op == RESHAPE:
            tensors[node.names(4)[0]].values = tensors[node.names(3)[0]].values
        elif op in ELEMENTWISE:
            operands = [tensors[name] for name in node.names(3)]
            result = tensors[node.names(4)[0]]
            positions = itertools.product(*map(range, result.shape))
            result.values = [ELEMENTWISE[op](*(each.at(position) for each in operands)) for position in positions]
        elif op not in (CONST, CONST_SHAPE):
            raise NotImplementedError(f"operator {op}")

    for name, file in outputs:
        write_npy(file, tensors[name])


def run_case(folder: Path) -> int:
    case = json.loads((folder / "desc.json").read_text())
    inputs = {name: folder / file for name, file in zip(case["ifm_name"], case["ifm_file"], strict=True)}
    outputs = [(name, folder / file) for name, file in zip(case["ofm_name"], case["ofm_file"], strict=True)]
    try:
        run_graph(folder / case["tosa_file"], inputs, outputs)
    except NotImplementedError as what:
        print(f"{what} is not implemented", file=sys.stderr)
        return UNSUPPORTED
    return 0


def main() -> None:
    if len(sys.argv) > 1:
        sys.exit(run_case(Path(sys.argv[1])))
    # For "stays_up": a folder on each line, and its status in return.
    for line in sys.stdin:
        print(run_case(Path(line.rstrip("\n"))), flush=True)


if __name__ == "__main__":
    main()
