"""Chapter 32: five groups cut into tiles, and how one block finds its own from the ends."""

from tools.book.drawing import Drawing
from tools.plot import style

ENDS = (200, 200, 500, 560, 680)
ROWS, TILE, BLOCK = 768, 128, 4
GROUPS = len(ENDS)
STOPS = (*ENDS, ROWS)  # the rows past the last group are one more group
STARTS = (0, *ENDS)
FIRST_BLOCKS = [start // TILE + group for group, start in enumerate((0, *STOPS))]
GRID = FIRST_BLOCKS[-1]
OWNER = min(group for group in range(GROUPS + 1) if FIRST_BLOCKS[group + 1] > BLOCK)
COLOURS = (style.BLUE, style.TEAL, style.ORANGE, style.PURPLE, style.GREEN, style.GREY)
LEFT, WIDTH = 100, 560  # pixels


def draw_rows(figure: Drawing) -> None:
    """The rows of A from left to right, by group and then by tile."""
    unit = WIDTH / ROWS
    figure.title(20, 24, f"The ends cut {ROWS} rows into groups, and each group into tiles")
    for y, text in ((54, "end"), (79, "group"), (115, "tile's block"), (141, "its rows")):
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
            tile = FIRST_BLOCKS[group] + index
            width = min(TILE, stop - row) * unit - 1
            box = figure.box(LEFT + row * unit, 101, width, 28, str(tile), COLOURS[group])
            if tile == BLOCK:
                figure.outline(box)
            figure.note(box.bottom[0], 141, str(min(TILE, stop - row)), "middle")


def draw_grid(figure: Drawing) -> None:
    """Each group's blocks, of which it may not need the last."""
    figure.title(20, 180, f"A group's first block is start / {TILE} + group")
    for y, text in ((215, "block"), (241, "group")):
        figure.text(LEFT - 12, y, text, anchor="end", size=style.SMALL)
    width = WIDTH / GRID
    for group, (start, stop) in enumerate(zip(STARTS, STOPS, strict=True)):
        first, last = FIRST_BLOCKS[group : group + 2]
        for block in range(first, last):
            has_tile = start + (block - first) * TILE < stop
            label, colour = (str(block), COLOURS[group]) if has_tile else ("spare", None)
            size = style.TEXT if has_tile else style.SMALL
            box = figure.box(LEFT + block * width, 201, width - 3, 28, label, colour, size=size)
            if block == BLOCK:
                figure.outline(box)
        left, right = LEFT + first * width, LEFT + last * width - 3
        figure.line((left, 233), (right, 233), colour=COLOURS[group], width=2)
        figure.note((left + right) / 2, 243, str(group) if group < GROUPS else "none", "middle")


def draw_search(figure: Drawing) -> None:
    """What each lane of a warp works out."""
    figure.title(20, 280, f"Block {BLOCK} finds its group, with a lane for each")
    table: dict[str, list[object]] = {
        "lane": list(range(GROUPS + 1)),
        "end": list(STOPS),
        f"end / {TILE}": [stop // TILE for stop in STOPS],
        "+ lane + 1": list(FIRST_BLOCKS[1:]),
        f"above {BLOCK}?": ["yes" if block > BLOCK else "no" for block in FIRST_BLOCKS[1:]],
    }
    rows = list(table.values())
    grid = figure.grid(
        LEFT,
        301,
        len(table),
        GROUPS + 1,
        (62, 25),
        fill=lambda row, lane: style.tint(COLOURS[lane]) if row == 0 else style.PAPER,
        label=lambda row, lane: rows[row][lane],
    )
    for row, name in enumerate(table):
        figure.text(LEFT - 12, grid.cell(row, 0).left[1], name, anchor="end", size=style.SMALL)
    figure.outline(grid.cell(0, OWNER, len(table)))
    first = FIRST_BLOCKS[OWNER]
    answer = (
        f"The first yes is lane {OWNER}'s, so\nthe block is in group {OWNER}.\n\n"
        f"That group starts at row {STARTS[OWNER]},\nand so at block {first}. This block\n"
        f"has its tile {BLOCK} − {first} = {BLOCK - first}."
    )
    figure.text(grid.right[0] + 18, grid.right[1], answer, size=style.SMALL)


def figures() -> dict[str, Drawing]:
    """The chapter's figures, by file name."""
    figure = Drawing(446, "A block finds its group and its tile from the groups' ends")
    draw_rows(figure)
    draw_grid(figure)
    draw_search(figure)
    return {"32_grouped": figure}
