"""Finds where tosa_verify stops accepting a result, and asks tosafuzz on both sides of that place."""

import random
import zlib

import numpy as np
from arm_tests import arm_accepts, compliance_of
from peers import tosafuzz

# The bits of the largest finite value.
LARGEST = {"FP32": 0x7F7FFFFF, "FP16": 0x7BFF, "BF16": 0x7F7F, "FP8E4M3": 0x7E, "FP8E5M2": 0x7B}


class Output:
    """Our own first output of a case, with its elements numbered in the order of their values."""

    def __init__(self, case):
        self.case = case
        own = case / "ours/output0.npy"
        array = np.load(own)
        self.header = own.read_bytes()[: -array.nbytes]
        self.bits = np.dtype(f"<i{array.itemsize}")
        self.sign = 1 << (8 * array.itemsize - 1)
        data_type = compliance_of(case)["data_type"]
        self.is_float = data_type in LARGEST
        self.largest = LARGEST.get(data_type, self.sign - 1)
        self.places = self.reordered(np.frombuffer(array.tobytes(), self.bits).astype(np.int64))

    def reordered(self, values):
        return np.where(values < 0, -self.sign - values, values) if self.is_float else values

    def write(self, steps):
        """Moves each finite element by so many places."""
        moved = np.clip(self.places + steps, -self.largest, self.largest)
        places = np.where(np.abs(self.places) <= self.largest, moved, self.places)
        file = self.case / "expected_0.npy"
        file.write_bytes(self.header + self.reordered(places).astype(self.bits).tobytes())
        return file

    def edge(self, direction):
        """The most steps in this direction that Arm accepts, or None if it accepts any number."""
        inside, outside = 0, 1
        while arm_accepts(self.case, self.write(outside * direction)):
            if outside > self.largest:
                return None
            inside, outside = outside, 4 * outside
        while outside - inside > 1:
            middle = (inside + outside) // 2
            inside, outside = (
                (middle, outside) if arm_accepts(self.case, self.write(middle * direction)) else (inside, middle)
            )
        return inside

    def we_accept(self, steps):
        self.write(steps)
        status, result = tosafuzz("run", self.case, check=False)
        assert status in (0, 1), result
        return status == 0


def disagreements(case):
    """Nudges one element up, one down, and all together. Returns the number of edges found, and where we differ."""
    output = Output(case)
    draw = random.Random(zlib.crc32(case.name.encode()))
    count = len(output.places)
    one, other = (np.arange(count) == draw.randrange(count) for _ in range(2))
    edges, problems = 0, []
    for direction in (one.astype(np.int64), -other.astype(np.int64), np.ones(count, np.int64)):
        edge = output.edge(direction)
        verdicts = {output.largest: True} if edge is None else {edge: True, edge + 1: False}
        edges += edge is not None
        for steps, verdict in verdicts.items():
            if output.we_accept(steps * direction) != verdict:
                problems.append(
                    f"{case.name}: Arm says {verdict} at {steps} steps of element {np.argmax(direction != 0)}"
                )
    (case / "expected_0.npy").unlink()
    return edges, problems
