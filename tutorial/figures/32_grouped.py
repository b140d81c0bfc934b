"""Chapter 32: five groups cut into tiles, and how one block finds its own with a warp scan."""

from itertools import accumulate

from tools.book.drawing import Drawing
from tools.plot import style

ENDS = (200, 200, 500, 560, 680)
ROWS, TILE, BLOCK = 768, 128, 3
GROUPS = len(ENDS)
STOPS = (*ENDS, ROWS)  # the rows past the last group are one more group
STARTS = (0, *ENDS)
TILES = [-((start - stop) // TILE) for start, stop in zip(STARTS, STOPS, strict=True)]
SO_FAR = list(accumulate(TILES))
OWNER = sum(count <= BLOCK for count in SO_FAR)
GRID = GROUPS + 1 + (ROWS - GROUPS - 1) // TILE
COLOURS = (style.BLUE, style.TEAL, style.ORANGE, style.PURPLE, style.GREEN, style.GREY)
LEFT, WIDTH = 100, 560  # pixels


def draw_rows(figure: Drawing) -> None:
    """The rows of A from left to right, by group and then by tile."""
    unit = WIDTH / ROWS
    figure.title(20, 24, f"The ends cut {ROWS} rows into groups, and each group into tiles")
    for y, text in ((54, "end"), (79, "group"), (115, "tile"), (141, "its rows")):
        figure.text(LEFT - 12, y, text, anchor="end", size=style.SMALL)
    for group, (start, stop) in enumerate(zip(STARTS, STOPS, strict=True)):
        if start == stop:
            continue
        name = str(group) if group < GROUPS else "none"
        figure.box(LEFT + start * unit, 65, (stop - start) * unit - 1, 28, name, COLOURS[group])
        if group < GROUPS:
            ends = ", ".join([str(stop)] * ENDS.count(stop))
            figure.note(LEFT + stop * unit, 54, ends, "middle")
        for index, row in enumerate(range(start, stop, TILE)):
            tile = SO_FAR[group] - TILES[group] + index
            width = min(TILE, stop - row) * unit - 1
            box = figure.box(LEFT + row * unit, 101, width, 28, str(tile), COLOURS[group])
            if tile == BLOCK:
                figure.outline(box)
            figure.note(box.bottom[0], 141, str(min(TILE, stop - row)), "middle")


def draw_grid(figure: Drawing) -> None:
    """A block for each tile of the worst case."""
    figure.title(20, 180, f"The grid has {GRID} blocks, which is enough for any ends")
    figure.text(LEFT - 12, 215, "block", anchor="end", size=style.SMALL)
    width = WIDTH / GRID
    for block in range(GRID):
        group = sum(count <= block for count in SO_FAR)
        colour = COLOURS[group] if group <= GROUPS else None
        box = figure.box(LEFT + block * width, 201, width - 3, 28, str(block), colour)
        if block == BLOCK:
            figure.outline(box)
    figure.note(LEFT + (SO_FAR[-1] + GRID) / 2 * width, 241, "left over", "middle")


def draw_scan(figure: Drawing) -> None:
    """What each lane of a warp holds."""
    figure.title(20, 276, f"Block {BLOCK} finds its group, with a lane for each")
    table: dict[str, list[object]] = {
        "lane": list(range(GROUPS + 1)),
        "start": list(STARTS),
        "end": list(STOPS),
        "tiles": list(TILES),
        "running sum": list(SO_FAR),
        f"at most {BLOCK}?": ["yes" if count <= BLOCK else "no" for count in SO_FAR],
    }
    rows = list(table.values())
    grid = figure.grid(
        LEFT,
        297,
        len(table),
        GROUPS + 1,
        (62, 25),
        fill=lambda row, lane: style.tint(COLOURS[lane]) if row == 0 else style.PAPER,
        label=lambda row, lane: rows[row][lane],
    )
    for row, name in enumerate(table):
        figure.text(LEFT - 12, grid.cell(row, 0).left[1], name, anchor="end", size=style.SMALL)
    figure.outline(grid.cell(0, OWNER, len(table)))
    before = SO_FAR[OWNER] - TILES[OWNER]
    answer = (
        f"{OWNER} lanes say yes, so the\nblock is in group {OWNER}.\n\n"
        f"Earlier groups have {before} tiles,\nso within the group its\n"
        f"tile is number {BLOCK} − {before} = {BLOCK - before}."
    )
    figure.text(grid.right[0] + 18, grid.right[1], answer, size=style.SMALL)


def figures() -> dict[str, Drawing]:
    """The chapter's figures, by file name."""
    figure = Drawing(466, "A block finds its group and its tile from a running sum of the tiles")
    draw_rows(figure)
    draw_grid(figure)
    draw_scan(figure)
    return {"32_grouped": figure}
