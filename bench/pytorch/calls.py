"""Calls so small that the host's time is all that counts: each function beside torch's own."""

from collections.abc import Iterator
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

import gemm_steps as gs
from bench.pytorch.timing import Work, microseconds


def _random(*shape: int) -> Tensor:
    return torch.randn(shape, device="cuda", dtype=torch.bfloat16)


def _swiglu(x: Tensor, weight: Tensor) -> Tensor:
    gate, up = functional.linear(x, weight).chunk(2, -1)
    return functional.silu(gate) * up


def _quantize_rows(x: Tensor) -> tuple[Tensor, Tensor]:
    scales = x.abs().amax(-1, keepdim=True).float() / 448
    return (x / scales).to(torch.float8_e4m3fn), scales


def _both_passes(layer: Work, inputs: list[Tensor], grad: Tensor) -> tuple[Tensor, ...]:
    gradients: tuple[Tensor, ...] = torch.autograd.grad(layer(), inputs, grad)
    return gradients


def _cases() -> Iterator[tuple[str, Work, Work]]:
    """Each has a name, the package's call and torch's. Layers are 16 x 128 x 128."""
    x, weight, bias = _random(16, 128), _random(128, 128), _random(128)
    for name, ours, theirs, inputs in (
        ("matmul", gs.matmul, torch.matmul, (x, weight)),
        ("matmul, FP32", gs.matmul, torch.matmul, (x.float(), weight.float())),
        ("linear", gs.linear, functional.linear, (x, weight)),
        ("linear, bias", gs.linear, functional.linear, (x, weight, bias)),
        ("swiglu", gs.swiglu, _swiglu, (x, weight)),
    ):
        yield name, partial(ours, *inputs), partial(theirs, *inputs)

    layers = [nn.Linear(128, 128).to(x) for _ in range(2)]
    yield "a module that trains", partial(gs.replace_linears(layers[0]), x), partial(layers[1], x)
    trained = [each.clone().requires_grad_() for each in (x, weight, bias)]
    forwards = partial(gs.linear, *trained), partial(functional.linear, *trained)
    passes = [partial(_both_passes, each, trained, _random(16, 128)) for each in forwards]
    yield "linear and its backward", passes[0], passes[1]

    heads = [_random(1, 4, 64, 64) for _ in range(3)]
    attention = partial(functional.scaled_dot_product_attention, *heads)
    yield "attention", partial(gs.attention, *heads), attention

    nibbles = torch.randint(256, (128, 64), device="cuda", dtype=torch.uint8)
    packed = torch._convert_weight_to_int4pack(nibbles, 8)
    int4pack = partial(torch._weight_int4pack_mm, x, packed, 128, _random(1, 128, 2))
    yield "int4_linear", partial(gs.int4_linear, x, gs.quantize_int4(weight)), int4pack

    yield "quantize_fp8", partial(gs.quantize_fp8, x, (1, None)), partial(_quantize_rows, x)
    if torch.cuda.get_device_capability() == (9, 0):
        (a, a_scale), (b, b_scale) = _quantize_rows(x), _quantize_rows(weight)
        scaled = partial(torch._scaled_mm, a, b.T, a_scale, b_scale.T, out_dtype=torch.bfloat16)
        yield "fp8_linear", partial(gs.fp8_linear, a, a_scale, b, b_scale), scaled


def report() -> None:
    """Prints a table. A ratio is torch's time over the package's."""
    print(f"\n{'A small call, in us':28}{'gs':>9}{'torch':>10}{'ratio':>7}")
    for name, *works in _cases():
        ours, theirs = microseconds(works)
        print(f"{name:28}{ours:9.1f}{theirs:10.1f}{theirs / ours:7.2f}", flush=True)
