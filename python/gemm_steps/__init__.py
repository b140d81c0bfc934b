"""The kernels of "GEMM, step by step" as PyTorch functions and layers."""

from gemm_steps.functional import linear, matmul, swiglu
from gemm_steps.modules import Linear, replace_linears

__all__ = ["Linear", "linear", "matmul", "replace_linears", "swiglu"]
