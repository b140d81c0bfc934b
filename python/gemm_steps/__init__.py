"""The kernels of "GEMM, step by step" as PyTorch functions and layers."""

from gemm_steps._attention import attention
from gemm_steps._fp8 import fp8_linear, quantize_fp8
from gemm_steps._int4 import PackedInt4, int4_linear, pack_int4
from gemm_steps.functional import linear, matmul, swiglu
from gemm_steps.modules import Linear, replace_linears

__all__ = [
    "Linear",
    "PackedInt4",
    "attention",
    "fp8_linear",
    "int4_linear",
    "linear",
    "matmul",
    "pack_int4",
    "quantize_fp8",
    "replace_linears",
    "swiglu",
]
