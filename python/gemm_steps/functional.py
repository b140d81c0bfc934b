"""The public functions. They apply autocast, and choose among the operators."""

import torch
from torch import Tensor

from gemm_steps import _gradients, _kernels
from gemm_steps._checks import check_activation, check_gated, step_name
from gemm_steps._epilogue import activate
from gemm_steps._modes import autocast, needs_grad


def matmul(
    a: Tensor, b: Tensor, *, out_dtype: torch.dtype | None = None, step: str | int | None = None
) -> Tensor:
    """`a @ b`, broadcast as by `torch.matmul`, for tensors of two or more dimensions.

    `out_dtype=torch.float32` keeps the FP32 sums of 16-bit operands. `step="23"` forces a step.
    """
    if out_dtype is not None and not isinstance(out_dtype, torch.dtype):
        raise TypeError(f"out_dtype must be a torch.dtype, not {type(out_dtype).__name__}")
    a, b = autocast(a, "a"), autocast(b, "b")
    operator = _gradients.matmul if needs_grad(a, b) else _kernels.matmul_no_grad
    return operator(a, b, out_dtype, step_name(step))


def linear(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    activation: str | None = None,
    step: str | int | None = None,
) -> Tensor:
    """`activation(x @ weight.T + bias)`, for a weight of N x K and a bias of N.

    `activation` is "relu", "gelu", "gelu_tanh", "silu" or None.
    """
    check_activation(activation)
    x, weight = autocast(x, "x"), autocast(weight, "weight")
    bias = None if bias is None else autocast(bias, "bias")
    if not needs_grad(x, weight, bias):
        return _kernels.linear_no_grad(x, weight, bias, activation, False, step_name(step))
    # ReLU's gradient follows from its output. The others need their input, which fusing would lose.
    relu = activation == "relu"
    sums = _gradients.linear(x, weight, bias, relu, step_name(step))
    return sums if relu else activate(sums, activation)


def swiglu(x: Tensor, weight: Tensor, *, step: str | int | None = None) -> Tensor:
    """`silu(x @ gate.T) * (x @ up.T)`, where `weight` is `torch.cat([gate, up])`."""
    x, weight = autocast(x, "x"), autocast(weight, "weight")
    if not needs_grad(x, weight):
        return _kernels.linear_no_grad(x, weight, None, "silu", True, step_name(step))
    check_gated(weight)
    return activate(_gradients.linear(x, weight, None, False, step_name(step)), "silu", gated=True)
