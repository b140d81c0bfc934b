"""Speeds from the run `exercises`, which times some exercises beside their steps.

A name here is a step's number, such as "07", or an exercise's, such as "07_tiles_only".
"""

from collections.abc import Mapping
from itertools import pairwise

from tools.book.markdown import markdown_table, number
from tools.book.results import machine, row, size_text
from tools.results import Speed

_RUN = "exercises"


def _speed(name: str) -> Speed:
    return row(name if name.isdigit() else f"exercise_{name}", _RUN)


def speedup(name: str, against: str) -> float:
    """How many times as fast one kernel is as another."""
    return _speed(against)["real_time"] / _speed(name)["real_time"]


def one_by_one(changes: Mapping[str, str]) -> str:
    """A table from each kernel's name to what it changes, with its gain over the row above."""
    gains = ["", *(f"{speedup(name, above):.2f}×" for above, name in pairwise(changes))]
    cells = [
        [
            change,
            f"step {name}" if name.isdigit() else f"`{name}`",
            number(_speed(name)["real_time"]),
            number(_speed(name).tflops),
            gain,
        ]
        for (name, change), gain in zip(changes.items(), gains, strict=True)
    ]
    where = f"{machine('gpu', _RUN)}, {size_text(_speed(next(iter(changes))).shape)}"
    head = [where, "Step or exercise", "ms", "TFLOPS", "Gain over the row above"]
    return markdown_table(head, cells, left=2)
