"""4-bit weights: the package beside torch's own kernel for them, and beside BF16 weights."""

import itertools
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

import gemm_steps as gs
from bench.pytorch.timing import Work, microseconds

_SHAPES = (6144, 4096), (4096, 4096), (28672, 4096), (4096, 14336)  # Llama 3 8B, as N x K
_TOKENS = 1, 16, 32
_GROUP = 128

Layer = Callable[[Tensor], Tensor]


def _copies(*tensors: Tensor) -> list[list[Tensor]]:
    """Enough of them to fill L2 four times, so that every call reads its weights from memory."""
    l2_bytes = torch.cuda.get_device_properties().L2_cache_size
    count = -(-4 * l2_bytes // sum(each.nbytes for each in tensors))
    return [[each.clone() for each in tensors] for _ in range(count)]


def _layers(n: int, k: int) -> list[Layer]:
    """The same layer for the package, for torch's 4-bit kernel, and in BF16."""
    stored = torch.randint(0, 16, (n, k), device="cuda", dtype=torch.int32)
    scale = ((1 + torch.rand(n, k // _GROUP, device="cuda")) / 512).bfloat16()
    shifts = torch.arange(0, 32, 4, device="cuda", dtype=torch.int32)
    packed = gs.pack_int4((stored.view(n, -1, 8) << shifts).sum(-1, dtype=torch.int32), scale)
    ours = itertools.cycle(_copies(packed.weights, packed.scales))

    pairs = (stored[:, ::2] << 4 | stored[:, 1::2]).to(torch.uint8)
    scales_and_zeros = torch.stack([scale.T, torch.zeros_like(scale.T)], -1)
    theirs = itertools.cycle(_copies(torch._convert_weight_to_int4pack(pairs, 8), scales_and_zeros))
    wide = itertools.cycle(_copies((stored - 8) * scale.repeat_interleave(_GROUP, 1)))

    def with_the_package(x: Tensor) -> Tensor:
        weights, scales = next(ours)
        return gs.int4_linear(x, gs.PackedInt4(weights, scales, n))

    def with_torch(x: Tensor) -> Tensor:
        weights, scales = next(theirs)
        return torch._weight_int4pack_mm(x, weights, _GROUP, scales)

    return [with_the_package, with_torch, lambda x: torch.nn.functional.linear(x, *next(wide))]


def _times(layers: list[Layer], x: Tensor) -> list[float]:
    *results, expected = (layer(x).float() for layer in layers)
    if not all((got - expected).norm() < 0.01 * expected.norm() for got in results):
        raise SystemExit(f"error: 4-bit weights differ from BF16 ones for {tuple(x.shape)}")
    works: list[Work] = [partial(layer, x) for layer in layers]
    return microseconds(works, graph=True)


def report() -> None:
    """Prints a table. A ratio is torch's time over the package's."""
    head = f"{'gs':>9}{'int4pack':>10}{'ratio':>7}{'BF16':>10}{'ratio':>7}"
    print(f"\n{'4 bits, in a graph, in us':28}{head}")
    for n, k in _SHAPES:
        layers = _layers(n, k)
        for m in _TOKENS:
            ours, *others = _times(layers, torch.randn(m, k, device="cuda", dtype=torch.bfloat16))
            cells = "".join(f"{other:10.1f}{other / ours:7.2f}" for other in others)
            print(f"{f'int4 {m}x{n}x{k}':28}{ours:9.1f}{cells}", flush=True)
