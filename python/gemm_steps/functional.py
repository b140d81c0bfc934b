"""The public functions. They pass a vector on as a matrix, and leave the rest to the operators."""

import torch
from torch import Tensor

from gemm_steps import _operators
from gemm_steps._checks import check_inference, check_tensors
from gemm_steps._operators import ACTIVATIONS

_FP8_BLOCKS = (1, None), (1, 128), (128, 128)


def matmul(
    a: Tensor, b: Tensor, *, out_dtype: torch.dtype | None = None, step: str | int | None = None
) -> Tensor:
    """`a @ b`, with the vectors and the broadcasting of `torch.matmul`.

    `out_dtype=torch.float32` keeps the FP32 sums of 16-bit operands. `step="23"` forces a step.
    """
    if out_dtype is not None and not isinstance(out_dtype, torch.dtype):
        raise TypeError(f"out_dtype must be a torch.dtype, not {type(out_dtype).__name__}")
    check_tensors(a=a, b=b)
    if a.ndim > 1 and b.ndim > 1:
        return _operators.matmul(a, b, out_dtype, None if step is None else str(step))

    # These errors name the shapes as the caller gave them, before a vector becomes a matrix.
    left, right = tuple(a.shape), tuple(b.shape)
    if not left or not right:
        raise ValueError(f"a and b need one or more dimensions, but are {left} and {right}")
    if left[-1] != right[-2:][0]:
        raise ValueError(f"a of shape {left} and b of shape {right} differ in K")
    if b.ndim == 1:
        return matmul(a, b.unsqueeze(1), out_dtype=out_dtype, step=step).squeeze(-1)
    return matmul(a.unsqueeze(0), b, out_dtype=out_dtype, step=step).squeeze(-2)


def linear(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    activation: str | None = None,
    step: str | int | None = None,
) -> Tensor:
    """`activation(x @ weight.T + bias)`, for a weight of N x K and a bias of N.

    `activation` is "relu", "gelu", "gelu_tanh", "silu" or None. As in torch, the weight may also be
    a vector of K, with a bias of no dimensions.
    """
    if activation is not None and not (isinstance(activation, str) and activation in ACTIVATIONS):
        raise ValueError(f"activation must be one of {list(ACTIVATIONS)}, not {activation!r}")
    check_tensors(x=x, weight=weight, bias=weight if bias is None else bias)
    if weight.ndim != 1:
        name = None if step is None else str(step)
        return _operators.fused_linear(x, weight, bias, ACTIVATIONS[activation], False, name)
    bias = None if bias is None else torch.atleast_1d(bias)
    return linear(x, weight.unsqueeze(0), bias, activation=activation, step=step).squeeze(-1)


def swiglu(x: Tensor, weight: Tensor, *, step: str | int | None = None) -> Tensor:
    """`silu(x @ gate.T) * (x @ up.T)`, where `weight` is `torch.cat([gate, up])`."""
    check_tensors(x=x, weight=weight)
    name = None if step is None else str(step)
    return _operators.fused_linear(x, weight, None, ACTIVATIONS["silu"], True, name)


def quantize_fp8(x: Tensor, block: tuple[int, int | None]) -> tuple[Tensor, Tensor]:
    """x in E4M3, and the float32 scale that each block of it must be multiplied by.

    `block` is (1, None) for a scale in each row, (1, 128) for activations in blocks, or (128, 128)
    for their weights. A block's largest finite value becomes 448, and infinities saturate there.
    NaN stays NaN. A block of zeros gets the scale 1. Neither result has a gradient.
    """
    check_tensors(x=x)
    if not isinstance(block, (tuple, list)) or tuple(block) not in _FP8_BLOCKS:
        raise ValueError(f"block must be (1, None), (1, 128) or (128, 128), not {block!r}")
    quantized: tuple[Tensor, Tensor] = _operators.quantize_fp8(x.detach(), *block)
    return quantized


def fp8_linear(x: Tensor, x_scale: Tensor, weight: Tensor, weight_scale: Tensor) -> Tensor:
    """`(x * x_scale) @ (weight * weight_scale).T` in bfloat16, for x (..., K) and weight (N, K).

    Both are `torch.float8_e4m3fn`. Their float32 scales are for rows, (..., 1) and (N, 1), or for
    blocks, (..., K/128) and (ceil(N/128), K/128). There is no gradient.
    """
    check_inference("fp8_linear", x=x, x_scale=x_scale, weight=weight, weight_scale=weight_scale)
    return _operators.fp8_linear(x, x_scale, weight, weight_scale)


def attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    *,
    is_causal: bool = False,
    scale: float | None = None,
    key_lengths: Tensor | None = None,
    causal_from_end: bool = False,
    step: str | int | None = None,
) -> Tensor:
    """`softmax(scale * q @ k.mT) @ v`, as by `scaled_dot_product_attention`. It has no gradient.

    The tensors are [batch, heads, length, depth], with a depth of 64 or 128. `k` and `v` may have
    fewer heads than `q`, as with torch's `enable_gqa=True`. With `is_causal`, query i sees keys 0
    to i. The default `scale` is `depth ** -0.5`. A scaled score may be as large as 2 ** 24.

    For a cache of keys, `key_lengths` has the number that each sequence has filled, as integers on
    the same device. With `causal_from_end`, the last query sees them all, and each earlier one a
    key fewer.
    """
    check_inference("attention", q=q, k=k, v=v)
    if key_lengths is not None:
        check_tensors(key_lengths=key_lengths)
    if not isinstance(is_causal, bool):
        raise TypeError(f"is_causal must be a bool, not {type(is_causal).__name__}")
    if not isinstance(causal_from_end, bool):
        raise TypeError(f"causal_from_end must be a bool, not {type(causal_from_end).__name__}")
    if scale is not None and not isinstance(scale, float):
        if not hasattr(scale, "__float__"):
            raise TypeError(f"scale must be a number or None, not {type(scale).__name__}")
        scale = float(scale)  # such as NumPy's, or a tensor of one element
    name = None if step is None else str(step)
    return _operators.attention(q, k, v, is_causal, scale, name, key_lengths, causal_from_end)


def grouped_mm(a: Tensor, b: Tensor, offs: Tensor, *, step: str | int | None = None) -> Tensor:
    """Products of unequal sizes, as by `torch.nn.functional.grouped_mm`.

    `offs` has the end of each of E groups, as integers on the same device. With `a` of (T, K) and
    `b` of (E, K, N), each group of a's rows is multiplied by its own matrix, and the rows past the
    last group become zeros. With (M, T) and (T, N), the groups cut T, and the result is (E, M, N).
    """
    check_tensors(a=a, b=b, offs=offs)
    return _operators.grouped_mm(a, b, offs, None if step is None else str(step))


def experts(x: Tensor, gate_up: Tensor, down: Tensor, chosen: Tensor, weights: Tensor) -> Tensor:
    """A layer of SwiGLU experts, for x of (T, H), `gate_up` of (E, 2I, H) and `down` of (E, H, I).

    `chosen` and `weights` are (T, top). With `e = chosen[t, j]`, row t of the result is the sum
    over j of `weights[t, j] * linear(swiglu(x[t], gate_up[e]), down[e])`. An `e` that names no
    expert is skipped. Where a gradient is needed, the layer is made of two calls of `grouped_mm`.
    """
    check_tensors(x=x, gate_up=gate_up, down=down, chosen=chosen, weights=weights)
    return _operators.experts(x, gate_up, down, chosen, weights)
