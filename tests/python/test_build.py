"""What `pip install` would compile. Compiling it takes minutes, so this stops short of that."""

import json
import os
import re
import shutil
import sys
import tarfile
from pathlib import Path

import pytest
import torch

from gemm_steps import _library


def test_the_library_needs_no_other_of_cuda_torch_or_python(build, run):
    installed = Path(_library.__file__).with_name("libgemm_steps_gpu.so")
    built = [path for path in (installed, build / "tests/python" / installed.name) if path.exists()]
    if not built:
        pytest.skip("no CUDA Toolkit")
    needed = run("ldd", built[0], status=0).stdout
    names = " ".join(line.split()[0] for line in needed.splitlines())
    assert "libc.so" in names
    assert not re.search("cuda|cublas|torch|c10|python", names)


def test_an_isolated_build_finds_the_users_torch(run, tmp_path):
    """As pip does, this takes the interpreter's packages off its path."""
    hide = "import sys; sys.path[:] = [each for each in sys.path if '-packages' not in each]"
    (tmp_path / "sitecustomize.py").write_text(hide)
    assert run(sys.executable, "-c", "import torch", PYTHONPATH=str(tmp_path)).returncode != 0
    found = run(sys.executable, "python/binding/find_torch.py", status=0, PYTHONPATH=str(tmp_path))
    assert f"set(torch_version [[{torch.__version__.partition('+')[0]}]])" in found.stdout


@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not on the PATH")
def test_the_sdist_builds_for_every_gpu_where_it_sees_none(run, tmp_path):
    pytest.importorskip("scikit_build_core", reason="scikit-build-core is not installed")
    script = f"from python.build_backend import build_sdist; build_sdist({str(tmp_path)!r})"
    run(sys.executable, "-c", script, status=0)
    (archive,) = tmp_path.glob("*.tar.gz")
    with tarfile.open(archive) as sdist:
        sdist.extractall(tmp_path, filter="data")

    (tmp_path / "nvidia-smi").symlink_to(shutil.which("false"))
    source, build = tmp_path / archive.name.removesuffix(".tar.gz") / "python", tmp_path / "build"
    configure = "cmake", "-S", source, "-B", build, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"
    configure += (f"-DPython_EXECUTABLE={sys.executable}",)
    run(*configure, status=0, PATH=f"{tmp_path}:{os.environ['PATH']}")
    commands = {
        Path(entry["file"]).stem.split("_")[0]: set(
            re.findall(r"(?:sm|compute)_\w+", entry["command"])
        )
        for entry in json.loads((build / "compile_commands.json").read_text())
        if entry["file"].endswith(".cu")
    }
    assert commands["matmul"] >= {"sm_75", "sm_80", "compute_80", "sm_90a"}
    assert commands["21"] >= {"sm_75", "sm_80", "sm_90"}
    assert commands["23"] == commands["24"] == commands["25"] == {"sm_80", "compute_80"}
    assert "sm_90a" in commands["26"]
