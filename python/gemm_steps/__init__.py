"""The kernels of "GEMM, step by step" as PyTorch functions and layers."""

import torch

from gemm_steps import _saved_programs  # noqa: F401 (it registers with torch)
from gemm_steps._int4 import PackedInt4, int4_linear, pack_int4, quantize_int4
from gemm_steps._replace import replace_linears
from gemm_steps.functional import (
    attention,
    experts,
    fp8_linear,
    grouped_mm,
    linear,
    matmul,
    quantize_fp8,
    swiglu,
)
from gemm_steps.modules import Fp8Linear, Int4Linear, Linear

if torch.distributed.is_available():
    from gemm_steps import _sharding  # noqa: F401

_PRODUCTS = "matmul", "linear", "swiglu", "fp8_linear", "int4_linear", "grouped_mm"
for _name in *_PRODUCTS, "quantize_fp8", "attention", "experts":
    torch.fx.wrap(_name)  # symbolic_trace records the call, and does not look inside

__all__ = [
    "Fp8Linear",
    "Int4Linear",
    "Linear",
    "PackedInt4",
    "attention",
    "experts",
    "fp8_linear",
    "grouped_mm",
    "int4_linear",
    "linear",
    "matmul",
    "pack_int4",
    "quantize_fp8",
    "quantize_int4",
    "replace_linears",
    "swiglu",
]
