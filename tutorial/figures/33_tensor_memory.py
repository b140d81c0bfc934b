"""Chapter 33: the way from the stages to C, and which warp directs each part of it."""

from tools.book.drawing import Drawing
from tools.book.source import const
from tools.plot import style

LANES, COLUMNS = 128, 512  # of tensor memory


def figures() -> dict[str, Drawing]:
    """The chapter's figures, by file name."""
    warps, used = const("33", "kEpilogueWarps"), const("33", "kBlockN")
    figure = Drawing(400, "Operands and sums reach the tensor cores without passing through a warp")

    source = figure.box(20, 50, 90, 56, "A and B", style.LOAD)
    stages = figure.box(230, 50, 150, 56, "stages in\nshared memory", style.LOAD)
    cores = figure.box(520, 50, 140, 56, "tensor cores", style.COMPUTE)
    figure.arrow(source.right, stages.left, colour=style.LOAD, width=2.5)
    figure.arrow(stages.right, cores.left, colour=style.COMPUTE, width=2.5)
    for x, instruction, who in ((170, "TMA", "producer"), (450, "tcgen05.mma", "consumer")):
        figure.text(x, 64, instruction, anchor="middle", size=style.SMALL, mono=True)
        figure.note(x, 28, f"started by the {who}: one thread", "middle")

    rows = LANES // warps
    memory = figure.grid(
        260,
        180,
        warps,
        COLUMNS // used,
        (200, 40),
        fill=lambda _, col: None if col else style.tint(style.COMPUTE),
        label=lambda row, col: None if col else f"lanes {rows * row} to {rows * (row + 1) - 1}",
    )
    figure.arrow(cores.bottom, (590, 144), (360, 144), (360, 180), colour=style.COMPUTE, width=2.5)
    figure.note(475, 132, "adds to the sums", "middle")
    figure.note(memory.cell(0, 0).top[0], 354, f"{used} columns: the tile of C", "middle")
    figure.note(memory.cell(0, 1).top[0], 354, "not allocated", "middle")
    figure.text(460, 378, f"Tensor memory: {LANES} lanes of {COLUMNS} columns", anchor="middle")

    result = figure.box(20, 180, 36, 160, "C", style.STORE)
    for warp in range(warps):
        box = figure.box(92, 184 + 40 * warp, 76, 32, f"warp {warp}", style.STORE, size=style.SMALL)
        figure.arrow(memory.cell(warp, 0).left, box.right, colour=style.STORE)
        figure.arrow(box.left, (result.right[0], box.left[1]), colour=style.STORE)
    figure.text(214, 184, "tcgen05.ld", anchor="middle", size=style.SMALL, mono=True)
    figure.note(130, 354, "the epilogue warps", "middle")
    return {"33_tensor_memory": figure}
