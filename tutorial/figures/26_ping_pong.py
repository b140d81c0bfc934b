"""Chapter 26: one SM's work on four tiles of C, with consumers that cooperate or take turns."""

from tools.book.drawing import Drawing, Span
from tools.plot import style

# An illustration of a short K. A consumer that finishes a tile alone takes twice as long.
TILES, MULTIPLY, FINISH_TOGETHER = 4, 3.0, 1.25
UNIT = 32  # pixels


def tracks(ping_pong: bool) -> dict[str, list[Span]]:
    """The bars of the two consumers, and of the tensor cores that they share."""
    consumers: list[list[Span]] = [[], []]
    cores: list[Span] = []
    now = 0.0
    for tile in range(TILES):
        done = now + MULTIPLY
        finished = done + FINISH_TOGETHER * (2 if ping_pong else 1)
        for spans in [consumers[tile % 2]] if ping_pong else consumers:
            spans.append((now, done, style.COMPUTE, f"multiply tile {tile}"))
            spans.append((done, finished, style.STORE, "finish"))
        cores.append((now, done, style.COMPUTE, "busy"))
        if ping_pong and tile + 1 < TILES:
            now = done
        else:
            cores.append((done, finished, style.BAD, "idle"))
            now = finished
    return {"consumer 0": consumers[0], "consumer 1": consumers[1], "tensor cores": cores}


def figures() -> dict[str, Drawing]:
    """The chapter's figures, by file name."""
    figure = Drawing(372, "In ping-pong, one consumer multiplies while the other finishes a tile")
    figure.title(20, 26, "Cooperative: each consumer has half of every tile")
    figure.timeline(112, 46, tracks(ping_pong=False), UNIT)
    figure.title(20, 188, "Ping-pong: each consumer has every other tile")
    figure.timeline(112, 208, tracks(ping_pong=True), UNIT)
    figure.note(20, 348, "One SM, with a short K. The producer loads the same stages in both.")
    return {"26_timeline": figure}
