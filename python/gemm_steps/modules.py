"""Layers whose products are the library's. `replace_linears` makes them of a model's own."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from gemm_steps._checks import DTYPES, check_tensors
from gemm_steps._int4 import PackedInt4, int4_linear, quantize_int4
from gemm_steps._operators import quantize_fp8
from gemm_steps.functional import fp8_linear, linear

for _name in "linear", "_autocast", "_cast", "quantize_fp8", "fp8_linear", "int4_linear":
    torch.fx.wrap(_name)  # symbolic_trace records the call, and does not look inside


def _autocast(input: Tensor) -> Tensor:
    """The input as autocast would pass it on to a layer."""
    check_tensors(input=input)
    if not torch._C._is_any_autocast_enabled():
        return input
    device = "cuda" if input.is_cuda else "cpu"
    is_cast = torch.is_autocast_enabled(device) and input.dtype in DTYPES
    return input.to(torch.get_autocast_dtype(device)) if is_cast else input


def _cast(tensor: Tensor, dtype: torch.dtype) -> Tensor:
    """`tensor.to(dtype)`, which is slow even where it has nothing to do."""
    return tensor if tensor.dtype == dtype else tensor.to(dtype)


class Linear(nn.Linear):
    """An `nn.Linear` whose products are the library's."""

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


class QuantizedLinear(nn.Module):
    """A layer for inference, with the buffers `quantized` and `scales`. Its `weight` is None."""

    def quantize(self, weight: Tensor) -> None:
        """Takes its sizes and its buffers from a weight of N x K."""
        self.out_features, self.in_features = weight.shape
        quantized, scales = self._round(weight.detach())
        self.register_parameter("weight", None)
        self.register_buffer("quantized", quantized)
        self.register_buffer("scales", scales)

    def forward(self, input: Tensor) -> Tensor:
        x = _autocast(input)
        out = self._multiply(x)
        bias = self.bias
        return _cast(out if bias is None else out + bias, x.dtype)

    def extra_repr(self) -> str:
        return str(nn.Linear.extra_repr(self))

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Any:
        """`model.to` moves the buffers, but they keep the types that the kernel reads."""

        def convert(tensor: Tensor) -> Tensor:
            converted = fn(tensor)
            is_buffer = tensor is self.quantized or tensor is self.scales
            is_cast = converted.dtype != tensor.dtype
            return tensor.to(converted.device) if is_buffer and is_cast else converted

        return super()._apply(convert, recurse)

    def _round(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        raise NotImplementedError

    def _multiply(self, x: Tensor) -> Tensor:
        raise NotImplementedError


class Fp8Linear(QuantizedLinear):
    """Weights in E4M3 with a scale for each row. Each token is quantized as it comes."""

    def _round(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        values, scales = quantize_fp8(weight, 1, None)
        return values, scales

    def _multiply(self, x: Tensor) -> Tensor:
        # x is not detached, so that a gradient is refused, and not lost.
        tokens = quantize_fp8(x, 1, None)
        return fp8_linear(tokens[0], tokens[1], self.quantized, self.scales)


class Int4Linear(QuantizedLinear):
    """Weights of 4 bits in groups of 128, in the order of a `PackedInt4`."""

    def _round(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        return quantize_int4(weight)[:2]

    def _multiply(self, x: Tensor) -> Tensor:
        packed = PackedInt4(self.quantized, self.scales, self.out_features)
        return int4_linear(_cast(x, packed.scales.dtype), packed)
