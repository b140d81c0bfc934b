"""The checks that only Python can make. The operators check types, devices and shapes."""

import torch
from torch import Tensor
from torch.autograd import forward_ad

DTYPES = (torch.bfloat16, torch.float16, torch.float32)


def check_tensors(**tensors: Tensor) -> None:
    """Refuses an argument that is not a tensor."""
    for name, tensor in tensors.items():
        if not isinstance(tensor, Tensor):
            raise TypeError(f"{name} must be a tensor, not {type(tensor).__name__}")


def check_inference(function: str, **tensors: Tensor) -> None:
    """Also raises an error wherever a function that has no derivative might lose one."""
    if forward_ad._current_level >= 0:
        raise RuntimeError(f"{function} has no forward-mode derivative")
    training = torch.is_grad_enabled()
    for name, tensor in tensors.items():
        if not isinstance(tensor, Tensor):
            check_tensors(**tensors)
        if training and tensor.requires_grad:
            raise RuntimeError(f"{name} requires a gradient, but {_refusal(function)}")
    if training and torch._C._are_functorch_transforms_active():
        raise RuntimeError(
            f"under torch.func or vmap an input may need a gradient, but {_refusal(function)}"
        )


def _refusal(function: str) -> str:
    return f"{function} has no gradient: call it under torch.no_grad()"
