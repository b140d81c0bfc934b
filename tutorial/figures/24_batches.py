"""Chapter 24: what a stride can describe, and what one block of attention reads and writes."""

from tools.book.drawing import Drawing, Grid
from tools.plot import style

PRODUCTS = 3
COLOURS = (style.BLUE, style.PURPLE, style.TEAL)
TILES = 8  # along a sequence, as it is drawn
CELL = 22
ROW, COL = 2, 5  # the tile that is followed


def strides() -> Drawing:
    """Three products' operands in one array, in the three usual ways."""
    figure = Drawing(250, "A stride places matrices one below the other, side by side, or as one")
    panels = (
        (24, "Stacked", "stride = rows × ld"),
        (214, "Side by side", "stride = columns, ld = 3 × columns"),
        (520, "Shared", "stride = 0"),
    )
    for x, title, stride in panels:
        figure.title(x, 26, title)
        figure.text(x, 224, stride, size=style.SMALL)
    for product, colour in enumerate(COLOURS):
        label = f"product {product}"
        figure.box(24, 50 + 50 * product, 90, 50, label, colour, radius=0)
        figure.box(214 + 86 * product, 50, 86, 50, label, colour, radius=0)
    figure.box(520, 50, 90, 50, "products\n0, 1 and 2", style.GREY, radius=0)
    figure.arrow((126, 50), (126, 100), colour=style.INK)
    figure.note(134, 75, "stride")
    figure.arrow((214, 114), (300, 114), colour=style.INK)
    figure.note(308, 114, "stride")
    figure.arrow((214, 140), (214 + 86 * PRODUCTS, 140), colour=style.INK)
    figure.note(214, 156, "ld: one row of the whole array")
    return figure


def attention() -> Drawing:
    """One head's two products, cut into tiles."""
    figure = Drawing(
        370, "Attention's first product writes a large matrix, and its second reads it"
    )

    def matrix(x: float, y: float, rows: int, cols: int, colour: str, *used: range) -> Grid:
        def fill(row: int, col: int) -> str:
            return style.tint(colour, 0.7 if row in used[0] and col in used[1] else 0.12)

        return figure.grid(x, y, rows, cols, CELL, fill=fill)

    every, row, col = range(TILES), range(ROW, ROW + 1), range(COL, COL + 1)
    figure.title(24, 26, "The scores: S = Q Kᵀ")
    named = {
        "Q": matrix(30, 100, TILES, 1, style.A, row, every),
        "S": matrix(66, 100, TILES, TILES, style.C, row, col),
    }
    keys = matrix(66, 64, 1, TILES, style.B, every, col)
    figure.text(keys.right[0] + 8, keys.right[1], "Kᵀ")
    figure.text(24, 332, "A block reads two tiles' worth,\nand writes one.")

    figure.title(340, 26, "The output: O = P V")
    named["P"] = matrix(346, 100, TILES, TILES, style.A, row, every)
    named["V"] = matrix(552, 100, TILES, 1, style.B, every, every)
    named["O"] = matrix(612, 100, TILES, 1, style.C, row, every)
    for x, sign in ((537, "×"), (593, "=")):
        figure.text(x, named["P"].centre[1], sign, anchor="middle")
    figure.text(340, 332, "A block reads all of V, and rows of P\nthat no other block needs.")
    for name, grid in named.items():
        figure.text(grid.bottom[0], grid.bottom[1] + 14, name, anchor="middle")
    return figure


def figures() -> dict[str, Drawing]:
    """The chapter's figures, by file name."""
    return {"24_strides": strides(), "24_attention": attention()}
