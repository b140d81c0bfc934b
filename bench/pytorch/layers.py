"""Single layers and an MLP: eager torch, torch.compile and the package."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

import gemm_steps as gs
from bench.pytorch.timing import microseconds

Layer = Callable[..., Tensor]


class Case(NamedTuple):
    name: str
    inputs: list[Tensor]
    theirs: Layer
    ours: Layer
    compiled: Layer | None = None  # theirs, where there is anything to fuse


def _random(*shapes: tuple[int, ...], dtype: torch.dtype = torch.bfloat16) -> list[Tensor]:
    """An input, and then weights of a size that keeps its scale."""
    first, *others = (torch.randn(shape, device="cuda", dtype=dtype) for shape in shapes)
    return [first, *(each * each.shape[-1] ** -0.5 for each in others)]


def _trained(tensors: list[Tensor]) -> list[Tensor]:
    return [each.requires_grad_() for each in tensors]


def _swiglu(x: Tensor, weight: Tensor) -> Tensor:
    gate, up = functional.linear(x, weight).chunk(2, -1)
    return functional.silu(gate) * up


def _gelu_layer(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return functional.gelu(functional.linear(x, weight, bias))


def _mlp(x: Tensor, w1: Tensor, b1: Tensor, w2: Tensor, b2: Tensor) -> Tensor:
    return functional.linear(_gelu_layer(x, w1, b1), w2, b2)


def _our_mlp(x: Tensor, w1: Tensor, b1: Tensor, w2: Tensor, b2: Tensor) -> Tensor:
    return gs.linear(gs.linear(x, w1, b1, activation="gelu"), w2, b2)


def _compile(layer: Layer) -> Layer:
    compiled: Layer = torch.compile(layer, fullgraph=True, dynamic=False)
    return compiled


def cases() -> Iterator[Case]:
    """Shapes are M x N x K. A case whose inputs require gradients includes the backward pass."""
    for m, n, k in (4096, 14336, 4096), (8192, 3072, 768):
        inputs = _random((m, k), (2 * n, k))
        yield Case(f"swiglu {m}x{n}x{k}", inputs, _swiglu, gs.swiglu, _compile(_swiglu))
        inputs, ours = _random((m, k), (n, k), (n,)), partial(gs.linear, activation="gelu")
        yield Case(f"bias, GELU {m}x{n}x{k}", inputs, _gelu_layer, ours, _compile(_gelu_layer))

    inputs = _trained(_random((8192, 1024), (4096, 1024), (4096,), (1024, 4096), (1024,)))
    yield Case("MLP, forward and backward", inputs, _mlp, _our_mlp)

    queries, keys = _random((256, 1024, 64), (256, 1024, 64))
    yield Case("256 of 1024x1024x64", [queries, keys.mT], torch.matmul, gs.matmul)
    for name, inputs in (
        ("FP32 linear 2048x2048x2048", _random((2048, 2048), (2048, 2048), dtype=torch.float32)),
        ("linear 1x14336x4096", _random((1, 4096), (14336, 4096))),
    ):
        yield Case(name, inputs, functional.linear, gs.linear)


def _passes(layer: Layer, inputs: list[Tensor], grad: Tensor) -> tuple[Tensor, ...]:
    out = layer(*inputs)
    return (out.detach(), *torch.autograd.grad(out, inputs, grad)) if out.requires_grad else (out,)


def _row(case: Case) -> str:
    grad = torch.randn_like(case.theirs(*case.inputs))
    layers = [layer for layer in (case.ours, case.theirs, case.compiled) if layer is not None]
    works = [partial(_passes, layer, case.inputs, grad) for layer in layers]
    for got, expected in zip(works[0](), works[1](), strict=True):
        if not (got - expected).norm() < 0.01 * expected.norm():
            raise SystemExit(f"error: {case.name} differs from torch's result")
    ours, *others = microseconds(works, graph=True)
    cells = "".join(f"{other:10.1f}{other / ours:7.2f}" for other in others)
    return f"{case.name:28}{ours:9.1f}{cells}"


def report() -> None:
    """Prints a table. A ratio is torch's time over the package's."""
    head = f"{'gs':>9}{'eager':>10}{'ratio':>7}{'compiled':>10}{'ratio':>7}"
    print("", f"{'In a CUDA graph, in us':28}{head}", *map(_row, cases()), sep="\n", flush=True)
