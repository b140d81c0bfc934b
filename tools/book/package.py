"""The PyTorch package's benchmark, as `python3 -m bench.pytorch` printed it."""

from tools.project import ToolError, read
from tools.results import DEFAULT_GPU, RECORDED

# Which of a row's figures is the ratio. The quotient of the rounded times may differ from it.
_COLUMNS = {"eager": 2, "compiled": 4, "layer": 5, "flash": 2, "cudnn": 5}


def torch_ratio(
    case: str, against: str = "eager", graph: bool = False, gpu: str = DEFAULT_GPU
) -> float:
    """How many times as fast as torch the package is, in the first row that begins with `case`."""
    text = read(RECORDED / gpu / "pytorch.txt")
    for line in (text.partition("In a CUDA graph")[2] if graph else text).splitlines():
        figures = line.partition("  ")[2].split()
        if line.startswith(case) and _COLUMNS.get(against, len(figures)) < len(figures):
            return float(figures[_COLUMNS[against]])
    raise ToolError(f"the package's benchmark has no {case!r} against {against!r}")
