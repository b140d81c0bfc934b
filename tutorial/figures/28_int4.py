"""Chapter 28: the least time of a layer against its tokens, and how a lane widens its word."""

from matplotlib.figure import Figure

from tools.book.drawing import Drawing
from tools.book.results import lab, machine
from tools.plot import style
from tools.plot.axes import log_axis

WEIGHTS = 28672 * 4096
FOLLOWED = 5  # the lane that the text follows
NAMES = "abcdefgh"  # its weights, from the lowest nibble up
COLOURS = style.BLUE, style.ORANGE, style.GREEN, style.PURPLE  # of the four registers
MASKS = "word & 0x000f000f", "word & 0x00f000f0", "word >> 8 & 0x000f000f", "word >> 8 & 0x00f000f0"


def least_time(tokens: float, bits: float, instruction: str) -> float:
    """In microseconds: the longer of reading the weights and of multiplying by them."""
    reading = WEIGHTS * bits / 8 / lab("ceilings", "memory/DRAM", "gb_per_s") / 1e3
    multiplying = (
        2 * tokens * WEIGHTS / lab("ceilings", f"arithmetic/{instruction}", "tflops") / 1e6
    )
    return max(reading, multiplying)


def roofline() -> Figure:
    """The roofline of one layer, as a time."""
    figure = style.new_plot(360)
    axes = figure.subplots()
    tokens = [2 ** (step / 16) for step in range(9 * 16 + 1)]
    for bits, instruction, colour, label in (
        (16, "wgmma", style.CUBLAS, "16-bit weights, on wgmma"),
        (4.125, "mma.sync", style.ORANGE, "4-bit weights, on mma.sync"),
    ):
        axes.plot(tokens, [least_time(m, bits, instruction) for m in tokens], color=colour)
        axes.text(1.1, 1.06 * least_time(1, bits, instruction), label, color=colour)
    wide, narrow = least_time(1, 16, "wgmma"), least_time(1, 4.125, "mma.sync")
    for time, text in (
        (narrow, "compute-bound\nfrom M = {:.0f}"),
        (wide, "no gain\nfrom M = {:.0f}"),
    ):
        m = time / least_time(1, 0, "mma.sync")
        axes.plot(m, time, "o", color=style.INK, markersize=7)
        axes.text(1.08 * m, 0.96 * time, text.format(m), va="top")
    arrow = {"arrowstyle": "<->", "color": style.INK}
    axes.annotate("", (12, narrow), (12, wide), arrowprops=arrow)
    axes.text(12.8, (wide * narrow) ** 0.5, f"{wide / narrow:.1f} times", va="center")
    log_axis(axes.xaxis, [2**power for power in range(10)])
    log_axis(axes.yaxis, [10, 20, 50, 100, 200])
    axes.set(xlim=(1, 512), ylim=(9, 220), xlabel="M: tokens", ylabel="Microseconds, at least")
    axes.set_title(f"Weights of 28672 × 4096, at the ceilings of an {machine()}")
    return figure


def place_of(nibble: int) -> tuple[int, int]:
    """The row and the column of the fragment that a nibble of the followed lane's word holds."""
    half, register = divmod(nibble, 4)
    return FOLLOWED // 4 + register % 2 * 8, FOLLOWED % 4 * 2 + half + register // 2 * 8


def widening() -> Drawing:
    """From a word to a fragment."""
    figure = Drawing(420, "Four masks take a lane's eight weights from one word to four registers")
    figure.title(20, 26, f"Lane {FOLLOWED}'s word: 8 nibbles")
    word = figure.grid(
        84,
        68,
        1,
        8,
        30,
        fill=lambda _, col: style.tint(COLOURS[(7 - col) % 4], 0.4),
        label=lambda _, col: NAMES[7 - col],
        size=style.TEXT,
    )
    figure.note(word.x, 56, "bit 31")
    figure.note(word.x + word.width, 56, "bit 0", "end")
    figure.arrow((word.bottom[0], 104), (word.bottom[0], 124))
    for register, (colour, mask) in enumerate(zip(COLOURS, MASKS, strict=True)):
        y = 150 + 58 * register
        kept = {7 - register % 2: NAMES[register], 3 - register % 2: NAMES[register + 4]}
        figure.text(word.x, y - 11, mask, size=style.SMALL, mono=True)
        bits = figure.grid(word.x, y, 1, 8, 30)
        for col in range(8):
            cell = bits.cell(0, col)
            if col in kept:
                figure.box(cell.x, cell.y, 30, 30, kept[col], colour, fill=style.tint(colour, 0.4))
            else:
                figure.note(cell.centre[0], cell.centre[1], "0", "middle")
        for half in 0, 4:
            figure.outline(bits.cell(0, half, 1, 4), style.MUTED)
        figure.text(word.x - 10, y + 15, f"to[{register}]", anchor="end", mono=True)
    figure.note(
        20,
        386,
        "Each half of a register is a tiny 16-bit float.\n"
        "One multiply-add finishes both floats of a register.",
    )

    figure.title(380, 26, "Where mma.sync expects them")
    held = {place_of(nibble): nibble for nibble in range(8)}
    fragment = figure.grid(
        396,
        82,
        16,
        16,
        17,
        fill=lambda *at: style.tint(COLOURS[held[at] % 4], 0.4) if at in held else None,
        label=lambda *at: NAMES[held[at]] if at in held else None,
    )
    for register, colour in enumerate(COLOURS):
        figure.outline(fragment.cell(register % 2 * 8, register // 2 * 8, 8, 8), style.MUTED)
        x, y = fragment.cell(register % 2 * 8 + 5, register // 2 * 8, 1, 8).centre
        figure.text(x, y, f"to[{register}]", anchor="middle", colour=colour, mono=True, bold=True)
    figure.note(fragment.top[0], 52, "16 values of k", "middle")
    for col in sorted({col for _, col in held})[::2]:
        figure.note(fragment.cell(0, col).top[0], fragment.y - 10, str(col), "middle")
    for row in sorted({row for row, _ in held}):
        figure.note(fragment.x - 6, fragment.cell(row, 0).left[1], f"row {row}", "end")
    figure.note(
        fragment.x, 386, "A fragment is 16 × 16 weights. The other\n31 lanes hold its other cells."
    )
    return figure


def figures() -> dict[str, Drawing | Figure]:
    """The chapter's figures, by file name."""
    return {"28_roofline": roofline(), "28_widening": widening()}
