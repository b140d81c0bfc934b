"""The three ways to take a step home, each built outside the checkout."""

import ctypes
import json
import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tools.manifest import find_step, steps, tuned
from tools.project import BUILD, ROOT

HERE = Path(__file__).parent
CACHE = dict(re.findall(r"^(\w+):\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))
CMAKE, CXX, NVCC = map(CACHE.get, ("CMAKE_COMMAND", "CMAKE_CXX_COMPILER", "GEMM_NVCC"))
needs_cuda = pytest.mark.skipif(not NVCC, reason="no CUDA Toolkit")


def run(*command, cwd=ROOT, status=0):
    environment = {name: value for name, value in os.environ.items() if "MAKE" not in name[:4]}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def export(step, folder, status=0):
    return run("make", "export", f"STEP={step}", f"DIR={folder}", status=status)


def configure(source, folder, *options):
    tools = [f"-DCMAKE_CXX_COMPILER={CXX}", f"-DCMAKE_CUDA_HOST_COMPILER={CXX}"]
    tools += [f"-DCMAKE_CUDA_COMPILER={NVCC}", f"-DCUDAToolkit_ROOT={Path(NVCC).parents[1]}"]
    run(CMAKE, "-S", source, "-B", folder, *tools, *options)


def build(source, folder, *options):
    configure(source, folder, "-DCMAKE_CUDA_ARCHITECTURES=80", *options)
    run(CMAKE, "--build", folder)


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    """Two steps of `gemm` and one of `matmul`, each exported and built alone."""
    chosen = map(find_step, ("23", "12", "08"))
    folders = {step.name[3:]: tmp_path_factory.mktemp("my step") for step in chosen}
    for name, folder in folders.items():
        export(name, folder)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda folder: build(folder, folder / "build"), folders.values()))
    return folders


@pytest.mark.parametrize("step", steps(), ids=lambda step: step.name)
def test_an_export_has_the_step_and_every_header_that_it_names(step, tmp_path):
    export(step.name, tmp_path)
    assert (tmp_path / step.path.name).read_bytes() == step.path.read_bytes()
    assert (tmp_path / "LICENSE").read_bytes() == (ROOT / "LICENSE").read_bytes()
    for file in tmp_path.rglob("*.cu*"):
        for header in re.findall(r'#include "(.+)"', file.read_text()):
            assert (file.parent / header).is_file()


def test_the_librarys_export_has_every_file_that_it_names(tmp_path):
    export(" Tuned", tmp_path)
    listed = re.findall(r"[\w/]+\.cu\b", (tmp_path / "CMakeLists.txt").read_text())
    assert sorted(tmp_path / name for name in listed) == sorted(tmp_path.rglob("*.cu"))
    for path in ROOT.glob("library/**/*.cu*"):
        assert (tmp_path / path.relative_to(ROOT)).read_bytes() == path.read_bytes()
    for file in (*tmp_path.rglob("*.cu*"), *tmp_path.rglob("*.h")):
        for header in re.findall(r'#include "(.+)"', file.read_text()):
            assert (file.parent / header).is_file() or (tmp_path / header).is_file()


@pytest.mark.parametrize("typed", ["8", " 08 ", "Warp_Tiling", "steps/08_warp_tiling.cu"])
def test_steps_and_folders_as_people_type_them(typed, tmp_path):
    folder = tmp_path / 'it\'s $HOME; "a" folder/below'
    export(typed, folder)
    assert (folder / "08_warp_tiling.cu").is_file()


@pytest.mark.parametrize("folder", ["full", "full/LICENSE", "full/LICENSE/below", "dangling"])
def test_nothing_is_overwritten(folder, tmp_path):
    (tmp_path / "full").mkdir()
    (tmp_path / "full/LICENSE").write_text("mine")
    (tmp_path / "dangling").symlink_to("nowhere")
    before = sorted(tmp_path.rglob("*"))
    assert export("08", tmp_path / folder, status=2).startswith("error: ")
    assert sorted(tmp_path.rglob("*")) == before
    assert (tmp_path / "full/LICENSE").read_text() == "mine"


def test_an_unknown_step_writes_nothing(tmp_path):
    assert "unknown step '99'" in export("99", tmp_path / "new", status=2)
    assert not any(tmp_path.iterdir())


def assert_right_or_refused(example):
    done = subprocess.run([example], capture_output=True, text=True)
    if done.returncode != 0:
        assert re.match("CUDA error: .*(driver|no CUDA|no kernel image)", done.stderr), done.stdout
        pytest.skip("the exported examples build, but need a GPU that runs them")
    assert re.search(r": 0 of \d{4,} elements are wrong", done.stdout)


@needs_cuda
@pytest.mark.parametrize("name", ["transposes", "block_swizzle", "warp_tiling"])
def test_an_example_is_right_or_says_why_it_cannot_run(exports, name):
    assert_right_or_refused(exports[name] / "build/example")


@needs_cuda
@pytest.mark.parametrize("name", ["fp8", "int4", "attention", "grouped"])
def test_the_example_of_each_later_operation_calls_its_step(name, tmp_path):
    """With the library that this build has already compiled."""
    export(name, tmp_path)
    archive = BUILD / f"steps/libgemm_steps_{name}.a"
    run(NVCC, "-ccbin", CXX, "-std=c++17", "example.cu", archive, "-o", "example", cwd=tmp_path)
    assert_right_or_refused(tmp_path / "example")


