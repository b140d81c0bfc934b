"""The steps and the library, as CMake reads their lines, and their operations' options.

As a program, it prints the name of the step that its argument means; without one, each file
of the steps and the library, and what it needs.
"""

import json
import re
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tools.project import ROOT, ToolError, command, read

STEPS = ROOT / "steps"
LIBRARY = ROOT / "library"
TUNED = "tuned"  # the library's name among the steps


@dataclass(frozen=True)
class Step:
    """One `add_step`, or one `add_tuned`, whose name is such as tuned_fp8."""

    name: str
    parent: str  # its number; empty for the first step
    operation: str
    types: tuple[str, ...]
    needs: str
    idea: str
    calls: tuple[str, ...]  # the names of the steps that an operation of the library calls

    @property
    def number(self) -> str:
        return self.name.partition("_")[0]

    @property
    def own_card(self) -> str:
        """The `GPU=` that it needs on the emulator; empty if the usual H100 runs it."""
        return "b200" if self.needs == "10.0a" else ""

    @property
    def path(self) -> Path:
        if self.number == TUNED:
            return LIBRARY / f"{self.operation}.cu"
        return STEPS / f"{self.name}.cu"

    @property
    def sources(self) -> list[Path]:
        """Its own files that are compiled."""
        return [self.path, *sorted(self.path.with_suffix("").glob("*.cu"))]


@cache
def _lines() -> list[Step]:
    script = ["cmake", "-P", str(ROOT / "cmake/PrintManifest.cmake")]
    done = subprocess.run(script, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise ToolError(done.stderr.strip())
    return [
        Step(**line | {"types": tuple(line["types"]), "calls": tuple(line["calls"].split())})
        for line in json.loads(done.stdout)
    ]


def steps(operation: str = "") -> list[Step]:
    """Every step in order, or those of one operation."""
    return [each for each in _lines() if each.number != TUNED and operation in ("", each.operation)]


def tuned() -> list[Step]:
    """The library's operations."""
    return [each for each in _lines() if each.number == TUNED]


def means_tuned(text: str) -> bool:
    """Whether a user's word for a step is the library's."""
    return text.strip().lower() == TUNED


def options(operation: str) -> dict[str, list[str]]:
    """The first two columns of an operation's options.txt, the second as words."""
    lines = read(ROOT / "common/ops" / operation / "options.txt").splitlines()
    rows = (line.split("|") for line in lines if line.strip() and not line.startswith("#"))
    return {key.strip().lower(): values.split() for key, values, *_ in rows}


@cache
def usual_fields(*, exact: bool) -> dict[str, str]:
    """The usual values of every operation's counts and names, or else of its numbers and texts."""
    operations = dict.fromkeys(step.operation for step in steps())
    every = (item for operation in operations for item in options(operation).items())
    return dict(
        key.partition("=")[::2]
        for key, values in every
        if "=" in key and (values[0] not in ("number", "text")) == exact
    )


def find_step(text: str) -> Step:
    """The step that is meant by "8", "08", "warp_tiling" or "steps/08_warp_tiling.cu"."""
    wanted = text.rpartition("/")[2].strip().lower().removesuffix(".cu")
    for step in steps():
        if wanted.zfill(2) in (step.name, *step.name.split("_", 1)):
            return step
    if means_tuned(text):
        raise ToolError("this command takes one step, and not the library: give a step's number")
    raise ToolError(f"unknown step {text!r}: give the number or name of one file in steps/")


def with_headers(path: Path) -> list[Path]:
    """A file, and then all that it includes in quotes: from beside it, or else from steps/."""
    names = re.findall(r'^#include "(.+)"', read(path), re.MULTILINE)
    found = ((path.parent if (path.parent / name).exists() else STEPS) / name for name in names)
    below = (each for header in found for each in with_headers(header.resolve()))
    return list(dict.fromkeys([path, *below]))


@command
def main(*texts: str) -> None:
    names = [find_step(text).name for text in texts]
    files = (f"{path.relative_to(ROOT)} {each.needs}" for each in _lines() for path in each.sources)
    print(*names or files, sep="\n")


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
