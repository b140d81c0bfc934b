"""Linear layers with 4-bit weights, for inference."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling

from gemm_steps._checks import DTYPES, check_inference, check_tensors
from gemm_steps._library import binding

_16_BITS = (torch.bfloat16, torch.float16)
GROUP = 128  # neighbours in a row that share a scale
_STRIP = 16  # rows that are packed together
_PIECE = _STRIP * GROUP // 8  # the words of one strip in one group


class PackedInt4(NamedTuple):
    """A layer's weights in the order in which the kernel reads them."""

    weights: Tensor  # int32, (groups, strips, 256)
    scales: Tensor  # (groups, strips, 16)
    out_features: int

    def to(self, *args: Any, **kwargs: Any) -> "PackedInt4":
        """As `Tensor.to`. Another type rounds the scales, and leaves the weights as they are."""
        scales = self.scales.to(*args, **kwargs)
        return PackedInt4(self.weights.to(scales.device), scales, self.out_features)


def pack_int4(
    weight_packed: Tensor,
    weight_scale: Tensor,
    *,
    weight_shape: Tensor | None = None,
    weight_zero_point: Tensor | None = None,
    weight_g_idx: Tensor | None = None,
) -> PackedInt4:
    """Reorders a layer of a compressed-tensors checkpoint for `int4_linear`, on its own device.

    `weight_packed` is int32 of (N, K/8), and `weight_scale` is (N, K/128) in the activations' type.
    Pass the layer's other tensors too, if it has any: they are checked to change nothing.
    """
    n, groups = _check_checkpoint(weight_packed, weight_scale, weight_shape)
    _check_symmetric(weight_zero_point)
    _check_in_order(weight_g_idx, groups)

    strips = -(-n // _STRIP)
    padding = (0, 0, 0, strips * _STRIP - n)
    words = torch.nn.functional.pad(weight_packed, padding)
    scales = torch.nn.functional.pad(weight_scale.detach(), padding)

    # include/int4_linear.cuh does the same in C++. Each byte of a word goes to one of four lanes,
    # where its two weights lie 16 bits apart, as they will in a register.
    pairs = torch.stack([words >> shift for shift in (0, 8, 16, 24)], -1)
    apart = pairs & 0x0F | (pairs & 0xF0) << 12
    # The columns are now: group, which 64 of 128, which 16 of 64, which 8 of 16, and lane.
    left, right = apart.reshape(strips, 2, 8, groups, 2, 4, 2, 4).unbind(-2)
    upper, lower = (left | right << 8).unbind(1)
    weights = (upper | lower << 4).permute(2, 0, 3, 1, 5, 4).reshape(groups, strips, _PIECE)
    scales = scales.reshape(strips, 2, 8, groups).permute(3, 0, 2, 1)
    return PackedInt4(weights.contiguous(), scales.reshape(groups, strips, _STRIP).contiguous(), n)


def quantize_int4(weight: Tensor) -> PackedInt4:
    """Rounds a weight of (N, K) to the nearest of 16 levels in each group of 128, and packs it.

    A group's levels are -8 to 7 times its scale, which is its largest magnitude over 7.5. Scales
    have the weight's type, or bfloat16 for float32. A weight that is not finite makes its row NaN.
    """
    check_tensors(weight=weight)
    if weight.dtype not in DTYPES:
        raise TypeError(f"weight must be bfloat16, float16 or float32, not {weight.dtype}")
    if weight.dim() != 2 or weight.shape[1] % GROUP != 0:
        shape = tuple(weight.shape)
        raise ValueError(f"weight must be (N, K), with K whole groups of {GROUP}, but is {shape}")

    n, k = weight.shape
    groups = weight.detach().float().unflatten(1, (k // GROUP, GROUP))
    dtype = weight.dtype if weight.dtype in _16_BITS else torch.bfloat16
    scales = (groups.abs().amax(-1) / 7.5).to(dtype)
    # The levels are those of the scale as it is stored. A group of zeros gives 0 / 0.
    levels = (groups / scales.unsqueeze(-1)).nan_to_num_(0.0).round_().clamp_(-8, 7)
    shifts = torch.arange(0, 32, 4, dtype=torch.int32, device=weight.device)
    nibbles = (levels.int() + 8).reshape(n, k // 8, 8) << shifts
    return pack_int4(nibbles.sum(-1, dtype=torch.int32), scales)


def int4_linear(x: Tensor, packed: PackedInt4) -> Tensor:
    """`x @ weight.T` for an `x` of (..., K), in the type of the scales. It has no gradient."""
    if not isinstance(packed, PackedInt4):
        raise TypeError(f"packed must come from pack_int4, but is a {type(packed).__name__}")
    weights, scales, n = packed
    out = None if is_dynamo_compiling() else binding.int4_linear_if_plain(x, weights, scales, n)
    if out is not None:
        return out
    check_inference("int4_linear", x=x, scales=scales)
    return torch.ops.gemm_steps.int4_linear.default(x, weights, scales, n)


def _check_checkpoint(packed: Tensor, scale: Tensor, shape: Tensor | None) -> tuple[int, int]:
    """The rows and the groups."""
    check_tensors(weight_packed=packed, weight_scale=scale)
    if packed.dtype != torch.int32:
        raise TypeError(f"weight_packed must be int32, not {packed.dtype}")
    if scale.dtype not in _16_BITS:
        raise TypeError(f"weight_scale must be bfloat16 or float16, as x is, not {scale.dtype}")
    if scale.device != packed.device:
        raise ValueError(f"weight_scale is on {scale.device}, but weight_packed on {packed.device}")
    if packed.dim() != 2:
        raise ValueError(f"weight_packed must be (N, K/8), not {tuple(packed.shape)}")

    n, k = packed.shape[0], 8 * packed.shape[1]
    stated = (n, k) if shape is None else tuple(torch.as_tensor(shape).flatten().tolist())
    if len(stated) == 2 and stated[1] % GROUP != 0:
        raise ValueError(f"K must be whole groups of {GROUP}, but is {stated[1]}")
    if stated != (n, k):
        raise ValueError(f"weight_shape is {stated}, but weight_packed holds {(n, k)} of 4 bits")
    if scale.shape != (n, k // GROUP):
        raise ValueError(
            f"weight_scale must be {(n, k // GROUP)}, with a scale for each group of {GROUP} in a"
            f" row of {k}, but is {tuple(scale.shape)}"
        )
    return n, k // GROUP


def _check_symmetric(zero_point: Tensor | None) -> None:
    if zero_point is None:
        return
    zero_point = torch.as_tensor(zero_point)
    # Only an asymmetric checkpoint has them as int32, packed, where a 0 would stand for -8.
    if zero_point.dtype == torch.int32 or zero_point.any():
        raise ValueError("weight_zero_point has zero points, but the weights must be symmetric")


def _check_in_order(g_idx: Tensor | None, groups: int) -> None:
    if g_idx is None:
        return
    g_idx = torch.as_tensor(g_idx)
    if (g_idx == -1).all():  # the library's mark for "no permutation"
        return
    in_order = torch.arange(groups * GROUP, device=g_idx.device) // GROUP
    if not torch.equal(g_idx.long(), in_order):
        raise ValueError(
            f"weight_g_idx is a permutation of K, but each group must be {GROUP} neighbours"
        )
