"""The example back end with CLAMP added, and with bugs that can be switched on."""

import json
import sys

from peers import ROOT

PRELUDE = """
import os
import random
import signal

BUGS = {bugs!r}
calls = itertools.count(1)


def clamp(node, operand):
    attribute = Table(node.data, node.place(2) + node.read("I", node.place(2)))
    low, high = (struct.unpack_from("<" + operand.code, attribute.bytes_at(attribute.place(k)))[0] for k in (0, 1))
    if operand.code == "h" and "int16-max" in BUGS:
        high = max(high - 1, -32768)
    if operand.code == "h" and "int16-crash" in BUGS:
        os.kill(os.getpid(), signal.SIGSEGV)
    if operand.code == "b" and "int8-max" in BUGS:
        high = max(high - 1, -128)
    if operand.code == "b" and "int8-min" in BUGS:
        low = -128
    if "assertions" in BUGS:
        print("Assertion 'low < 0' failed" if low >= 0 else "Assertion 'is_positive' failed", file=sys.stderr)
        os.abort()
    return [min(max(value, low), high) for value in operand.values]


def spoil(tensor):
    call = next(calls)
    rate = 0.02 * ("rare" in BUGS) + 0.1 * ("often" in BUGS)
    if random.SystemRandom().random() < rate or ("worn" in BUGS and call > 20):
        tensor.values = [~value for value in tensor.values]


def read_npy("""
CHANGES = {
    "        elif op in ELEMENTWISE:": """        elif op == 11:
            tensors[node.names(4)[0]].values = clamp(node, tensors[node.names(3)[0]])
        elif op == 26 and "maximum" in BUGS:
            os.kill(os.getpid(), signal.SIGSEGV)
        elif op in ELEMENTWISE:""",
    "    for name, file in outputs:": "    spoil(tensors[outputs[0][0]])\n    for name, file in outputs:",
    # Each confirmation starts it anew, so it should start quickly.
    "/usr/bin/env python3": f"{sys.executable} -IS",
}


def build(folder, *bugs, version="1"):
    """Writes a build with these bugs into the folder, and returns its target string."""
    source = (ROOT / "examples/command/backend.py").read_text()
    for old, new in {**CHANGES, "\ndef read_npy(": PRELUDE.format(bugs=bugs)}.items():
        assert source.count(old) == 1
        source = source.replace(old, new)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "backend.py").write_text(source)
    (folder / "backend.py").chmod(0o755)
    operators = ["CLAMP", "MAXIMUM", "BITWISE_XOR", "CAST i8 i16"]
    declaration = {"version": version, "operators": operators, "types": ["i8", "i16", "i32"], "stays_up": True}
    (folder / "backend.json").write_text(json.dumps(declaration))
    return f"command:path={folder}/backend.py"