@needs_cuda
def test_the_librarys_example_needs_only_the_steps_that_are_exported(tmp_path):
    """With the archives that this build has already compiled."""
    export("tuned", tmp_path)
    archives = [BUILD / f"library/libgemm_steps_{each.name}.a" for each in tuned()]
    archives += [BUILD / f"steps/libgemm_steps_{x.stem[3:]}.a" for x in tmp_path.glob("[0-9]*.cu")]
    run(NVCC, "-ccbin", CXX, "-std=c++17", "example.cu", *archives, "-o", "example", cwd=tmp_path)
    assert_right_or_refused(tmp_path / "example")


@needs_cuda
def test_two_exports_that_share_headers_link_into_one_program(exports, tmp_path):
    names = ["block_swizzle", "transposes"]
    calls = [
        "gemm_steps::block_swizzle::gemm(-1, 1, 1, 1, (__half*)0, 1, 0, 1, 0, 0, 1) != 1",
        "gemm_steps::transposes::matmul(gemm_steps::Matmul<__half>{-1}) != 1",
    ]
    export("24", tmp_path / "third")  # with another copy of the struct's header
    export("32", tmp_path / "fourth")  # whose own struct's header includes a third copy
    headers = [*names, "batches", "grouped"]
    includes = "".join(f'#include "gemm_steps/{name}.h"\n' for name in headers)
    (tmp_path / "main.cpp").write_text(f"{includes}int main() {{ return {' || '.join(calls)}; }}")
    folders = [f"-I{exports[name]}" for name in names] + ["-Ithird", "-Ifourth"]
    archives = [exports[name] / f"build/libgemm_steps_{name}.a" for name in names]
    run(NVCC, "-ccbin", CXX, *folders, "main.cpp", *archives, "-o", "both", cwd=tmp_path)
    run(tmp_path / "both")


@needs_cuda
def test_python_can_call_the_binding_of_the_pytorch_example(exports, tmp_path):
    folder = exports["block_swizzle"]
    inputs = [ROOT / "tools/export/pytorch/binding.cu", *folder.glob("build/*.a")]
    flags = ["-ccbin", CXX, "-shared", "-Xcompiler=-fPIC", f"-I{folder}"]
    run(NVCC, *flags, *inputs, "-o", tmp_path / "libgemm.so")
    matmul = ctypes.CDLL(tmp_path / "libgemm.so").matmul_bf16
    matmul.restype = ctypes.c_char_p
    assert matmul(0, 1, 1, None, 1, None, 1, None, 1, None) is None
    assert matmul(-1, 1, 1, None, 1, None, 1, None, 1, None) is not None


@needs_cuda
def test_the_installed_package_serves_a_project_without_cuda_files(tmp_path):
    run(CMAKE, "--install", BUILD, "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "moved")
    for file in prefix.rglob("*.cmake"):
        assert not re.search(f"cublas|fmt|CLI11|Catch2|{re.escape(str(ROOT))}", file.read_text())
    assert len(list(prefix.rglob("*.h"))) == len(steps()) + 1
    assert len(list(prefix.rglob("*.a"))) == len(steps()) + len(tuned())
    for header in prefix.rglob("*.h"):
        for name in re.findall(r'#include "(.+)"', header.read_text()):
            assert (header.parent / name).is_file()
    build(HERE / "installed", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run(tmp_path / "build/app")
    run(tmp_path / "build/tuned_app")


@needs_cuda
@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_fetch_content_builds_one_step_and_nothing_of_the_harness(tmp_path):
    # Without the harness's folders in the repository, any use of them is an error.
    repository = tmp_path / "repository"
    for folder in ("cmake", "library", "steps", "tools/export"):
        shutil.copytree(ROOT / folder, repository / folder)
    shutil.copy(ROOT / "CMakeLists.txt", repository)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in ("init -b main", "add .", "commit --no-gpg-sign -m steps"):
        run(*git, *words.split(), cwd=repository)

    options = [f"-DGEMM_STEPS_URL={repository.as_uri()}", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    build(HERE / "fetched", tmp_path / "build", *options)
    for entry in json.loads((tmp_path / "build/compile_commands.json").read_text()):
        if "/library/" in entry["file"]:
            assert "sm_90a" in entry["command"]
        elif entry["file"].endswith(".cu"):
            assert ("sm_90a" in entry["command"]) == (find_step(entry["file"]).needs == "9.0a")
    run(tmp_path / "build/app")
    assert [x.name for x in (tmp_path / "build").rglob("*.a")] == ["libgemm_steps_warp_tiling.a"]


@needs_cuda
@pytest.mark.parametrize("exported", [False, True])
def test_a_project_that_sets_no_architecture_gets_code_that_runs(exported, tmp_path):
    needs = {"08": "75", "10": "80", "12": "80", "13": "90", "14": "90a"}
    folders = [tmp_path / step for step in ("tuned", *needs)] if exported else [ROOT]
    for folder in folders if exported else []:
        export(folder.name, folder)
    lines = ["cmake_minimum_required(VERSION 3.25)", "project(app LANGUAGES CXX CUDA)"]
    lines += [f'add_subdirectory("{folder}" part_{i})' for i, folder in enumerate(folders)]
    (tmp_path / "CMakeLists.txt").write_text("\n".join(lines))
    configure(tmp_path, tmp_path / "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    entries = json.loads((tmp_path / "build/compile_commands.json").read_text())
    own = (entry for entry in entries if Path(entry["file"]).parent.name != "tuned")
    commands = {Path(entry["file"]).name[:2]: entry["command"] for entry in own}
    for step, architecture in needs.items():
        assert f"arch=compute_{architecture}," in commands[step]
    (library,) = (x["command"] for x in entries if x["file"].endswith("library/matmul.cu"))
    assert set(re.findall(r"arch=compute_(\w+)", library)) >= {"80", "90a"}
