"""Chapter 31: seven tiles on four SMs, as whole tiles and with the last wave shared out."""

from itertools import groupby

from tools.book.drawing import Drawing, Span
from tools.plot import style

SMS, TILES, K_TILES = 4, 7, 8
SHARED = TILES % SMS
WHOLE = TILES - SHARED
RUN = SHARED * K_TILES // SMS
COLOURS = (style.ORANGE, style.BLUE, style.GREEN)  # of the shared tiles
LEFT, UNIT = 80, 36  # pixels


def first_wave(sm: int) -> Span:
    """The whole tile with which an SM starts."""
    return 0, K_TILES, style.MUTED, f"tile {sm}"


def pieces(sharer: int) -> list[Span]:
    """A sharer's run, cut where it passes from one tile to the next."""
    spans: list[Span] = []
    time = K_TILES
    run = range(RUN * sharer, RUN * (sharer + 1))
    for tile, places in groupby(run, lambda place: place // K_TILES):
        length = len(list(places))
        spans.append((time, time + length, COLOURS[tile], f"slot {sharer + tile}"))
        time += length
    return spans


def figures() -> dict[str, Drawing]:
    """The chapter's figures, by file name."""
    figure = Drawing(520, "Stream-K cuts the last wave's K tiles into equal runs")
    figure.title(20, 24, "Whole tiles: one SM idles through the last wave")
    before = {f"SM {sm}": [first_wave(sm)] for sm in range(SMS)}
    for tile, colour in enumerate(COLOURS):
        before[f"SM {tile}"].append((K_TILES, 2 * K_TILES, colour, f"tile {WHOLE + tile}"))
    figure.timeline(LEFT, 44, before, UNIT)

    figure.title(20, 216, f"The line: {SHARED} tiles of {K_TILES} K tiles, in {SMS} runs of {RUN}")
    line = figure.grid(
        LEFT,
        258,
        1,
        SHARED * K_TILES,
        (24, 28),
        fill=lambda _, place: style.tint(COLOURS[place // K_TILES], 0.3),
        label=lambda _, place: place,
    )
    for tile in range(SHARED):
        figure.note(
            line.cell(0, tile * K_TILES, 1, K_TILES).top[0], 246, f"tile {WHOLE + tile}", "middle"
        )
    for sharer in range(SMS):
        run = figure.outline(line.cell(0, sharer * RUN, 1, RUN))
        figure.note(run.bottom[0], 300, f"sharer {sharer}", "middle")

    figure.title(20, 346, "Stream-K: one run for each SM, and then the fix-up")
    end = K_TILES + RUN
    fix_up = (end, end + 1.4, style.INK, "fix-up")
    after = {f"SM {sm}": [first_wave(sm), *pieces(sm), fix_up] for sm in range(SMS)}
    figure.timeline(LEFT, 366, after, UNIT)
    return {"31_stream_k": figure}
