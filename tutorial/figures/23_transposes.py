"""Chapter 23: one 8 x 8 matrix of B in both orders, and the lane that receives each element."""

from tools.book.drawing import Box, Drawing
from tools.plot import style

FOLLOWED = 5  # the lane that the text follows
CELL = 26


def holder(k: int, n: int) -> int:
    """The lane in which mma.sync wants an element of B."""
    return 4 * n + k // 2


def draw_stored(figure: Drawing, x: float, k_major: bool) -> Box:
    """The matrix as it lies in shared memory: a row of cells is 16 neighbouring bytes."""

    def lane(row: int, col: int) -> int:
        return holder(k=col, n=row) if k_major else holder(k=row, n=col)

    down, across = ("n", "k") if k_major else ("k", "n")
    grid = figure.grid(
        x,
        84,
        8,
        8,
        CELL,
        fill=lambda *at: style.tint(style.B, 0.6 if lane(*at) == FOLLOWED else 0.1),
        label=lane,
    )
    for index in range(8):
        figure.outline(grid.cell(index, 0, 1, 8), style.B)
        figure.note(x - 8, grid.cell(index, 0).left[1], f"{down} = {index}", "end")
        figure.note(grid.cell(0, index).top[0], grid.y - 11, str(index), "middle")
    figure.note(x - 8, grid.y - 11, f"{across} =", "end")
    return grid


def figures() -> dict[str, Drawing]:
    """The chapter's figures, by file name."""
    figure = Drawing(440, "From either order of B, ldmatrix gives a lane the same two elements")
    pair = [(k, n) for k in range(8) for n in range(8) if holder(k, n) == FOLLOWED]
    held = " and ".join(f"B({k}, {n})" for k, n in pair)
    register = figure.box(130, 350, 420, 34, f"Lane {FOLLOWED}'s register: {held}", style.B)
    panels = (
        (76, "B is stored as K × N", "MN-major: a row runs along N", "ldmatrix_x4_trans", False),
        (416, "B is stored as N × K", "K-major: a row runs along K", "ldmatrix_x4", True),
    )
    for x, title, kind, load, k_major in panels:
        figure.title(x - 40, 26, title)
        figure.note(x - 40, 46, kind)
        grid = draw_stored(figure, x, k_major)
        middle = grid.bottom[0]
        figure.arrow((middle, grid.bottom[1] + 6), (middle, register.y - 4))
        figure.text(middle + 10, 320, load, size=style.SMALL, mono=True)
    figure.note(
        36,
        412,
        "Each framed row is 16 neighbouring bytes of shared memory, at which one lane points.\n"
        f"A number is the lane that receives the element. Dark: lane {FOLLOWED}.",
    )
    return {"23_orders": figure}
