"""What the judge of `make try` says of each exercise, on the emulator."""

import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress

from tools.book import exercises
from tools.book.markdown import excerpt
from tools.project import BUILD, ToolError, build

WRONG = 1  # the judge's exit status for a kernel that fails


def judgement(name: str) -> tuple[int, str]:
    """The judge's exit status and output, with the file called broken_NN.cu, as in the chapters."""
    exercises.load(name).text()  # its errors are plainer here than inside the build
    build(f"verdict_{name}")
    *lines, status = (BUILD / "tutorial" / f"{name}.verdict").read_text("utf-8").splitlines()
    file = f"broken_{name.partition('_')[0]}.cu"
    return int(status), re.sub(rf"[^\s(]*{name}\.cu", file, "\n".join(lines))


def verdict(name: str, kind: str = "", with_map: bool = True) -> str:
    """The judge's report as a block, or only its first failure on a kind of case."""
    report = judgement(name)[1].partition("\nCounted ")[0]
    if kind:
        failure = re.search(rf"^\w+ FAILS on {kind},.*(\n.+)+", report, re.MULTILINE)
        if not failure:
            raise ToolError(f"{name} does not fail on {kind}")
        report = failure[0]
    if not with_map:
        report = re.sub(r"\n.*X is wrong:(\n +\d+ [X.]+)+", "", report)
    wrapped = (textwrap.fill(x, 100, subsequent_indent="    ") for x in report.splitlines())
    return excerpt("\n".join(wrapped))


def disagreement(exercise: exercises.Exercise, status: int, output: str) -> str:
    """How a judgement differs from what the exercise's file says; empty if it does not."""
    if status != (WRONG if exercise.fails else 0):
        return f"it should {'fail' if exercise.fails else 'pass'}, but the exit status is {status}"
    for text in (exercise.fails, *exercise.prints):
        if " ".join(text.split()) not in " ".join(output.split()):
            return f"the judge does not say {text!r}"
    return ""


def check(names: list[str]) -> Iterator[str]:
    """The problems of these exercises."""
    with suppress(ToolError):  # the loop finds out which is at fault
        build(*(f"verdict_{name}" for name in names))  # all at once, to use every core
    for name in names:
        try:
            status, output = judgement(name)
            if problem := disagreement(exercises.load(name), status, output):
                raise ToolError(f"{problem}:\n{output}")
        except ToolError as error:
            yield f"tutorial/exercises/{name}.diff: {error}"
