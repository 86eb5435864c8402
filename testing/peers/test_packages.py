"""The packages, used outside the checkout.

The wheel is built from the last commit, by its git URL. That takes minutes, so ./test leaves this to .ci/run --all.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from peers import PROGRAM, ROOT

BUILD = Path(PROGRAM).parents[1]
BARE = {"PATH": os.defpath}


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def try_out(program, folder):
    assert run(program, "--version", env=BARE) == run(PROGRAM, "--version")
    summary = json.loads(run(program, "fuzz", "--cases", "200", "--json", cwd=folder, env=BARE))
    assert (summary["compared"], summary["findings"]) == (200, [])
    assert "Chart.js" in (folder / "tosafuzz-out/index.html").read_text()
    bench = json.loads(run(program, "bench", "--quick", "--filter", "weights", "--json", cwd=folder, env=BARE))
    assert bench["timings"]


def link_the_manuals_example(prefix, folder):
    page = (ROOT / "docs/libraries.md").read_text()
    for language, name in (("cmake", "CMakeLists.txt"), ("cpp", "main.cpp")):
        (text,) = re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)
        (folder / name).write_text(text)
    run("cmake", "-G", "Ninja", "-B", "built", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=folder)
    run("cmake", "--build", "built", cwd=folder)
    assert run(folder / "built/example", env=BARE) == "equal\n"


def test_cmake_install(tmp_path):
    prefix = tmp_path / "a prefix"
    run("cmake", "--install", BUILD, "--prefix", prefix)
    try_out(prefix / "bin/tosafuzz", tmp_path)
    link_the_manuals_example(prefix, tmp_path)


def test_deb(tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (deb,) = tmp_path.glob("tosafuzz_*.deb")
    assert all(name in run("dpkg-deb", "--field", deb, "Depends") for name in ("libfmt", "libsqlite3", "libzip"))
    run("dpkg-deb", "--extract", deb, tmp_path / "root")
    try_out(tmp_path / "root/usr/bin/tosafuzz", tmp_path)
    link_the_manuals_example(tmp_path / "root/usr", tmp_path)


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "venv", folder / "environment")
    pip = folder / "environment/bin/pip"
    # Arm's tosa-tools puts such a flatc on the PATH: one whose output does not compile with the system's headers.
    (folder / "environment/bin/flatc").symlink_to(shutil.which("false"))
    environment = {**os.environ, "PATH": f"{pip.parent}:{os.environ['PATH']}"}
    run(pip, "wheel", "--no-deps", "--wheel-dir", folder, f"git+{ROOT.as_uri()}", env=environment)
    (wheel,) = folder.glob("tosafuzz-*.whl")
    run(pip, "install", f"{wheel}[vela]")
    return pip.parent


def test_wheel(scripts, tmp_path):
    try_out(scripts / "tosafuzz", tmp_path)
    (package,) = scripts.parent.glob("lib/*/site-packages/tosafuzz")
    assert (package / "py.typed").exists()
    for binary in (package / "bin/tosafuzz", *package.glob("_native*.so")):
        found = dict(re.findall(r"(lib\w+)\S* => (\S+)", run("ldd", binary)))
        assert found["libfmt"].startswith(str(package))
    # libzip is loaded only for an archive.
    raw = ROOT / "testing/compiled/raw.npz"
    run(scripts / "tosafuzz", "show", raw, env=BARE | {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": str(tmp_path / "ld")})
    loaded = re.findall(r"calling init: (\S*libzip\S*)", "".join(log.read_text() for log in tmp_path.glob("ld.*")))
    assert [path.startswith(str(package)) for path in loaded] == [True]
    script = "import tosafuzz; print(tosafuzz.fuzz(tosafuzz.run, cases=50).compared)"
    assert run(scripts / "python", "-c", script, cwd=tmp_path, env=BARE) == "50\n"


def test_wheel_with_vela(scripts, tmp_path):
    assert json.loads(run(scripts / "tosafuzz", "doctor", "--json", env=BARE))["peers"]["vela"]["found"]
    command = [scripts / "tosafuzz", "fuzz", "--target", "vela", "--cases", "20", "--max-operators", "1", "--json"]
    done = subprocess.run(command, cwd=tmp_path, env=BARE, capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stdout + done.stderr
    summary = json.loads(done.stdout)
    assert summary["compared"] - sum(summary["failed"].values()) > 10
