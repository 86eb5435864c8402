"""No silent misread: what tosafuzz accepts of a damaged file, someone else's reader must read the same.

cli/tests/damage_test.cpp has many more copies, for crashes and hangs.
"""

import json
import multiprocessing
import os
import random
import shutil
import subprocess
import zipfile

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as tflite
from litert import Reference
from peers import PROGRAM, ROOT, THOROUGH, identical, reference_model, tosafuzz
from test_versions import LAYER

COPIES = 2000 if THOROUGH else 150
SEED = os.environ.get("TOSAFUZZ_DAMAGE_SEED", "0")
SAMPLES = ROOT / "testing/samples/0.1.0"


def damaged(original, draw):
    data = bytearray(original)
    # Most zeros and spaces are padding, and a changed digit is the likeliest to pass for sound.
    (at,) = draw.choices(
        range(len(data)), [1 if byte in b"\0 " else 30 if byte in b"0123456789" else 5 for byte in data]
    )
    match draw.randrange(8):
        case 0:
            del data[at : at + draw.choice([1, 4, len(data)])]
        case 1:
            data.insert(at, draw.choice(b"0123456789-,\"' \0"))
        case 2:
            data[at] = draw.choice(b"0123456789-,:\"'()[]{} <>|")
        case 3:
            data[at] = (data[at] + draw.choice([-1, 1])) % 256
        case 4:
            data[at] = draw.choice([0, 1, 255])
        case _:
            data[at] ^= 1 << draw.randrange(8)
    return bytes(data)


def outputs_of(*arguments, out):
    """None if tosafuzz does not accept it."""
    done = subprocess.run([PROGRAM, *arguments, "--out", out, "--json"], capture_output=True)
    assert 0 <= done.returncode <= 5, done.stderr
    return [np.load(each["file"]) for each in json.loads(done.stdout)["outputs"]] if done.returncode == 0 else None


def in_child(function):
    """Its result or its exception; some peers crash on a damaged file."""
    ours, theirs = multiprocessing.Pipe()
    if (child := os.fork()) == 0:
        try:
            theirs.send(function())
        except Exception as error:
            theirs.send(repr(error))
        finally:
            os._exit(0)
    theirs.close()
    try:
        return ours.recv()
    except EOFError:
        return "the peer crashed"
    finally:
        os.waitpid(child, 0)


def judge(file, ours, theirs, damage=damaged):
    """Damages `file` again and again. Where the peer refuses a copy, the damage must have left our result as it was."""
    original, whole = file.read_bytes(), ours()
    assert identical(whole, theirs())
    misread, accepted, changed = [], 0, 0
    for number in range(COPIES):
        file.write_bytes(damage(original, random.Random(f"{SEED} {number}")))
        if (result := ours()) is None:
            continue
        accepted += 1
        changed += not identical(result, whole)
        expected = in_child(theirs)
        is_read = isinstance(expected, list)
        if not identical(result, expected if is_read else whole):
            kept = shutil.copy(file, file.with_stem(f"damaged-{number}"))
            misread.append(f"{kept}: {'other values' if is_read else expected[:200]}")
    print(f"{accepted} of {COPIES} were accepted, and {changed} of them gave another result")
    assert not misread, "\n".join(misread)
    assert changed > 0


def test_numpy_reads_the_same_array(tmp_path):
    (tmp_path / "same.txt").write_text("input %x: i32[2,3] output(%x)")
    file = tmp_path / "x.npy"
    np.save(file, np.asfortranarray([[1, 2, 300], [4, -5, 6]], ">i2"))
    judge(
        file,
        lambda: outputs_of("run", tmp_path / "same.txt", "--input", file, out=tmp_path),
        lambda: [np.load(file).astype(np.int32)],
    )


