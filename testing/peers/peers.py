"""Running tosafuzz and its peers."""

import json
import os
import platform
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tosa_tools

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("TOSAFUZZ_PROGRAM", ROOT / "build/bin/tosafuzz")
CORPUS = ROOT / "corpora/vela"
# The programs on the PATH are slow wrappers around these.
ARM_PROGRAMS = Path(next(iter(tosa_tools.__path__))) / "bin"
REFERENCE_MODEL = ARM_PROGRAMS / "tosa_reference_model"
# With a PATH, they would start a debugger on themselves when they abort.
ARM_ENVIRONMENT = {"PATH": "", "OMP_NUM_THREADS": "1"}
VELA = Path(sys.executable).parent / "vela"
OLDER_VELA = Path(sys.prefix) / "vela-5.1.0/bin/vela"
OLDEST_VELA = Path(sys.prefix) / "vela-4.3.0/bin/vela"  # It reads TOSA 0.80.
IREE = Path(sys.prefix) / "iree/bin/iree-compile"
MODEL_CONVERTER = Path(sys.prefix) / "vulkan/bin/model-converter"
LAVAPIPE = Path(sys.prefix) / f"lavapipe/share/vulkan/icd.d/lvp_icd.{platform.machine()}.json"
ACTIONLINT = Path(sys.prefix) / "actionlint/bin/actionlint"
# Larger samples, which take some minutes more.
THOROUGH = os.environ.get("TOSAFUZZ_THOROUGH") == "1"
U55_AND_U65 = [f"ethos-{name}" for name in ("u55-32", "u55-64", "u55-128", "u55-256", "u65-256", "u65-512")]
U85 = [f"ethos-u85-{macs}" for macs in (128, 256, 512, 1024, 2048)]


def vela_release(version):
    return VELA if version == "5.2.0" else Path(sys.prefix) / f"vela-{version}/bin/vela"


def lacking(what):
    (pytest.fail if os.environ.get("TOSAFUZZ_REQUIRE_DATA") == "1" else pytest.skip)(what)


def installed(program, package):
    found = shutil.which(program, path=f"{os.environ['PATH']}:/usr/sbin")
    if not found:
        lacking(f"{package} is not installed; testing/peers/install does that")
    return Path(found)


def mlir_target():
    installed("mlir-opt-22", "mlir-22-tools")
    return "mlir"


def iree_target():
    return f"iree:path={installed(IREE, 'IREE')}"


def vulkan_target():
    if not LAVAPIPE.exists():
        lacking("lavapipe is not installed; testing/peers/install does that")
    return f"vulkan:path={installed(MODEL_CONVERTER, 'The ML SDK for Vulkan')},driver={LAVAPIPE}"


def data_folder():
    folder = Path(os.environ.get("TOSAFUZZ_DATA") or ROOT.parent / "shared/data")
    if not folder.is_dir():
        lacking(f"no test data at {folder}")
    return folder


def shared_case(name):
    return data_folder().parent / "cases/models" / name


def try_cases(group):
    """Runs one group of the shared cases through their own script, and returns the finished process."""
    shared = data_folder().parent
    environment = {**os.environ, "TOSAFUZZ": str(PROGRAM), "PATH": f"{VELA.parent}:{os.environ['PATH']}"}
    words = [sys.executable, shared / "try-cases", shared / "cases" / group]
    return subprocess.run(words, env=environment, capture_output=True, text=True)


def tosafuzz(*arguments, check=True):
    """Returns the exit status and the JSON that was printed."""
    done = subprocess.run([PROGRAM, *map(str, arguments), "--json"], capture_output=True, text=True)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done.returncode, json.loads(done.stdout)


def vela(model, npu, folder, *options):
    """Runs Vela's command and returns the file that it made."""
    subprocess.run(
        [VELA, "--accelerator-config", npu, "--output-dir", folder, *options, model], check=True, capture_output=True
    )
    return folder / f"{model.stem}_vela.{'npz' if 'raw' in options else 'tflite'}"


def reference_model(case):
    """Returns Arm's exit status (0 valid, 1 unpredictable, 2 invalid) and, if valid, the outputs."""
    done = subprocess.run(
        [REFERENCE_MODEL, "--test_desc", case / "desc.json"], capture_output=True, env=ARM_ENVIRONMENT
    )
    if done.returncode != 0:
        return done.returncode, []
    return 0, [np.load(case / name) for name in json.loads((case / "desc.json").read_text())["ofm_file"]]


def stored_findings():
    """The findings of Vela's corpus, by the name of their folder."""
    return {file.parent.name: json.loads(file.read_text()) for file in sorted(CORPUS.glob("*/finding.json"))}


def ordinary_outcomes(finding):
    """What a finding records of each release's ordinary build, which skips a fault that only a check shows."""
    if "caught_by" not in finding:
        return finding["releases"]
    kind = finding["ordinary"]["kind"]
    return finding["releases"] | {finding["version"]: "skipped" if kind == "agreed" else kind}


def each_invocation(invoke, inputs, rank):
    """Calls `invoke` once, or for each invocation if the inputs are stacks. `rank` is that of the first input."""
    if inputs[0].ndim == rank:
        return invoke(inputs)
    return [np.stack(each) for each in zip(*map(invoke, zip(*inputs, strict=True)), strict=True)]


def outputs_of(command, model, inputs, folder, *options):
    """Runs `run`, `sim` or `check` on arrays, and returns the arrays that it writes."""
    words = []
    for k, values in enumerate(inputs):
        np.save(folder / f"x{k}.npy", values)
        words += ["--input", folder / f"x{k}.npy"]
    result = tosafuzz(command, model, *words, *options, "--out", folder / "out")[1]
    return [np.load(output["file"]) for output in result["outputs"]]


def identical(ours, theirs):
    return [(a.dtype, a.shape, a.tobytes()) for a in ours] == [(a.dtype, a.shape, a.tobytes()) for a in theirs]


def in_parallel(function, items):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(function, items))
