"""Chapter 03: a block's tiles of A and B, as they move along K, by hand and at full size."""

from tools.book.drawing import Drawing, Grid
from tools.book.source import const
from tools.plot import style

SIDE = 36  # of a tile, in pixels
SLICES = 4  # of K
NOW = 1  # the slice that is in shared memory
ROW, COL = 1, 2  # the block's tile of C

A = ((1, 2, 3, 4), (2, 0, 1, 1), (0, 3, 1, 2), (4, 1, 0, 2))
B = ((1, 0, 2, 1), (2, 1, 0, 3), (0, 2, 1, 1), (1, 3, 2, 0))


def draw_round(figure: Drawing, y: float, k0: int) -> None:
    """One round of the 4 x 4 example: the tiles that start at k0, and C after them."""

    def matrix(x: float, name: str, colour: str, values: list[list[int]], corner: int) -> Grid:
        top, left = divmod(corner, 4)

        def ours(row: int, col: int) -> bool:
            return top <= row < top + 2 and left <= col < left + 2

        grid = figure.grid(
            x,
            y + 38,
            4,
            4,
            28,
            fill=lambda row, col: style.tint(colour, 0.4) if ours(row, col) else None,
            label=lambda row, col: values[row][col] if name != "C" or ours(row, col) else None,
            size=style.TEXT,
        )
        figure.outline(grid.cell(top, left, 2, 2), colour)
        figure.text(x, y + 26, name, colour=colour, bold=True)
        return grid

    c = [[sum(row[k] * B[k][col] for k in range(k0 + 2)) for col in range(4)] for row in A]
    figure.title(24, y, f"Round {k0 // 2 + 1}: k = {k0} and {k0 + 1}")
    a = matrix(24, "A", style.A, [list(row) for row in A], k0)
    b = matrix(172, "B", style.B, [list(row) for row in B], 4 * k0)
    sums = matrix(336, "C", style.C, c, 0)
    figure.text(a.right[0] + 18, a.right[1], "×", anchor="middle", size=style.TITLE)
    figure.arrow((b.right[0] + 10, b.right[1]), (sums.x - 10, sums.left[1]))
    before = sum(A[0][k] * B[k][0] for k in range(k0))
    products = " + ".join(f"{A[0][k]} × {B[k][0]}" for k in (k0, k0 + 1))
    working = f"The accumulator of C(0, 0):\n{before} + {products} = {c[0][0]}"
    figure.text(468, sums.left[1], working)


def example() -> Drawing:
    """The product of 4 x 4, by hand."""
    figure = Drawing(400, "Two rounds of 2 by 2 tiles give the top left corner of C")
    draw_round(figure, 26, 0)
    draw_round(figure, 206, 2)
    figure.note(24, 380, "The framed tiles of A and B are in shared memory. C's is in registers.")
    return figure


def tiles() -> Drawing:
    """The step's own tiles, in matrices of a few tiles each."""
    rows, cols, depth = (const("03", name) for name in ("kBlockM", "kBlockN", "kBlockK"))
    figure = Drawing(390, "A block copies one tile of A and one of B at a time to shared memory")

    def shade(colour: str, ours: bool, k: int) -> str | None:
        return style.tint(colour, 0.7 if k == NOW else 0.2) if ours else None

    a = figure.grid(24, 222, 4, SLICES, SIDE, fill=lambda r, k: shade(style.A, r == ROW, k))
    b = figure.grid(240, 36, SLICES, 4, SIDE, fill=lambda k, c: shade(style.B, c == COL, k))
    c = figure.grid(b.x, a.y, 4, 4, SIDE, fill=lambda *at: shade(style.C, at == (ROW, COL), NOW))
    for grid, name, colour in ((a, "A", style.A), (b, "B", style.B), (c, "C", style.C)):
        figure.text(grid.x, grid.y - 12, name, colour=colour, bold=True)
    figure.arrow(a.cell(ROW, NOW).centre, a.cell(ROW, NOW + 1).centre, colour=style.INK)
    figure.arrow(b.cell(NOW, COL).centre, b.cell(NOW + 1, COL).centre, colour=style.INK)

    for cell, text in (
        (b.cell(NOW, COL), f"B's tile: {depth} × {cols}.\nEach value is used {rows} times."),
        (
            c.cell(ROW, COL),
            f"The block's tile of C: {rows} × {cols},\none thread for each element.",
        ),
    ):
        figure.line(cell.at(1, 0.2), (404, cell.at(1, 0.2)[1]))
        figure.text(410, cell.at(1, 0.2)[1], text)
    figure.line(a.cell(ROW, NOW).top, (a.cell(ROW, NOW).top[0], 184))
    figure.text(24, 152, f"A's tile: {rows} × {depth}.\nEach value is used {cols} times.")
    figure.note(24, 50, "Dark: in shared memory now.\nPale: before and after.")
    return figure


def figures() -> dict[str, Drawing]:
    """The chapter's figures, by file name."""
    return {"03_example": example(), "03_tiles": tiles()}
