"""Times gs.fp8_linear beside torch's own FP8 product, and beside the same layer in BF16."""

from functools import partial

import torch
from torch import Tensor

import gemm_steps as gs
from bench.pytorch.timing import microseconds

_SHAPES = (4096, 4096, 4096), (4096, 7168, 16384), (32, 28672, 8192)
_SCALINGS = {"rows": ((1, None), (1, None)), "blocks": ((1, 128), (128, 128))}


def _torch_layer(x: Tensor, x_scale: Tensor, weight: Tensor, weight_scale: Tensor) -> Tensor:
    return torch._scaled_mm(x, weight.T, x_scale, weight_scale.T, out_dtype=torch.bfloat16)


def _row(shape: tuple[int, int, int], scaling: str) -> str:
    m, n, k = shape
    x, weight = (torch.randn(rows, k, device="cuda", dtype=torch.bfloat16) for rows in (m, n))
    for_x, for_weight = _SCALINGS[scaling]
    values, scales = gs.quantize_fp8(x, for_x)
    weights = gs.quantize_fp8(weight, for_weight)
    # torch takes the activations' scales for blocks only column-major.
    by_column = scales.T.contiguous().T if scaling == "blocks" else scales
    works = [
        partial(gs.fp8_linear, values, scales, *weights),
        partial(_torch_layer, values, by_column, *weights),
        partial(torch.nn.functional.linear, x, weight),
    ]
    got, expected, unquantized = (work().float() for work in works)
    if not (got - expected).norm() < 0.01 * expected.norm():
        raise SystemExit(f"error: fp8_linear with scales for {scaling} differs from torch's result")
    error = (got - unquantized).norm() / unquantized.norm()
    ours, *others = microseconds(works, graph=True)
    cells = "".join(f"{other:10.1f}{other / ours:7.2f}" for other in others)
    return f"{f'fp8 {scaling} {m}x{n}x{k}':28}{ours:9.1f}{cells}{error:9.1%}"


def report() -> None:
    """Prints a table, on a GPU that runs step 27. The error is against the layer in BF16."""
    if torch.cuda.get_device_capability() != (9, 0):
        return
    head = f"{'FP8 in a CUDA graph, in us':28}{'gs':>9}{'torch':>10}{'ratio':>7}{'BF16':>10}"
    lines = [_row(shape, scaling) for scaling in _SCALINGS for shape in _SHAPES]
    print("", f"{head}{'ratio':>7}{'error':>9}", *lines, sep="\n", flush=True)
