"""Builds Vela with assertions, sanitizers, line tables and edge counters. `tosafuzz instrument` runs this script.

The arguments are a release or a source folder, the folder to build in, the number of jobs, and the sanitizers. That
folder already holds tosafuzz_evidence.cpp. It becomes a virtual environment whose Regor is the instrumented one, with
the ordinary build in ordinary/. Every step can be repeated, so a build that was cut short carries on.
"""

import sys

# With -c the working directory comes first on the path, and any file there could shadow a module.
sys.path[:] = [folder for folder in sys.path if folder]

import json
import os
import re
import shlex
import shutil
import subprocess
import sysconfig
from pathlib import Path

# Regor's CMake reads this file first. The weight codec gets no counters: it is another project's, and its inner loops
# would take most of the time.
PROJECT_INCLUDE = """\
function(instrument)
  target_compile_options(regor-objects PRIVATE -fsanitize-coverage=trace-pc)
  target_compile_options(PyRegor PRIVATE -fsanitize-coverage=trace-pc)
  target_sources(PyRegor PRIVATE "${CMAKE_BINARY_DIR}/../tosafuzz_evidence.cpp")
endfunction()
cmake_language(DEFER CALL instrument)
"""
# Third-party and generated files, whose lines and frames are not Regor's own.
FOREIGN = ["dependencies/*", "*_generated.hpp", "*/ethos_u?5_interface.hpp"]
# These only check a graph or estimate its cost.
INERT = ["*performance.cpp", "tosa/*_checks.cpp", "*validator*", "tflite/tflite_model_semantics.cpp"]


class Steps:
    """Runs commands, with their output in one log, and says what is going on."""

    def __init__(self, log: Path) -> None:
        self.log = log
        log.write_bytes(b"")

    def run(self, title: str, *words: "str | Path") -> None:
        print(title, flush=True)
        tail: list[str] = []
        with (
            self.log.open("a") as log,
            subprocess.Popen(
                words,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
            ) as process,
        ):
            for line in process.stdout or ():
                log.write(line)
                tail = [*tail[-11:], line[:300].rstrip()]
                if step := re.match(r"\[\d+/\d+\]", line):
                    print(f"  {step[0]} {Path(line.split()[-1]).name}", flush=True)
        if process.returncode != 0:
            print(*tail, sep="\n", flush=True)
            sys.exit(f"'{title}' failed; {self.log} has the whole output")


def pip(home: Path) -> "list[str | Path]":
    return [home / "bin/python3", "-m", "pip", "--disable-pip-version-check", "--no-input"]


def fetch_source(steps: Steps, home: Path, release: str) -> Path:
    source = home / "source"
    if not source.exists():
        download = home / "download"
        shutil.rmtree(download, ignore_errors=True)
        options = ["--no-deps", "--no-binary", "ethos-u-vela", f"--dest={download}", f"ethos-u-vela=={release}"]
        steps.run(f"Fetching the source of Vela {release}", *pip(home / "ordinary"), "download", *options)
        steps.run("Unpacking", "tar", "--no-same-owner", "-xf", next(download.iterdir()), "-C", download)
        next(each for each in download.iterdir() if each.is_dir()).rename(source)
        shutil.rmtree(download)
    return source


def install(steps: Steps, home: Path, origin: str) -> None:
    """Installs the ordinary build in ordinary/, and once more in `home`, where its Regor will be replaced."""
    wheels = home / "wheels"
    if Path(origin).is_dir():
        title, wanted = "Building the ordinary Vela", origin
    elif not any(home.glob("lib/*/site-packages/ethos_u_vela-*/RECORD")):
        title, wanted = "Fetching the ordinary Vela", f"ethos-u-vela=={origin}"
    else:
        return
    shutil.rmtree(wheels, ignore_errors=True)
    steps.run(title, *pip(home / "ordinary"), "wheel", "--verbose", f"--wheel-dir={wheels}", wanted)
    for name in ("python", "python3", f"python{sysconfig.get_python_version()}"):
        (home / "bin" / name).unlink(missing_ok=True)
    steps.run("Making the instrumented environment", sys.executable, "-m", "venv", home)
    for each in (home / "ordinary", home):
        steps.run("Installing", *pip(each), "install", "--force-reinstall", "--no-index", *wheels.iterdir())
    shutil.rmtree(wheels)


