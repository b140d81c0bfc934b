"""The commands that the pages tell a reader to type, which are the lines of their `sh` blocks."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from tools.book.markdown import excerpt
from tools.book.pages import FENCE, chapters
from tools.manifest import usual_fields
from tools.project import BUILD, ROOT, ToolError, build, read

# Cheap without a GPU, and they write only where they are told to.
_RUN = re.compile(
    r"make (bench|explain|lab|plot|profile|help|exercise|export)\b|build/bin/|cp |diff "
)
# Worth a run where there is a GPU, besides those.
_RUN_ON_GPU = re.compile(r"make (try|tune|sanitize)\b|(nvcc|cuobjdump|ncu|compute-sanitizer) ")
# The product says these only after it has understood the whole command.
_NEEDS_GPU = re.compile("too much to emulate|no results to save|needs a GPU|only on a GPU")
_PROBLEM_OPTIONS = ("SHAPE=", "DTYPE=", "SUITE=", "STEPS=", "STEP=", "MODE=", "GPU=")
_FILES = ("Makefile", "LICENSE", "README.md", "environment-tools.yml", "pyproject.toml")
_FOLDERS = ("bench", "cmake", "common", "library", "python", "steps", "tests", "tools", "tutorial")
_EMULATOR_LIMIT = "4e8"  # the default run of every step fits


def commands(page: Path) -> list[str]:
    """A page's commands, in order."""
    blocks = [body for _, language, body in FENCE.findall(read(page)) if language == "sh"]
    lines = re.sub(r" *\\\n *", " ", "".join(blocks)).splitlines()
    return [command for line in lines if (command := re.sub(r"(^| )#.*", "", line).strip())]


@contextmanager
def stand_in_checkout() -> Iterator[Path]:
    """A copy of the checkout that shares its build, so that a command's files harm nothing."""
    build("resolve")  # the build folder must be set up from the real checkout
    with tempfile.TemporaryDirectory() as home:
        folder = Path(home) / "checkout"
        folder.mkdir()
        for name in _FILES:
            shutil.copy(ROOT / name, folder)
        for name in _FOLDERS:
            shutil.copytree(ROOT / name, folder / name)
        for name in (".env", ".env-python", "CMakeLists.txt"):  # by the last, the build knows it
            (folder / name).symlink_to(ROOT / name)
        (folder / "build").symlink_to(BUILD)
        yield folder


def _shell(command: str, folder: Path) -> subprocess.CompletedProcess[str]:
    # A make that runs this check must not hand its own options down.
    environment = {name: value for name, value in os.environ.items() if "MAKE" not in name[:4]}
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        cwd=folder,
        env={**environment, "HOME": str(folder.parent), "PWD": str(folder)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    if ignored := re.search(r"`make .+` ignores \w+", done.stdout):
        raise ToolError(ignored[0])
    return done


def on_emulator(command: str) -> str:
    """The command as it runs here: on the emulator, and with a limit on its work."""
    # The steps for a B200 are always built for it, so the rest need not be compiled again.
    card = "GEMM_EMULATED_CARD=b200 " if " GPU=b200" in command else ""
    command = re.sub(r" (BACKEND=|LIMIT=|ARCH=|GPU=|--backend[ =]|--limit[ =])\S+", "", command)
    command = re.sub(r"^make (bench|explain)\b", rf"make \1 LIMIT={_EMULATOR_LIMIT}", command)
    command = re.sub(r"^make (\S+)", r"make \1 BACKEND=cpu", command)
    return card + re.sub(
        r"^(build/bin/\S+)", rf"\1 --backend cpu --limit {_EMULATOR_LIMIT}", command
    )


def _run(command: str, folder: Path) -> str:
    if program := re.match(r"build/bin/(\w+)", command):
        build(program[1])
    done = _shell(on_emulator(command), folder)
    differs = command.startswith("diff ") and done.returncode == 1
    if done.returncode != 0 and not differs and not _NEEDS_GPU.search(done.stdout):
        raise ToolError(done.stdout.strip()[-500:] or f"exit status {done.returncode}")
    return done.stdout


def _validate(command: str, folder: Path) -> None:
    """Has the shell, make and the harness each read their part of a command that is not run."""
    words = shlex.split(command)
    dry_run = shlex.join(["make", "-n", *words[1:]]) if words[0] == "make" else "true"
    done = _shell(f"bash -n -c {shlex.quote(command)} && {dry_run}", folder)
    if done.returncode != 0:
        raise ToolError(done.stdout.strip())
    for word in words:
        path = word.removeprefix("FILE=")
        if path.startswith(_FOLDERS) and "/" in path and not any(folder.glob(path)):
            raise ToolError(f"there is no {path}")
    fields = {*usual_fields(exact=True), "alpha", "beta"}
    wanted = (*_PROBLEM_OPTIONS, *(f"{field.upper()}=" for field in fields))
    options = [word for word in words if word.startswith(wanted)]
    if words[0] == "make" and options:
        _run(shlex.join(["make", "bench", *options]), folder)


def check(pages: list[Path]) -> Iterator[str]:
    """The problems with the pages' commands. A reader types all the chapters' in one checkout."""
    book = [page for page in pages if page in chapters()]
    passed: set[str] = set()
    for sitting in (book, *([page] for page in pages if page not in book)):
        typed = [(page, command) for page in sitting for command in commands(page)]
        if not typed:
            continue
        with stand_in_checkout() as folder:
            for page, command in typed:
                if command in passed and not re.match("cp |make ex(ercise|port)", command):
                    continue
                try:
                    (_run if _RUN.match(command) else _validate)(command, folder)
                    passed.add(command)
                except (ToolError, ValueError) as error:
                    yield f"{os.path.relpath(page, ROOT)}: `{command}`: {error}"


@cache
def output(command: str, start: str = "", end: str = "") -> str:
    """What a command prints without a GPU, as a block."""
    with stand_in_checkout() as folder:
        return excerpt(_run(command, folder), start, end)


def printed_by(typed: list[str]) -> list[str]:
    """What each of these commands prints without a GPU, in one checkout, even if it fails."""
    with stand_in_checkout() as folder:
        return [_shell(on_emulator(command), folder).stdout for command in typed]


def gpu_script(pages: list[Path]) -> str:
    """A script that types the pages' commands in a checkout that it may litter."""
    lines = [
        "#!/usr/bin/env bash",
        'run() { echo "\\$ $1"; timeout "${SECONDS_EACH:-120}" bash -c "$1"; echo "[exit $?]"; }',
    ]
    seen = set()
    for page in pages:
        lines += [f"echo '== {page.relative_to(ROOT)}'", "rm -f ./*.cu"]
        for command in commands(page):
            again = command in seen and ".cu" not in command
            if not again and (_RUN.match(command) or _RUN_ON_GPU.match(command)):
                lines.append(f"run {shlex.quote(command)}")
            seen.add(command)
    return "\n".join(lines) + "\n"
