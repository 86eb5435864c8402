"""Hides a graph among more operators, which Vela compiles correctly on every NPU."""

import math
import random
import re

LIMITS = {"i8": 127, "i16": 32767, "i32": 2**31 - 1}


class Grave:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []

    def add(self, dtype, shape, text):
        name = f"b{len(self.lines)}"
        self.lines.append(f"%{name}: {dtype}{shape} = {text}")
        return name

    def reshape(self, name, dtype, shape):
        return self.add(dtype, shape, f"RESHAPE(%{name}, shape[{len(shape)}]={shape})")

    def keep_values(self, name, dtype, shape):
        """Two operators that undo each other, or as good as."""
        kind = self.random.choice(["reshape", "work", "work"])
        if kind == "reshape":
            return self.reshape(self.reshape(name, dtype, [math.prod(shape)]), dtype, shape)
        if dtype == "i32":
            one = f"i32{[1] * len(shape)}=1"
            return self.add(dtype, shape, f"ADD(%{self.add(dtype, shape, f'SUB(%{name}, {one})')}, {one})")
        for _ in range(2):
            name = self.add(dtype, shape, f"NEGATE(%{name}, {dtype}[1]=0, {dtype}[1]=0)")
        return name

    def go_on(self, name, dtype, shape):
        """One operator that lets most differences through."""
        ones = [1] * len(shape)
        options = [f"NEGATE(%{name}, {dtype}[1]=0, {dtype}[1]=0)", f"IDENTITY(%{name})"]
        if dtype == "i32":
            options += [
                f"ADD(%{name}, i32{ones}={self.random.randint(-9, 9)})",
                f"MAXIMUM(%{name}, i32{ones}=-2000000000)",
            ]
        else:
            options.append(f"CLAMP(%{name}) {{min_val={-LIMITS[dtype]}, max_val={LIMITS[dtype]}}}")
        if dtype == "i8":
            options.append(f"TABLE(%{name}, i8[256]={self.random.sample(range(-128, 128), 256)})")
        return self.add(dtype, shape, self.random.choice(options))


def bury(text, seed):
    """Puts 10 operators before the graph in `text` and 10 after it. Its inputs and result names stay."""
    grave = Grave(seed)
    types = {m[1]: (m[2], [int(n) for n in m[3].split(",")]) for m in re.finditer(r"%(\S+): (\w+)\[([\d,]+)\]", text)}
    inputs = re.findall(r"^input %(\S+):", text, re.MULTILINE)
    outputs = re.findall(r"%([\w.]+)", text[text.index("output(") :])
    heads = [f"input %in_{name}: {types[name][0]}{types[name][1]}" for name in inputs]
    feeds = {name: f"in_{name}" for name in inputs}
    fed = grave.random.sample(inputs, grave.random.randint(1, len(inputs)))
    for _ in range(5):
        name = grave.random.choice(fed)
        feeds[name] = grave.keep_values(feeds[name], *types[name])
    body = re.sub(r"^(input|tosa-text|output).*\n", "", text, flags=re.MULTILINE)
    before = len(grave.lines)
    ends = {name: name for name in outputs}
    for _ in range(10):
        name = grave.random.choice(outputs)
        ends[name] = grave.go_on(ends[name], *types[name])
    body = re.sub(r"%([\w.]+)", lambda m: "%" + feeds.get(m[1], m[1]), body)
    tail = f"output({', '.join('%' + name for name in ends.values())})"
    return "\n".join([*heads, *grave.lines[:before], body, *grave.lines[before:], tail])
