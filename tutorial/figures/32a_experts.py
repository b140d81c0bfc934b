"""Chapter 32a: a group in two kinds of tile, and a layer's launches with and without fusion."""

from tools.book.drawing import Drawing
from tools.plot import style

GROUP = 300  # rows
LEFT = 130  # pixels
UNIT = 1.36  # pixels for a row


def draw_tiles(figure: Drawing, y: int, name: str, widths: tuple[int, ...]) -> None:
    """The rows that each tile multiplies, of which those past the group are wasted."""
    figure.text(LEFT - 12, y + 15, name, anchor="end", size=style.SMALL)
    start = 0
    for width in widths:
        used = min(width, GROUP - start)
        x = LEFT + start * UNIT
        figure.box(x, y, used * UNIT - 2, 30, str(used), style.BLUE)
        if used < width:
            figure.box(x + used * UNIT, y, (width - used) * UNIT - 2, 30, str(width - used), None)
        figure.note(x + width * UNIT / 2, y + 43, f"a tile of {width}", "middle")
        start += width


def tiles() -> Drawing:
    """One group, cut as step 32 cuts it and as the library does."""
    figure = Drawing(186, "Tiles of a fixed height waste more than tiles of a fitted width")
    figure.title(20, 24, f"A group of {GROUP} tokens. The grey rows are multiplied for nothing.")
    draw_tiles(figure, 48, "Tokens as rows", (128, 128, 128))
    draw_tiles(figure, 118, "As columns", (160, 160))
    return figure


def draw_launches(figure: Drawing, y: int, title: str, stages: list[tuple[str, int, str]]) -> None:
    """Each launch covers some of six columns, and has below it what it writes."""
    figure.title(20, y, title)
    x, column = 20, 108
    for name, columns, writes in stages:
        colour = style.BLUE if "product" in name else style.ORANGE
        box = figure.box(x, y + 14, columns * column - 8, 42, name, colour)
        figure.note(box.bottom[0], y + 69, writes, "middle")
        x += columns * column


def layer() -> Drawing:
    """Qwen3-30B-A3B's layer with 4096 tokens, in BF16."""
    tokens, top, hidden, intermediate = 4096, 8, 2048, 768

    def writes(elements: int) -> str:
        return f"writes {2 * elements / 1e6:.0f} MB"

    rows = tokens * top
    sort = ("sort", 1, "writes indices")
    rest = [
        ("down\nproduct", 1, writes(rows * hidden)),
        ("weighted\nsum", 1, writes(tokens * hidden)),
    ]
    gated = writes(rows * intermediate)
    gather = ("gather", 1, writes(rows * hidden))
    first = ("up\nproduct", 1, writes(2 * rows * intermediate))
    figure = Drawing(214, "Fusion removes two passes of a layer, and what they read and write")
    draw_launches(figure, 24, "Unfused", [sort, gather, first, ("gate", 1, gated), *rest])
    draw_launches(figure, 128, "Fused", [sort, ("gather, up product and gate", 3, gated), *rest])
    return figure


def figures() -> dict[str, Drawing]:
    """The chapter's figures, by file name."""
    return {"32a_tiles": tiles(), "32a_layer": layer()}