def test_python_reads_the_same_description(tmp_path):
    # One letter tells these names apart, so that damage makes one of another.
    (tmp_path / "g").write_text("input %0: i8[] input %1: i8[] output(%0, %1)")
    for k in range(10):
        np.save(tmp_path / f"{k}.npy", np.int8(k))
    file = tmp_path / "desc.json"
    file.write_text('{"tosa_file":"g","ifm_name":["1","0"],"ifm_file":["4.npy","7.npy"],"ofm_name":["0","1"]}')

    def theirs():
        description = json.loads(file.read_bytes())
        files = dict(zip(description["ifm_name"], description["ifm_file"], strict=True))
        # The outputs that it leaves out come last.
        return [np.load(tmp_path / files[name]) for name in dict.fromkeys([*description["ofm_name"], "0", "1"])]

    judge(file, lambda: outputs_of("run", file, out=tmp_path), theirs)


def test_numpy_reads_the_same_archive(tmp_path):
    file, rewritten = tmp_path / "raw.npz", tmp_path / "rewritten.npz"
    shutil.copy(ROOT / "testing/compiled/raw.npz", file)
    with zipfile.ZipFile(file) as archive:
        # The others are pickles, which tosafuzz does not read.
        members = {name: archive.read(name) for name in archive.namelist() if "quantization" not in name}

    def damage(original, draw):
        """Mostly within a member and under a right checksum, which would otherwise hide the reader behind it."""
        if draw.randrange(3) == 0:
            return damaged(original, draw)
        chosen = draw.choice(["cmd_data.npy", "weight_data.npy", draw.choice(list(members))])
        with zipfile.ZipFile(file, "w") as archive:
            for name, data in members.items():
                archive.writestr(name, damaged(data, draw) if name == chosen else data)
        return file.read_bytes()

    def theirs():
        with np.load(file) as arrays:
            np.savez(rewritten, **{name[:-4]: arrays[name] for name in members})
        return outputs_of("sim", rewritten, out=tmp_path)

    judge(file, lambda: outputs_of("sim", file, out=tmp_path), theirs, damage=damage)


def test_arms_reference_model_reads_the_same_graph(tmp_path):
    (tmp_path / "layer.txt").write_text(LAYER)
    tosafuzz("convert", tmp_path / "layer.txt", "-o", tmp_path / "g.tosa")
    np.save(tmp_path / "x.npy", np.random.default_rng(0).integers(-128, 128, (1, 8, 8, 2), np.int8))
    lists = {"ifm_name": ["x"], "ifm_file": ["x.npy"], "ofm_name": ["y"], "ofm_file": ["y.npy"]}
    (tmp_path / "desc.json").write_text(json.dumps({"tosa_file": "g.tosa", **lists}))
    judge(
        tmp_path / "g.tosa",
        lambda: outputs_of("run", tmp_path, out=tmp_path),
        lambda: reference_model(tmp_path)[1] or "refused",
    )


def test_litert_reads_the_same_network(tmp_path):
    model, given = tmp_path / "model.tflite", SAMPLES / "network/input_0.npy"
    shutil.copy(SAMPLES / "network/model.tflite", model)
    judge(
        model,
        lambda: outputs_of("run", model, "--input", given, "--rounding", "litert", out=tmp_path),
        lambda: Reference(model).run([np.load(given)]),
    )


def test_literts_schema_reads_the_same_compiled_model(tmp_path):
    file, rewritten = tmp_path / "model.tflite", tmp_path / "rewritten.tflite"
    (tmp_path / "layer.txt").write_text(LAYER)
    tosafuzz("compile", tmp_path / "layer.txt", "-o", file)

    def theirs():
        builder = flatbuffers.Builder()
        builder.Finish(tflite.ModelT.InitFromPackedBuf(file.read_bytes()).Pack(builder), b"TFL3")
        rewritten.write_bytes(builder.Output())
        return outputs_of("sim", rewritten, out=tmp_path)

    judge(file, lambda: outputs_of("sim", file, out=tmp_path), theirs)
