"""The public functions. They apply autocast, and choose among the operators."""

import torch
from torch import Tensor
from torch.autograd import forward_ad

from gemm_steps import _gradients, _kernels
from gemm_steps._checks import check_activation, check_gated, step_name
from gemm_steps._epilogue import activate


def matmul(
    a: Tensor, b: Tensor, *, out_dtype: torch.dtype | None = None, step: str | int | None = None
) -> Tensor:
    """`a @ b`, broadcast as by `torch.matmul`, for tensors of two or more dimensions.

    `out_dtype=torch.float32` keeps the FP32 sums of 16-bit operands. `step="23"` forces a step.
    """
    if out_dtype is not None and not isinstance(out_dtype, torch.dtype):
        raise TypeError(f"out_dtype must be a torch.dtype, not {type(out_dtype).__name__}")
    a, b = _autocast(a, "a"), _autocast(b, "b")
    operator = _gradients.matmul if _needs_grad(a, b) else _kernels.matmul_no_grad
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
    x, weight = _autocast(x, "x"), _autocast(weight, "weight")
    bias = None if bias is None else _autocast(bias, "bias")
    if not _needs_grad(x, weight, bias):
        return _kernels.linear_no_grad(x, weight, bias, activation, False, step_name(step))
    # ReLU's gradient follows from its output. The others need their input, which fusing would lose.
    relu = activation == "relu"
    sums = _gradients.linear(x, weight, bias, relu, step_name(step))
    return sums if relu else activate(sums, activation)


def swiglu(x: Tensor, weight: Tensor, *, step: str | int | None = None) -> Tensor:
    """`silu(x @ gate.T) * (x @ up.T)`, where `weight` is `torch.cat([gate, up])`."""
    x, weight = _autocast(x, "x"), _autocast(weight, "weight")
    if not _needs_grad(x, weight):
        return _kernels.linear_no_grad(x, weight, None, "silu", True, step_name(step))
    check_gated(weight)
    return activate(_gradients.linear(x, weight, None, False, step_name(step)), "silu", gated=True)


def _autocast(tensor: Tensor, name: str) -> Tensor:
    if not isinstance(tensor, Tensor):
        raise TypeError(f"{name} must be a tensor, not {type(tensor).__name__}")
    device = "cuda" if tensor.is_cuda else "cpu"
    if torch.is_autocast_enabled(device) and tensor.is_floating_point():
        return (
            tensor if tensor.dtype == torch.float64 else tensor.to(torch.get_autocast_dtype(device))
        )
    return tensor


def _needs_grad(a: Tensor, b: Tensor, bias: Tensor | None = None) -> bool:
    # Here no tensor says that a derivative is wanted, and the plain kernels would give one of 0.
    if forward_ad._current_level >= 0 or torch._C._are_functorch_transforms_active():
        return True
    wanted = a.requires_grad or b.requires_grad or (bias is not None and bias.requires_grad)
    return bool(wanted and torch.is_grad_enabled())
