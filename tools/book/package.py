"""The PyTorch package's benchmarks, as the programs of bench/pytorch/ printed them."""

import re

from tools.project import ToolError, read
from tools.results import DEFAULT_GPU, RECORDED

# Which of a row's figures is the ratio. The quotient of the rounded times may differ from it.
_COLUMNS = {"eager": 2, "compiled": 4, "layer": 5, "flash": 2, "cudnn": 5}
_GROUPED_COLUMNS = {"eager": 3, "compiled": 5}


def _figure(text: str, case: str, against: str, columns: dict[str, int]) -> float:
    for line in text.splitlines():
        figures = line.partition("  ")[2].split()
        if line.startswith(case) and columns.get(against, len(figures)) < len(figures):
            return float(figures[columns[against]])
    raise ToolError(f"the package's benchmark has no {case!r} against {against!r}")


def torch_ratio(
    case: str, against: str = "eager", graph: bool = False, gpu: str = DEFAULT_GPU
) -> float:
    """How many times as fast as torch the package is, in the first row that begins with `case`."""
    text = read(RECORDED / gpu / "pytorch.txt")
    return _figure(text.partition("In a CUDA graph")[2] if graph else text, case, against, _COLUMNS)


def grouped_ratio(table: str, case: str, against: str = "eager", gpu: str = DEFAULT_GPU) -> float:
    """The same for grouped products, in the table whose title begins with `table`.

    `case` is a row's whole name, or else "mean", "median" or "worst".
    """
    tables = read(RECORDED / gpu / "grouped_pytorch.txt").split("\n\n")
    text = next((each for each in tables if each.startswith(table)), "")
    if summary := re.search(rf"^Of .* {re.escape(case)} (\d+\.\d+)", text, re.MULTILINE):
        return float(summary[1])
    return _figure(text, f"{case} ", against, _GROUPED_COLUMNS)
