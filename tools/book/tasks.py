"""The tasks of "Write it yourself": a step's parent, with a specification and hints."""

import re
import textwrap
from dataclasses import dataclass

from tools.manifest import Step, find_step
from tools.project import TUTORIAL, ToolError, read

FOLDER = TUTORIAL / "exercises"


@dataclass(frozen=True)
class Task:
    """A file tutorial/exercises/NN.task. Paragraphs that begin with "Hint: " are the hints."""

    step: Step
    specification: str
    hints: list[str]

    @property
    def options(self) -> str:
        """What `make try` needs to grade it on any machine."""
        card = self.step.own_card
        return f"GOAL={self.step.number}" + (f" GPU={card} BACKEND=cpu" if card else "")

    def text(self) -> str:
        """The parent's source, with the specification in place of its opening comment."""
        parent = find_step(self.step.parent)
        opening, _, code = read(parent.path).partition("\n\n")
        paragraphs = [
            f"Write step {self.step.name} yourself: {self.step.idea}. This file is {parent.name}.",
            self.specification,
            f"`make try FILE=... {self.options}` checks the results, and then says what "
            "the kernel does and what is wanted. The hints are at the end of the file.",
        ]
        head = "\n//\n".join(_wrapped(each, "// ") for each in paragraphs)
        hints = (f"\n/* Hint {n}\n{_wrapped(x, ' * ')}\n */\n" for n, x in enumerate(self.hints, 1))
        return f"{opening.splitlines()[0]}\n{head}\n\n{code}{''.join(hints)}"


def _wrapped(paragraph: str, prefix: str = "") -> str:
    """Code between backticks stays on one line, so that it can be pasted."""
    tied = re.sub("`.+?`", lambda span: span[0].replace(" ", "\0"), paragraph)
    lines = textwrap.wrap(tied, 100 - len(prefix), break_on_hyphens=False, break_long_words=False)
    return "\n".join(prefix + line for line in lines).replace("\0", " ")


def load(step_name: str) -> Task:
    """The task of writing a step."""
    step = find_step(step_name)
    path = FOLDER / f"{step.number}.task"
    if not path.is_file():
        first, *_, last = sorted(each.stem for each in FOLDER.glob("*.task"))
        own = sorted(each.stem for each in FOLDER.glob(f"{step.number}_*.diff"))
        choices = ", or ".join([f"a step from {first} to {last}", *own])
        raise ToolError(f"{step.name} has no task: choose {choices}")
    specification, *hints = (" ".join(each.split()) for each in read(path).split("\nHint: "))
    return Task(step, specification, hints)


def task(step_name: str) -> str:
    """A task as a chapter shows it, with its commands, its hints folded, and a break after it."""
    found = load(step_name)
    number = found.step.number
    parts = [
        _wrapped(found.specification),
        f"```sh\nmake exercise NAME={number} FILE=my_{number}.cu\n"
        f"make try FILE=my_{number}.cu {found.options}\n```",
        *(
            f"<details>\n<summary>Hint {n}</summary>\n\n{_wrapped(hint)}\n\n</details>"
            for n, hint in enumerate(found.hints, 1)
        ),
        "---",
        "> **Our solution follows.** To write the step yourself, stop reading here.",
    ]
    return "\n\n".join(parts) + "\n"
