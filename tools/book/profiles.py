"""The recorded screens of `make profile` and `make explain`, and the numbers behind them."""

from operator import attrgetter
from typing import Any

from tools.book.markdown import excerpt, markdown_table
from tools.book.results import recorded
from tools.profile.comparison import pairs
from tools.profile.recording import load
from tools.profile.screen import render
from tools.results import DEFAULT_GPU

# `problem` below is what `load` takes: dtype, shape, gpu and fields.


def profiled(step: str, figure: str, **problem: Any) -> float:
    """A figure of the main Kernel of a step, or of "cublas", such as "shared_loads.excess"."""
    return float(attrgetter(figure)(load(step, **problem).main))


def stalled(step: str, *reasons: str, **problem: Any) -> float:
    """The percent of its time that a warp spends in these states."""
    return sum(load(step, **problem).main.stalls[reason] for reason in reasons)


def wavefronts_each(step: str, opcode: str, **problem: Any) -> float:
    """The wavefronts that one shared instruction takes, on average."""
    tally = load(step, **problem).main.opcodes[opcode]
    return tally.wavefronts / tally.executed


def profile(step: str, start: str = "", end: str = "", **problem: Any) -> str:
    """What `make profile` printed."""
    return excerpt(render(load(step, **problem)), start, end)


def explain(
    step: str, start: str = "", end: str = "", gpu: str = DEFAULT_GPU, **problem: Any
) -> str:
    """What `make explain` printed on the GPU."""
    return recorded(f"{gpu}/explain/{load(step, gpu=gpu, **problem).stem}.txt", start, end)


def explained(agreeing: bool = False, first: int | None = None) -> int:
    """How many steps both commands were recorded on, or those on which they name one limiter."""
    return sum(pair.agrees or not agreeing for pair in pairs()[:first])


def explain_seconds() -> float:
    """The longest that `make explain` took."""
    return max(pair.seconds for pair in pairs())


def explain_table(usual: bool = True) -> str:
    """The two commands side by side: for each step, or else for the other shapes and types."""
    head = ["Step" if usual else "Problem", "explain", "profile", "Arithmetic", "L1", "L2", "DRAM"]
    return markdown_table(head, [pair.row() for pair in pairs(usual)], left=3)
