"""Tests from Arm's generator, and Arm's checker for their results."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from peers import ARM_ENVIRONMENT, ARM_PROGRAMS, REFERENCE_MODEL

EXTENSIONS = [
    "int16",
    "int4",
    "doubleround",
    "inexactround",
    "bf16",
    "fp8e4m3",
    "fp8e5m2",
    "fft",
    "controlflow",
    "dynamic",
    "shape",
]
OF_THE_DRAFT = ("adaptive", "matmul_t", "row_gather", "block_scaled", "argmin")


def generator(*arguments):
    command = [Path(sys.executable).parent / "tosa_verif_build_tests", "--tosa-version", "1.0.2", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def operators():
    names = generator("--list-operators").stdout.split()
    return [name for name in names if not any(word in name for word in OF_THE_DRAFT)]


def build_tests(folder, kind, names, *options):
    """Returns whether the generator got through all of them."""
    done = generator(
        *("--test-type", kind, "--extension", *(f"tosa-ext-{name}" for name in EXTENSIONS)),
        *("--filter", f"^({'|'.join(names)})$", "--tensor-dim-range", "1,8", "-o", folder),
        *("--conv-kernel", "2,3", "--conv-kernel", "1,2,1"),
        *("--max-pooling-kernel", "2", "--max-pooling-stride", "2", "--max-resize-output-dim", "40"),
        *("--generate-lib-path", ARM_PROGRAMS.parent / "tosa_reference_model/libtosa_reference_generate_lib.so"),
        *options,
    )
    return done.returncode == 0


def cases_in(folder):
    return sorted(description.parent for description in folder.rglob("desc.json"))


def description_of(case):
    return json.loads((case / "desc.json").read_text())


def compliance_of(case, index=0):
    description = description_of(case)
    return description.get("meta", {}).get("compliance", {}).get("tensors", {}).get(description["ofm_name"][index])


def make_references(case):
    """Arm's float64 results, and their bounds."""
    command = [REFERENCE_MODEL, "--test_desc", case / "desc.json", "--precise_mode=1"]
    subprocess.run(command, check=True, capture_output=True, env=ARM_ENVIRONMENT)


def arm_accepts(case, file, index=0):
    """Whether tosa_verify passes this file as an output."""
    description = description_of(case)
    reference = case / description["ofm_file"][index]
    if compliance_of(case, index) is None:
        return np.load(reference).tobytes() == np.load(file).tobytes()
    command = [ARM_PROGRAMS / "tosa_verify", "--test_desc", case / "desc.json", "--imp_result_file", file]
    command += ["--ofm_name", description["ofm_name"][index], "--ref_result_file", reference]
    if (bounds := case / f"bounds_{reference.name}").exists():
        command += ["--bnd_result_file", bounds]
    done = subprocess.run(command, capture_output=True, text=True, env=ARM_ENVIRONMENT)
    assert done.returncode in (0, 2), done.stdout + done.stderr
    return done.returncode == 0
