"""FP8: the product beside torch's own, and the whole layer from BF16 input beside one in BF16."""

import torch
from torch import Tensor

import gemm_steps as gs
from bench.pytorch.timing import Work, copies, microseconds

_SHAPES = (16, 4096, 4096), (16, 14336, 4096), (4096, 4096, 4096), (4096, 4096, 14336)
_SCALINGS = {"rows": ((1, None), (1, None)), "blocks": ((1, 128), (128, 128))}


def _scaled_mm(x: Tensor, x_scale: Tensor, weight: Tensor, weight_scale: Tensor) -> Tensor:
    return torch._scaled_mm(x, weight.T, x_scale, weight_scale.T, out_dtype=torch.bfloat16)


def _row(shape: tuple[int, int, int], scaling: str) -> str:
    m, n, k = shape
    x, weight = (torch.randn(rows, k, device="cuda", dtype=torch.bfloat16) for rows in (m, n))
    for_x, for_weight = _SCALINGS[scaling]
    values, scales = gs.quantize_fp8(x, for_x)
    narrow, wide = copies(*gs.quantize_fp8(weight, for_weight)), copies(weight)
    # torch takes the activations' scales for blocks only column-major.
    by_column = scales.T.contiguous().T if scaling == "blocks" else scales
    works: list[Work] = [
        lambda: gs.fp8_linear(values, scales, *next(narrow)),
        lambda: _scaled_mm(values, by_column, *next(narrow)),
        lambda: gs.fp8_linear(*gs.quantize_fp8(x, for_x), *next(narrow)),
        lambda: torch.nn.functional.linear(x, *next(wide)),
    ]
    _, expected, got, unquantized = (torch.as_tensor(work()).float() for work in works)
    if not (got - expected).norm() < 0.01 * expected.norm():
        raise SystemExit(f"error: fp8_linear with scales for {scaling} differs from torch's result")
    error = (got - unquantized).norm() / unquantized.norm()
    product, theirs, layer, plain = microseconds(works, graph=True)
    cells = f"{product:9.1f}{theirs:10.1f}{theirs / product:7.2f}"
    cells += f"{layer:10.1f}{plain:8.1f}{plain / layer:7.2f}{error:8.1%}"
    return f"{f'fp8 {scaling} {m}x{n}x{k}':28}{cells}"


def report() -> None:
    """Prints a table, on a GPU that runs step 27. The error is against the layer in BF16."""
    if torch.cuda.get_device_capability() != (9, 0):
        return
    head = (
        f"{'product':>9}{'torch':>10}{'ratio':>7}{'layer':>10}{'BF16':>8}{'ratio':>7}{'error':>8}"
    )
    lines = [_row(shape, scaling) for scaling in _SCALINGS for shape in _SHAPES]
    print("", f"{'FP8 in a CUDA graph, in us':28}{head}", *lines, sep="\n", flush=True)
