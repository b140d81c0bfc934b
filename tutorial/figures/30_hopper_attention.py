"""Chapter 30: one SM's work on two tiles of keys, with and without the overlaps."""

from tools.book.drawing import Drawing, Span
from tools.plot import style

# An illustration at a depth of 128. Times count one consumer's products, of 512 cycles each.
MAXIMUM, WEIGHTS = 0.8, 1.2
UNIT = 45  # pixels
COLOURS = style.BLUE, style.ORANGE


def tracks(overlap: bool) -> dict[str, list[Span]]:
    """The tensor cores' products, and each consumer's softmax."""
    consumers: list[list[Span]] = [[], []]
    cores: list[Span] = []
    now = 0.0
    for tile in 1, 2:
        for consumer, colour in enumerate(COLOURS):
            start = now + 2 * consumer
            cores.append((start, start + 1, colour, f"S{tile}"))
            cores.append((start + 1, start + 2, colour, f"P{tile - 1} V"))
            middle = start + 2 if overlap else now + 4 + MAXIMUM
            consumers[consumer].append((middle - MAXIMUM, middle, colour, "max"))
            consumers[consumer].append((middle, middle + WEIGHTS, colour, f"P{tile}"))
        now += 4
        if not overlap:
            cores.append((now, now + MAXIMUM + WEIGHTS, style.BAD, "idle"))
            now += MAXIMUM + WEIGHTS
    return {"tensor cores": cores, "consumer 0": consumers[0], "consumer 1": consumers[1]}


def figures() -> dict[str, Drawing]:
    """The chapter's figures, by file name."""
    figure = Drawing(392, "The softmax runs while the tensor cores work on other products")
    figure.title(20, 26, "No overlap: four products, and then both softmaxes")
    figure.timeline(112, 46, tracks(overlap=False), UNIT)
    figure.title(20, 188, "Both overlaps: the softmaxes run under the products")
    figure.timeline(112, 208, tracks(overlap=True), UNIT)
    figure.note(
        20,
        346,
        "S1 is the product that gives tile 1's scores, and the box P1 computes its weights.",
    )
    figure.note(
        20, 366, "P0 V is the second product of tile 0. A product has its consumer's colour."
    )
    return {"30_timeline": figure}