def build_regor(steps: Steps, home: Path, source: Path, jobs: str, sanitizers: str) -> None:
    packages = next(home.glob("lib/*/site-packages"))
    version = next(packages.glob("ethos_u_vela-*.dist-info")).stem.partition("-")[2]
    # addr2line 2.40 gives some lines of DWARF 5 the wrong file.
    flags = ["-O1", "-g1", "-gdwarf-4", "-D_GLIBCXX_ASSERTIONS", f"-fmacro-prefix-map={source}/="]
    if sanitizers:
        flags += [f"-fsanitize={sanitizers}", "-fno-sanitize=vptr", "-fno-sanitize-recover=all"]
    (home / "instrument.cmake").write_text(PROJECT_INCLUDE)
    settings = {
        "CMAKE_BUILD_TYPE": "RelWithDebInfo",  # A release build is stripped.
        "CMAKE_CXX_COMPILER": "g++",
        "CMAKE_CXX_FLAGS_RELWITHDEBINFO": shlex.join(flags),
        "CMAKE_PROJECT_regor_INCLUDE": home / "instrument.cmake",
        "Python3_EXECUTABLE": home / "ordinary/bin/python3",
        "REGOR_ENABLE_ASSERT": "ON",
        "REGOR_ENABLE_LTO": "OFF",
        "REGOR_ENABLE_TESTING": "OFF",
        "REGOR_ENABLE_WERROR": "OFF",
        "REGOR_PYEXT_VERSION": version,
        "REGOR_PYTHON_BINDINGS_DESTINATION": "ethosu",
    }
    definitions = [f"-D{key}={value}" for key, value in settings.items()]
    steps.run("Configuring", "cmake", "-GNinja", "-S", source, "-B", home / "build", *definitions)
    steps.run("Compiling", "cmake", "--build", home / "build", "--parallel", jobs, "--target", "PyRegor")
    # A campaign may still be running the earlier module, so that file is replaced and not overwritten.
    module = next(packages.glob("ethosu/regor.*.so"))
    shutil.copy2(next((home / "build").glob("regor*.so")), module.with_suffix(".new"))
    module.with_suffix(".new").replace(module)


def wrap_python(home: Path, sanitizers: str) -> None:
    """Makes the Python that bin/vela names load AddressSanitizer, which must come before every other library."""
    real = home / "bin/python-plain"
    real.unlink(missing_ok=True)
    real.symlink_to(Path(sys.executable).resolve())
    wrapper = home / "bin/python3"
    wrapper.unlink()
    if not sanitizers:
        wrapper.symlink_to(real.name)
        return
    # AddressSanitizer looks for __cxa_throw as it starts, and Python itself has no C++ library.
    libraries = [
        subprocess.check_output(["g++", f"-print-file-name={name}"], text=True).strip()
        for name in ("libasan.so", "libstdc++.so")
    ]
    wrapper.write_text(
        "#!/bin/sh\n"
        "# AddressSanitizer reserves terabytes of address space.\n"
        'ulimit -S -v "$(ulimit -H -v)"\n'
        f'export LD_PRELOAD={shlex.quote(":".join(libraries))} ASAN_OPTIONS="detect_leaks=0:$ASAN_OPTIONS"\n'
        f'exec {shlex.quote(str(real))} "$@"\n'
    )
    wrapper.chmod(0o755)


def main() -> None:
    origin, out, jobs, sanitizers = sys.argv[1:]
    home = Path(out)
    for program, package in (("cmake", "cmake"), ("ninja", "ninja-build"), ("g++", "g++"), ("addr2line", "binutils")):
        if not shutil.which(program):
            sys.exit(f"{program} is not on the PATH; Debian has it in the package {package}")
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        sys.exit("Python's headers are missing; Debian has them in the package python3-dev")
    os.environ["CMAKE_BUILD_PARALLEL_LEVEL"] = jobs
    # Vela's own build stops at warnings, which other releases of GCC than Arm's give.
    os.environ["CMAKE_ARGS"] = "-DREGOR_ENABLE_WERROR=OFF " + os.environ.get("CMAKE_ARGS", "")
    steps = Steps(home / "build.log")
    if not (home / "ordinary/bin/pip").exists():
        steps.run("Making the ordinary environment", sys.executable, "-m", "venv", home / "ordinary")
    source = (Path(origin) if Path(origin).is_dir() else fetch_source(steps, home, origin)) / "ethosu/regor"
    if not (source / "CMakeLists.txt").exists():
        sys.exit(f"{origin} has no ethosu/regor, the C++ core that Vela has had since 4.0.0")
    (home / "instrumented.json").unlink(missing_ok=True)
    install(steps, home, origin)
    build_regor(steps, home, source, jobs, sanitizers)
    wrap_python(home, sanitizers)
    manifest = {"source": str(source), "foreign": FOREIGN, "inert": INERT, "ordinary": "ordinary/bin/vela"}
    (home / "instrumented.json").write_text(json.dumps(manifest, indent=2) + "\n")


if __name__ == "__main__":
    main()
