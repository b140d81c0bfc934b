"""The table of each step's limits, found by running the steps."""

from tools.book.markdown import markdown_table
from tools.book.source import const
from tools.book.trace import trace
from tools.constants import tables_of
from tools.manifest import Step, steps
from tools.project import ToolError, read

MAX_GRID_ROWS = 65_535
CUBES = (256, 255)


def _tile_rows(step: Step) -> int:
    """Where there are tables of tiles, the tallest that every table has a match for."""
    tallest = [max(row["block_m"] for row in table) for table in tables_of(read(step.path))]
    return min(tallest) if tallest else const(step.name, "kBlockM")


def _largest_m(step: Step) -> str:
    if trace(step.name, "1024x8x8", limit=0).grid[1] == 1:
        return "2³⁰"
    in_one_grid = MAX_GRID_ROWS * _tile_rows(step)
    try:
        trace(step.name, f"{in_one_grid + 1}x1x1", limit=0)
    except ToolError:
        return f"{in_one_grid:,}"
    return "2³⁰"  # it launches several grids


def limits() -> str:
    """For each step of a plain product: its types, its GPU, its largest m and its scratch."""
    rows = []
    for step in steps("gemm") + steps("matmul"):
        largest = _largest_m(step)
        scratch = [f"{trace(step.name, str(size), limit=0).scratch_bytes:,}" for size in CUBES]
        rows.append([step.name, ", ".join(step.types).upper(), step.needs, largest, *scratch])
    head = ["Step", "Types", "Needs", "Largest m", *(f"Scratch, {size}³" for size in CUBES)]
    return markdown_table(head, rows, left=3)
