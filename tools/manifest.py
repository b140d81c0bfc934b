"""The steps, as the `add_step` lines of steps/CMakeLists.txt declare them.

As a program, it prints the name of the step that its argument means; without one, each step's
name and what it needs.
"""

import re
import shlex
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tools.project import ROOT, ToolError, command, read

STEPS = ROOT / "steps"
KEYWORDS = ("PARENT", "OP", "FIELDS", "TYPES", "NEEDS", "PEAK", "IDEA")  # see cmake/Steps.cmake


@dataclass(frozen=True)
class Step:
    """One `add_step`."""

    name: str
    parent: str  # its number; empty for the first step
    operation: str
    types: tuple[str, ...]
    needs: str
    idea: str

    @property
    def number(self) -> str:
        return self.name.partition("_")[0]

    @property
    def path(self) -> Path:
        return STEPS / f"{self.name}.cu"


def parse(text: str) -> list[Step]:
    found = []
    for call in re.findall(r'^add_step\(((?:"[^"]*"|[^")])*)\)', text, re.MULTILINE):
        values: dict[str, list[str]] = {"": []}
        keyword = ""
        for word in shlex.split(call, comments=True):
            if word in KEYWORDS:
                keyword = word
            else:
                values.setdefault(keyword, []).append(word)
        one = {"PARENT": "", "OP": "gemm"} | {key: words[0] for key, words in values.items()}
        types = tuple(values["TYPES"])
        found.append(Step(one[""], one["PARENT"], one["OP"], types, one["NEEDS"], one["IDEA"]))
    return found


@cache
def steps(operation: str = "") -> list[Step]:
    """Every step in order, or those of one operation."""
    every = parse(read(STEPS / "CMakeLists.txt"))
    return [step for step in every if operation in ("", step.operation)]


def find_step(text: str) -> Step:
    """The step that is meant by "8", "08", "warp_tiling" or "steps/08_warp_tiling.cu"."""
    wanted = text.rpartition("/")[2].strip().lower().removesuffix(".cu")
    for step in steps():
        if wanted.zfill(2) in (step.name, *step.name.split("_", 1)):
            return step
    raise ToolError(f"unknown step {text!r}: give the number or name of one file in steps/")


def with_headers(path: Path) -> list[Path]:
    """A file, and then all that it includes in quotes."""
    names = re.findall(r'^#include "(.+)"', read(path), re.MULTILINE)
    below = (each for name in names for each in with_headers((path.parent / name).resolve()))
    return list(dict.fromkeys([path, *below]))


@command
def main(*texts: str) -> None:
    names = [find_step(text).name for text in texts]
    print(*names or (f"{step.name} {step.needs}" for step in steps()), sep="\n")


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
