"""Tables of the grouped products' runs."""

from collections.abc import Iterator

from tools.book.markdown import markdown_table
from tools.book.results import machine, rows, size_text
from tools.results import DEFAULT_GPU, Speed, shape_text

# The rows and columns of the suite `experts`. The suite `gradients` has the same rows.
MODELS = ("Qwen3-30B-A3B", "Mixtral 8x7B", "DeepSeek-V3", "gpt-oss-120b")
PROJECTIONS = [f"{model}, {projection}" for model in MODELS for projection in ("up", "down")]
TOKENS = (16, 512, 4096)


def _cell(speed: Speed) -> str:
    """The ratio to cuBLAS, and how near the kernel is to what bounds the problem."""
    of_dram = f"{speed['percent_of_bandwidth']:.0f}%"
    near = of_dram if speed["memory_bound"] else f"{speed.tflops:.0f} TFLOPS"
    return f"{speed['ratio_to_cublas']:.2f} ({near})"


def experts_table(step: str, gpu: str = DEFAULT_GPU) -> str:
    """A step's ratios to cuBLAS on the suites `experts` and `gradients`."""
    products = rows(step, "grouped", gpu=gpu)
    by_weights = [products[i : i + len(TOKENS)] for i in range(0, len(products), len(TOKENS))]
    gradients = rows(step, "grouped_gradients", gpu=gpu)
    cells = [
        [name, shape_text(speeds[0].shape[1:], " × "), *map(_cell, [*speeds, gradient])]
        for name, speeds, gradient in zip(PROJECTIONS, by_weights, gradients, strict=True)
    ]
    head = [machine("gpu", "grouped", gpu), "N × K", *(f"{count} tokens" for count in TOKENS)]
    return markdown_table([*head, f"Gradient, {TOKENS[-1]}"], cells, left=2)


def _equal_pairs(gpu: str) -> Iterator[tuple[str, Speed, Speed]]:
    """Each layout and problem, as step 24's batch and as step 32's equal groups."""
    for layout in ("nn", "nt", "tn"):
        batches = rows("24", f"grouped_batch_{layout}", gpu=gpu)
        groups = rows("32", f"grouped_equal_{layout}", gpu=gpu)
        for batch, grouped in zip(batches, groups, strict=True):
            yield layout, batch, grouped


def equal_groups_table(gpu: str = DEFAULT_GPU) -> str:
    """The times of step 24 and of step 32 on the same products."""
    cells = [
        [
            f"{batch['batch']:.0f} of {size_text(batch.shape)}, {layout}",
            f"{1e3 * batch['real_time']:.0f}",
            f"{1e3 * grouped['real_time']:.0f}",
            f"{grouped.tflops / batch.tflops:.2f}",
        ]
        for layout, batch, grouped in _equal_pairs(gpu)
    ]
    where = f"{machine('gpu', 'grouped_equal_nn', gpu)}, M × N × K"
    return markdown_table([where, "Step 24, µs", "Step 32, µs", "Of step 24's speed"], cells)


def equal_groups_worst(gpu: str = DEFAULT_GPU) -> float:
    """The lowest ratio in that table."""
    return min(grouped.tflops / batch.tflops for _, batch, grouped in _equal_pairs(gpu))
