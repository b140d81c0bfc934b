"""Chapter 34: what each block of a pair holds, and an epilogue under the next mainloop."""

from tools.book.drawing import Drawing, Span
from tools.book.source import const
from tools.plot import style

# An illustration: a real multiplication is far longer than the store.
MULTIPLY, STORE, TILES = 3.0, 1.3, 3


def pair() -> Drawing:
    """The product of one stage, with each part marked by the block that holds it."""
    rows, cols = const("34", "kBlockM"), const("34", "kBlockN")
    figure = Drawing(400, "Each block holds half of B's tile, and is given the other half")
    for rank in range(2):
        figure.box(280 + 130 * rank, 40, 130, 64, f"in block {rank}", style.B)
        figure.box(176, 120 + 130 * rank, 88, 130, f"in block {rank}", style.A)
        sums = f"block {rank}'s tensor memory\n{rows} × {cols}"
        figure.box(280, 120 + 130 * rank, 260, 130, sums, style.COMPUTE)
    figure.text(410, 24, "B's tile", anchor="middle", bold=True)
    figure.text(220, 104, "A's tiles", anchor="middle", bold=True)
    figure.note(552, 72, "both SMs\nuse both halves")
    figure.note(164, 250, "each SM uses\nonly its own", "end")
    return figure


def tracks(buffers: int) -> dict[str, list[Span]]:
    """A mainloop starts when the last one has ended, and its own buffer has been read."""
    products: list[Span] = []
    stores: list[Span] = []
    for tile in range(TILES):
        free = stores[tile - buffers][1] if tile >= buffers else 0
        start = max(free, products[-1][1] if products else 0)
        end = start + MULTIPLY
        products.append((start, end, style.COMPUTE, f"into buffer {tile % buffers}"))
        stores.append((end, end + STORE, style.STORE, f"from {tile % buffers}"))
    return {"tensor cores": products, "epilogue": stores}


def figures() -> dict[str, Drawing]:
    """The chapter's figures, by file name."""
    timeline = Drawing(310, "With two buffers, a tile of C is stored while the next is multiplied")
    timeline.title(20, 26, "One buffer of sums")
    timeline.timeline(104, 46, tracks(1), 43)
    timeline.title(20, 156, "Two buffers")
    timeline.timeline(104, 176, tracks(2), 43)
    timeline.note(20, 286, "Three tiles of C. A sketch, and not a measurement.")
    return {"34_pair": pair(), "34_buffers": timeline}
