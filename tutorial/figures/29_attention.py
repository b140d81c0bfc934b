"""Chapter 29: a block's walk along the keys, the online softmax, and scores that become weights."""

from tools.book.drawing import Drawing, Grid
from tools.plot import style

CELL = 24
QUERY_TILES, KEY_TILES = 4, 8
ROW, COL = 1, 4  # the tile that is being worked on
SCORES = (1, 3, 2, 1, 5, 3, 4, 2)  # the row that the text follows
FOLLOWED = 5  # the lane that the text follows


def walk() -> Drawing:
    """One block's queries, and the tile of keys that it has reached."""
    figure = Drawing(370, "A block keeps its queries and its output, and walks along the keys")

    def tiles(
        x: float, y: float, cell: tuple[int, int], colour: str, shades: list[list[float]]
    ) -> Grid:
        def fill(row: int, col: int) -> str:
            return style.tint(colour, shades[row][col])

        return figure.grid(x, y, len(shades), len(shades[0]), cell, fill=fill)

    along = [0.7 if col == COL else 0.3 if col < COL else 0.1 for col in range(KEY_TILES)]
    down = [[0.7 if row == ROW else 0.1] for row in range(QUERY_TILES)]
    scores = [along if row == ROW else [0.0] * KEY_TILES for row in range(QUERY_TILES)]
    named = {
        "Q": tiles(30, 104, (2 * CELL, 2 * CELL), style.A, down),
        "S, and then P": tiles(96, 104, (CELL, 2 * CELL), style.PURPLE, scores),
        "V": tiles(330, 104, (2 * CELL, CELL), style.B, [[shade] for shade in along]),
        "O": tiles(420, 104, (2 * CELL, 2 * CELL), style.C, down),
    }
    keys = tiles(96, 38, (CELL, 2 * CELL), style.B, [along])
    figure.text(keys.right[0] + 8, keys.right[1], "Kᵀ")
    for name, grid in named.items():
        figure.text(grid.bottom[0], grid.bottom[1] + 14, name, anchor="middle")
    for x, sign in ((309, "×"), (399, "→")):
        figure.text(x, named["V"].centre[1], sign, anchor="middle")
    tile = figure.outline(named["S, and then P"].cell(ROW, COL), style.PURPLE)
    figure.arrow((tile.right[0] + 6, tile.right[1]), (tile.right[0] + 54, tile.right[1]))
    figure.arrow((keys.x, 24), (keys.right[0], 24))
    figure.note(keys.right[0] + 8, 24, "the mainloop")
    for y, colour, text in (
        (104, style.A, "Q stays in shared\nmemory."),
        (154, style.B, "K and V pass through\nshared memory."),
        (204, style.PURPLE, "The dark tile of S is in\nregisters, for one round."),
        (254, style.C, "O stays in registers\nuntil the end."),
    ):
        figure.box(496, y, 14, 14, colour=colour, radius=2)
        figure.text(518, y + 7, text, size=style.SMALL)
    figure.note(
        24, 346, "Dark: what the block has now. The white rows of S are other blocks' work."
    )
    return figure


def fraction(weight: float) -> str:
    """A power of two that is at most 1."""
    return "1" if weight == 1 else f"1/{round(1 / weight)}"


