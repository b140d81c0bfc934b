"""An epilogue in torch's element-wise operations, for when the kernel does not apply it."""

from collections.abc import Callable
from functools import partial

from torch import Tensor
from torch.nn import functional

# In the order of `Activation`, in steps/include/matmul.cuh.
ACTIVATIONS: dict[str | None, Callable[[Tensor], Tensor]] = {
    None: lambda sums: sums,
    "relu": functional.relu,
    "gelu": functional.gelu,
    "gelu_tanh": partial(functional.gelu, approximate="tanh"),
    "silu": functional.silu,
}


def activate(sums: Tensor, activation: str | None, gated: bool = False) -> Tensor:
    """`activation(sums)`, or if gated `activation(gate) * up` for the two halves of each row."""
    if not gated:
        return ACTIVATIONS[activation](sums)
    gate, up = sums.unflatten(-1, (2, sums.shape[-1] // 2)).unbind(-2)
    return ACTIVATIONS[activation](gate) * up
