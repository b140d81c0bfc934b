"""4-bit weights: the package beside torch's own kernel for them, and beside BF16 weights."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

import gemm_steps as gs
from bench.pytorch.timing import Work, copies, microseconds

_SHAPES = (4096, 4096), (28672, 4096), (4096, 14336)  # Llama 3 8B, as N x K
_TOKENS = 1, 16, 128, 1024, 4096
_FEW_TOKENS = 16  # which are all that torch's 4-bit kernel is meant for
_GROUP = 128

Layer = Callable[[Tensor], Tensor]


def _layers(n: int, k: int) -> list[Layer]:
    """The same layer for the package, in BF16, and for torch's 4-bit kernel."""
    stored = torch.randint(0, 16, (n, k), device="cuda", dtype=torch.int32)
    scale = ((1 + torch.rand(n, k // _GROUP, device="cuda")) / 512).bfloat16()
    shifts = torch.arange(0, 32, 4, device="cuda", dtype=torch.int32)
    packed = gs.pack_int4((stored.view(n, -1, 8) << shifts).sum(-1, dtype=torch.int32), scale)
    ours = copies(packed.weights, packed.scales)

    pairs = (stored[:, ::2] << 4 | stored[:, 1::2]).to(torch.uint8)
    scales_and_zeros = torch.stack([scale.T, torch.zeros_like(scale.T)], -1)
    theirs = copies(torch._convert_weight_to_int4pack(pairs, 8), scales_and_zeros)
    wide = copies((stored - 8) * scale.repeat_interleave(_GROUP, 1))

    def with_the_package(x: Tensor) -> Tensor:
        weights, scales = next(ours)
        return gs.int4_linear(x, gs.PackedInt4(weights, scales, n))

    def with_torch(x: Tensor) -> Tensor:
        weights, scales = next(theirs)
        return torch._weight_int4pack_mm(x, weights, _GROUP, scales)

    return [with_the_package, lambda x: torch.nn.functional.linear(x, *next(wide)), with_torch]


def _times(layers: list[Layer], x: Tensor) -> list[float]:
    results = [layer(x).float() for layer in layers]
    expected = results[1]
    if not all((got - expected).norm() < 0.01 * expected.norm() for got in results):
        raise SystemExit(f"error: 4-bit weights differ from BF16 ones for {tuple(x.shape)}")
    works: list[Work] = [partial(layer, x) for layer in layers]
    return microseconds(works, graph=True)


def report() -> None:
    """Prints a table. A ratio is torch's time over the package's."""
    head = f"{'gs':>9}{'BF16':>10}{'ratio':>7}{'int4pack':>10}{'ratio':>7}"
    print(f"\n{'4 bits, in a graph, in us':28}{head}")
    for n, k in _SHAPES:
        layers = _layers(n, k)
        for m in _TOKENS:
            x = torch.randn(m, k, device="cuda", dtype=torch.bfloat16)
            ours, *others = _times(layers if m <= _FEW_TOKENS else layers[:2], x)
            cells = "".join(f"{other:10.1f}{other / ours:7.2f}" for other in others)
            print(f"{f'int4 {m}x{n}x{k}':28}{ours:9.1f}{cells}", flush=True)
