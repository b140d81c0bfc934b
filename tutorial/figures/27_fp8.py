"""Chapter 27: the scales of a product in blocks, and what promotion costs the tensor cores."""

from tools.book.drawing import Drawing, Span
from tools.plot import style

STAGE = 2  # the block of K that the first figure picks out
MULTIPLY, PROMOTE = 4.0, 2.0  # an illustration: promoting takes less time than multiplying


def scales() -> Drawing:
    """Which scales belong to one stage, and where they meet its partial sums."""
    figure = Drawing(404, "A stage's partial sums are multiplied by two scales, and promoted")
    figure.title(20, 26, "Each cell has one scale")
    a = figure.grid(
        70, 74, 8, 4, (48, 12), fill=lambda _, col: style.tint(style.A) if col == STAGE else None
    )
    b = figure.grid(
        400, 74, 2, 4, 48, fill=lambda _, col: style.tint(style.B) if col == STAGE else None
    )
    figure.text(a.x, 58, "A, activations: 1 × 128", colour=style.A)
    figure.text(b.x, 58, "B, weights: 128 × 128", colour=style.B)
    for grid, rows, cell in (a, "M", a.cell(2, STAGE)), (b, "N", b.cell(0, STAGE)):
        figure.outline(cell)
        figure.note(grid.x - 8, grid.centre[1], rows, "end")
        figure.note(grid.x + 24, grid.y + grid.height + 12, "K →", "middle")
        figure.note(cell.centre[0], grid.y + grid.height + 12, "a stage", "middle")

    figure.title(20, 226, "For one element of C, in each stage")
    products = figure.box(20, 250, 130, 64, "128 products\nof E4M3 values", style.GREY)
    partial = figure.box(186, 250, 130, 64, "partial sum\n13 fraction bits", style.COMPUTE)
    scaled = figure.box(364, 250, 130, 64, "× A's scale\n× B's scale", style.GREY)
    total = figure.box(530, 250, 130, 64, "+ total\n23 fraction bits", style.C)
    for left, right in (products, partial), (partial, scaled), (scaled, total):
        figure.arrow(left.right, right.left)
    for first, last, who, what in (
        (products, partial, "Tensor cores", "four wgmma, starting from zero"),
        (scaled, total, "FP32 lanes", "one multiply-add: the promotion"),
    ):
        end = last.x + last.width
        figure.line((first.x, 326), (first.x, 334), (end, 334), (end, 326))
        figure.text((first.x + end) / 2, 354, who, anchor="middle", bold=True)
        figure.note((first.x + end) / 2, 376, what, "middle")
    return figure


def tracks(consumers: int) -> dict[str, list[Span]]:
    """Four pieces, taken in turn. A consumer must promote before it multiplies again."""
    spans: list[list[Span]] = [[] for _ in range(consumers)]
    cores: list[Span] = []
    now = 0.0
    for piece in range(4):
        mine = spans[piece % consumers]
        if mine and mine[-1][1] > now:
            cores.append((now, mine[-1][1], style.BAD, "idle"))
            now = mine[-1][1]
        done = now + MULTIPLY
        mine += [(now, done, style.COMPUTE, "multiply"), (done, done + PROMOTE, style.C, "add")]
        cores.append((now, done, style.COMPUTE, "busy"))
        now = done
    return {**{f"consumer {i}": each for i, each in enumerate(spans)}, "tensor cores": cores}


def turns() -> Drawing:
    """One consumer leaves gaps, and a second one fills them."""
    figure = Drawing(336, "While one consumer promotes, the tensor cores multiply for the other")
    figure.title(20, 26, "One consumer: the tensor cores wait for each promotion")
    figure.timeline(112, 46, tracks(1), 22)
    figure.title(20, 156, "Two consumers: each promotes while the other multiplies")
    figure.timeline(112, 176, tracks(2), 22)
    figure.note(
        20, 316, 'Not to scale: a promotion, marked "add", takes a quarter as long as the products.'
    )
    return figure


def figures() -> dict[str, Drawing]:
    """The chapter's figures, by file name."""
    return {"27_scales": scales(), "27_turns": turns()}
