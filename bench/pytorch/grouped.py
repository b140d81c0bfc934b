"""Times gs.grouped_mm, its gradients and gs.experts beside torch, on four mixtures of experts.

Usage: python3 -m bench.pytorch.grouped [TABLE...]
"""

import argparse
import statistics
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

import gemm_steps as gs
from bench.pytorch.timing import Work, microseconds


class Model(NamedTuple):
    name: str
    experts: int
    top: int  # how many of them a token chooses
    hidden: int
    intermediate: int

    def products(self) -> dict[str, tuple[int, int]]:
        """Each expert's two weights, as N x K."""
        return {
            "up": (2 * self.intermediate, self.hidden),
            "down": (self.hidden, self.intermediate),
        }


class Case(NamedTuple):
    name: str
    flop: int
    works: list[Callable[[], Tensor]]  # the package's, and then torch's


_MODELS = (
    Model("Qwen3-30B-A3B", 128, 8, 2048, 768),
    Model("Mixtral 8x7B", 8, 2, 4096, 14336),
    Model("DeepSeek-V3", 256, 8, 7168, 2048),
    Model("gpt-oss-120b", 128, 4, 2880, 2880),
)
_DEVICE = "cuda"
_TOKENS = 16, 512, 4096, 16384
_PIECE = 2**26  # elements of two results that are compared at a time


def _normal(*shape: int, deviation: float = 1.0) -> Tensor:
    return torch.empty(shape, device=_DEVICE, dtype=torch.bfloat16).normal_(std=deviation)


def _weights(model: Model, n: int, k: int) -> Tensor:
    return _normal(model.experts, n, k, deviation=k**-0.5)


@cache
def _choices(model: Model, tokens: int) -> Tensor:
    """Each token draws different experts, whose popularity is log-normal with a sigma of 1."""
    draw = torch.Generator().manual_seed(0)  # on the CPU, so every GPU gets the same choices
    popularity = torch.randn(model.experts, generator=draw).exp()
    return torch.multinomial(popularity.expand(tokens, -1), model.top, generator=draw).to(_DEVICE)


def _offsets(model: Model, tokens: int) -> Tensor:
    counts = _choices(model, tokens).flatten().bincount(minlength=model.experts)
    return counts.cumsum(0, dtype=torch.int32)


def _product(name: str, a: Tensor, b: Tensor, offs: Tensor) -> Case:
    functions = gs.grouped_mm, torch._grouped_mm
    return Case(name, 2 * a.numel() * b.shape[-1], [partial(f, a, b, offs) for f in functions])


def _products(form: str) -> Iterator[Case]:
    """A layer's forward product, or the product that is the gradient of one of its operands."""
    for model in _MODELS:
        for which, (n, k) in model.products().items():
            for tokens in _TOKENS:
                name, rows = f"{model.name} {which}, {tokens}", tokens * model.top
                offs = _offsets(model, tokens)
                if form == "forward":
                    yield _product(name, _normal(rows, k), _weights(model, n, k).mT, offs)
                elif form == "input":
                    yield _product(name, _normal(rows, n), _weights(model, n, k), offs)
                else:
                    yield _product(name, _normal(rows, n).T, _normal(rows, k), offs)


def _torch_layer(
    x: Tensor, gate_up: Tensor, down: Tensor, chosen: Tensor, weights: Tensor
) -> Tensor:
    """As transformers' "grouped_mm" computes it, but with no masks for choices that are skipped."""
    count, top = len(down), chosen.shape[1]
    numbers, order = chosen.flatten().sort()
    offs = torch.histc(numbers.float(), count, 0, count).cumsum(0, dtype=torch.int32)
    gate, up = torch._grouped_mm(x[order // top], gate_up.mT, offs).chunk(2, -1)
    results = torch._grouped_mm(functional.silu(gate) * up, down.mT, offs)
    weighted = results * weights.flatten()[order].unsqueeze(1)
    places = torch.empty_like(order)
    places[order] = torch.arange(len(order), device=x.device)
    return weighted[places].unflatten(0, (-1, top)).sum(1)


def _layers() -> Iterator[Case]:
    """Compiling takes seconds for each shape, so only the first model's layer is compiled."""
    compiled = torch.compile(_torch_layer, fullgraph=True, dynamic=False)
    for model, more in (_MODELS[0], [compiled]), (_MODELS[1], []):
        gate_up, down = (_weights(model, *shape) for shape in model.products().values())
        for tokens in _TOKENS:
            x, weights = _normal(tokens, model.hidden), _normal(tokens, model.top).softmax(1)
            inputs = x, gate_up, down, _choices(model, tokens), weights
            flop = 2 * tokens * model.top * (gate_up[0].numel() + down[0].numel())
            layers = gs.experts, _torch_layer, *more
            yield Case(f"{model.name}, {tokens}", flop, [partial(f, *inputs) for f in layers])


def _agree(works: list[Callable[[], Tensor]]) -> bool:
    """Whether every piece of each result is within 1% of the package's, in the 2-norm."""
    ours = works[0]().flatten().split(_PIECE)
    return all(
        (one - other).float().norm() <= 0.01 * other.float().norm()
        for work in works[1:]
        for one, other in zip(ours, work().flatten().split(_PIECE), strict=True)
    )


def _row(case: Case) -> tuple[str, float]:
    """Prints its line, and gives its name and its first ratio."""
    if not _agree(case.works):
        raise SystemExit(f"error: {case.name} differs from torch's result")
    works: list[Work] = [*case.works]
    ours, *others = microseconds(works, graph=True, burst_seconds=0.002, samples=7)
    cells = "".join(f"{other:10.1f}{other / ours:7.2f}" for other in others)
    print(f"{case.name:30}{ours:9.1f}{case.flop / ours / 1e6:8.0f}{cells}", flush=True)
    return case.name, others[0] / ours


def _table(title: str, cases: Iterator[Case], *baselines: str) -> dict[str, float]:
    heads = "".join(f"{name:>10}{'ratio':>7}" for name in baselines)
    print(f"\n{title + ', tokens':30}{'gs, us':>9}{'TFLOPS':>8}{heads}", flush=True)
    return dict(map(_row, cases))


def _table_of_products(title: str, form: str) -> None:
    found = _table(title, _products(form), "torch")
    ratios, worst = list(found.values()), min(found, key=found.__getitem__)
    print(
        f"Of {len(ratios)} shapes: geometric mean {statistics.geometric_mean(ratios):.2f}, "
        f"median {statistics.median(ratios):.2f}, worst {found[worst]:.2f} at {worst}",
        flush=True,
    )


_TABLES: dict[str, Work] = {
    "forward": lambda: _table_of_products("Forward", "forward"),
    "input": lambda: _table_of_products("Input's gradient", "input"),
    "weight": lambda: _table_of_products("Weight's gradient", "weight"),
    "layer": lambda: _table("Layer", _layers(), "eager", "compiled"),
}


def main() -> None:
    """Prints what tutorial/reference/pytorch.md shows. A ratio is torch's time over ours."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(_TABLES), help=", ".join(_TABLES))
    tables = parser.parse_args().tables
    if unknown := [name for name in tables if name not in _TABLES]:
        parser.error(f"there is no table {unknown[0]}: choose from {', '.join(_TABLES)}")
    if not torch.cuda.is_available():
        raise SystemExit("error: this benchmark needs a GPU")
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    torch.manual_seed(0)
    torch.cuda.set_stream(torch.cuda.Stream())  # a graph cannot capture the default stream
    for name in tables:
        _TABLES[name]()


if __name__ == "__main__":
    main()
