"""Chapter 25: how a gate's column and its up column reach the same lane."""

from tools.book.drawing import Drawing, Grid
from tools.plot import style

WARPS = 4  # across the tile of 128 x 256
SHARE = 32  # columns that a warp takes from each half
FOLLOWED = 1  # the warp that the text follows
GATE, UP = style.ORANGE, style.GOLD
LEFT = 130  # pixels for the rows' names


def draw_half(figure: Drawing, x: float, y: float, colour: str) -> Grid:
    """Half a tile's columns, with the warp that takes each part."""
    grid = figure.grid(
        x,
        y,
        1,
        WARPS,
        (56, 36),
        fill=lambda _, warp: style.tint(colour, 0.5 if warp == FOLLOWED else 0.12),
        label=lambda _, warp: f"warp {warp}",
    )
    figure.outline(grid, colour)
    return grid


def figures() -> dict[str, Drawing]:
    """The chapter's figures, by file name."""
    figure = Drawing(410, "A warp takes the same columns from the gate and from the up projection")
    names = {62: "B, in\nglobal memory", 158: "B's tile, in\nshared memory"}
    names |= {258: f"Warp {FOLLOWED}'s\naccumulators", 368: "The tile of C"}
    for y, name in names.items():
        figure.text(20, y, name, size=style.SMALL, bold=True)

    columns = f"columns {SHARE * FOLLOWED} to {SHARE * (FOLLOWED + 1) - 1}"
    product = (LEFT + 260, 314)
    for index, (name, colour) in enumerate((("gate", GATE), ("up", UP))):
        whole = figure.box(
            LEFT + 260 * index, 44, 260, 36, colour=colour, fill=style.EMPTY, radius=0
        )
        figure.text(whole.top[0], 28, f"{name}: N columns", anchor="middle")
        part = figure.box(whole.x, 44, 70, 36, str(WARPS * SHARE), colour, radius=0)
        half = draw_half(figure, LEFT + 36 + 224 * index, 140, colour)
        figure.arrow(part.bottom, (half.top[0], half.y - 3), colour=colour)
        sums = figure.box(
            LEFT + 90 + 170 * index,
            240,
            170,
            36,
            f"{name}, {columns}",
            colour,
            size=style.SMALL,
            radius=0,
        )
        figure.arrow(half.cell(0, FOLLOWED).bottom, (sums.top[0], sums.y - 3), colour=colour)
        figure.arrow(sums.bottom, (product[0] + 50 * (2 * index - 1), 302), colour=colour)
    figure.text(*product, "silu(gate) × up, in each lane", anchor="middle")
    c = draw_half(figure, product[0] - 56 * (FOLLOWED + 0.5), 350, style.C)
    figure.arrow((product[0], 326), (product[0], c.y - 3), colour=style.C)
    return {"25_gate": figure}