def online() -> Drawing:
    """The weights of the eight scores, after each of two tiles."""
    figure = Drawing(300, "When the maximum rises from 3 to 5, the first weights shrink by 4")
    for x, seen, title in ((24, 4, "After the first tile"), (384, 8, "After the second")):
        top = max(SCORES[:seen])
        weights = [2.0 ** (score - top) for score in SCORES[:seen]]
        figure.title(x, 26, title)
        for index, score in enumerate(SCORES):
            left = x + 34 * index
            colour = style.INK if index < seen else style.RULE
            figure.text(left + 15, 214, str(score), anchor="middle", colour=colour)
        for index, weight in enumerate(weights):
            colour = style.PURPLE if index < 4 else style.TEAL
            bar = figure.box(
                x + 34 * index, 198 - 128 * weight, 30, 128 * weight, "", colour, radius=0
            )
            figure.note(bar.top[0], bar.y - 10, fraction(weight), "middle")
        figure.line((x, 198), (x + 268, 198))
        figure.text(x, 244, f"maximum = {top}, sum = {sum(weights):g}")
    figure.arrow((280, 130), (370, 130), colour=style.PURPLE)
    figure.text(325, 114, "× 1/4", anchor="middle", colour=style.PURPLE)
    figure.note(
        24,
        276,
        "Below each bar is a score. The bar is its weight, 2 to the power of (score − maximum).",
    )
    return figure


def fragments() -> Drawing:
    """Two accumulators and one A operand, with the layouts of mma.cuh."""
    figure = Drawing(430, "Two accumulators side by side have the layout of one A operand")

    def lane(row: int, pair: int) -> int:
        return row % 8 * 4 + pair % 4

    panels = (
        (
            24,
            "Two accumulators of Q Kᵀ",
            style.C,
            ("left[0], [1]", "left[2], [3]", "right[0], [1]", "right[2], [3]"),
        ),
        (376, "One A operand of P V", style.A, ("p[0]", "p[1]", "p[2]", "p[3]")),
    )
    for x, title, colour, names in panels:

        def fill(row: int, pair: int, colour: str = colour) -> str:
            return style.tint(colour, 0.6 if lane(row, pair) == FOLLOWED else 0.1)

        figure.title(x, 26, title)
        grid = figure.grid(x, 66, 16, 8, (35, 18), fill=fill, label=lane)
        for index, name in enumerate(names):
            part = figure.outline(grid.cell(index % 2 * 8, index // 2 * 4, 8, 4), colour)
            y = part.bottom[1] + 13 if index % 2 else part.y - 12
            figure.text(part.top[0], y, name, anchor="middle", size=style.SMALL, mono=True)
    figure.arrow((312, 210), (368, 210), colour=style.INK)
    figure.text(340, 194, "pack", anchor="middle", size=style.SMALL, mono=True)
    figure.note(
        24,
        398,
        "16 queries down, and 16 keys across. A cell is two keys, and its number is the lane that"
        f" holds them.\nDark: what lane {FOLLOWED} holds.",
    )
    return figure


def decoding() -> Drawing:
    """One group of four heads, in step 29 and in the library."""
    figure = Drawing(330, "The library packs a group's heads into one tile, and splits their keys")
    figure.title(24, 24, "Step 29: a block for each head")
    figure.title(24, 186, "The library: a block for each part of the keys")
    for index in range(4):
        y = 44 + 30 * index
        query = figure.box(24, y, 70, 24, f"head {index}", style.A)
        keys = figure.box(124, y, 400, 24, "all of K and V", colour=style.B)
        figure.arrow(query.right, keys.left)
        figure.arrow(keys.right, figure.box(554, y, 110, 24, f"output {index}", style.C).left)
    queries = figure.box(24, 206, 70, 44, "heads\n0 to 3", style.A)
    merge = figure.box(264, 286, 120, 30, "merge", style.PURPLE)
    for index in range(4):
        keys = figure.box(124 + 101 * index, 206, 97, 44, f"part {index} of\nK and V", style.B)
        figure.arrow(keys.bottom, (merge.x + 15 + 30 * index, merge.y))
    figure.arrow(queries.right, (124, queries.right[1]))
    figure.arrow(merge.right, figure.box(554, 286, 110, 30, "outputs 0 to 3", style.C).left)
    figure.note(534, 228, "Each hands over its\nmaximum, sum\nand output.")
    return figure


def figures() -> dict[str, Drawing]:
    """The chapter's figures, by file name."""
    return {
        "29_walk": walk(),
        "29_online": online(),
        "29_fragments": fragments(),
        "29_decoding": decoding(),
    }
