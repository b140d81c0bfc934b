"""Opens the programs that version 0.1.0 exported, whose files name the operators of that version.

Each of those becomes a call of today's, and so gets its gradient too.
"""

import torch
from torch import Tensor

from gemm_steps._operators import ACTIVATIONS, fused_linear, matmul

_namespace = torch.library.Library("gemm_steps", "FRAGMENT")


def _linear_no_grad(
    x: Tensor, w: Tensor, bias: Tensor | None, activation: str | None, gated: bool, step: str | None
) -> Tensor:
    return fused_linear(x, w, bias, ACTIVATIONS[activation], gated, step)


def _linear(x: Tensor, w: Tensor, bias: Tensor | None, relu: bool, step: str | None) -> Tensor:
    return _linear_no_grad(x, w, bias, "relu" if relu else None, False, step)


_LAYER = "Tensor x, Tensor weight, Tensor? bias"
for _schema, _call in {
    "matmul_no_grad(Tensor a, Tensor b, ScalarType? out_dtype, str? step)": matmul,
    f"linear_no_grad({_LAYER}, str? activation, bool gated, str? step)": _linear_no_grad,
    f"linear({_LAYER}, bool relu, str? step)": _linear,
}.items():
    _namespace.impl(_namespace.define(f"{_schema} -> Tensor"), _call, "CompositeImplicitAutograd")
