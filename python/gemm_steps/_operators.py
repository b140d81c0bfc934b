"""The operators that python/binding/ defines, and what `FlopCounterMode` counts for each."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch.compiler import is_dynamo_compiling
from torch.overrides import has_torch_function
from torch.utils.flop_counter import register_flop_formula

from gemm_steps._library import binding

# In the order of `Activation`, in steps/include/matmul.cuh.
ACTIVATIONS = {None: 0, "relu": 1, "gelu": 2, "gelu_tanh": 3, "silu": 4}

Sizes = tuple[int, ...]


def _operator(name: str) -> Callable[..., Any]:
    """Tracers and `__torch_function__` see only `torch.ops`, but the binding's call is faster."""
    traced, direct = getattr(torch.ops.gemm_steps, name).default, getattr(binding, name)

    def call(*args: Any) -> Any:
        return traced(*args) if is_dynamo_compiling() or has_torch_function(args) else direct(*args)

    return call


matmul = _operator("matmul")
fused_linear = _operator("fused_linear")
quantize_fp8 = _operator("quantize_fp8")
fp8_linear = _operator("fp8_linear")
attention = _operator("attention")
grouped_mm = _operator("grouped_mm")
experts = _operator("experts")


def _product_flops(a: Sizes, *_: Any, out_shape: Sizes) -> int:
    """Each element of the result takes K multiply-adds."""
    return 2 * math.prod(out_shape) * a[-1]


def _linear_flops(x: Sizes, weight: Sizes, *_: Any, out_shape: Sizes) -> int:
    """A gated layer has two sums for each element of its result."""
    return 2 * math.prod(x) * weight[0]


def _attention_flops(q: Sizes, k: Sizes, *_: Any, out_shape: Sizes) -> int:
    """Two products. As in torch's count, a mask takes nothing off."""
    return 4 * math.prod(q) * k[2]


def _grouped_flops(a: Sizes, b: Sizes, *_: Any, out_shape: Sizes) -> int:
    """Only the GPU knows the offsets, so every row counts as being in a group."""
    return 2 * math.prod(a) * b[-1]


def _experts_flops(
    x: Sizes, gate_up: Sizes, down: Sizes, chosen: Sizes, *_: Any, out_shape: Sizes
) -> int:
    """Each choice takes a multiply-add for each weight of one expert."""
    return 2 * math.prod(chosen) * (math.prod(gate_up[1:]) + math.prod(down[1:]))


_ours = torch.ops.gemm_steps
register_flop_formula([_ours.matmul, _ours.fp8_linear, _ours.int4_linear])(_product_flops)
register_flop_formula(_ours.fused_linear)(_linear_flops)
register_flop_formula(_ours.attention)(_attention_flops)
register_flop_formula(_ours.grouped_mm)(_grouped_flops)
register_flop_formula(_ours.experts)(_experts_flops)
