"""Times gs.matmul beside torch.matmul on the suite `wide`, and compares their errors.

Usage: build/bin/matmul_bench --suite=wide --list | python3 -m bench.pytorch.wide [CONTENDER...]

A contender is a type, for the library, or a type and a step, as in bf16:31.
"""

import argparse
import itertools
import statistics
import sys
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

import gemm_steps as gs
from bench.pytorch.timing import microseconds

Matmul = Callable[[Tensor, Tensor], Tensor]

_TYPES = {"bf16": torch.bfloat16, "fp16": torch.float16, "fp32": torch.float32}
_LARGE = 1024  # every side of a large product is at least this
_MOST_COPIES = 32  # of the operands, so the smallest stay in L2


class Product(NamedTuple):
    kind: str
    m: int
    n: int
    k: int
    batch: int
    layout: str

    def __str__(self) -> str:
        count = f"{self.batch} of " if self.batch > 1 else ""
        return f"{count}{self.m}x{self.n}x{self.k} {self.layout}"

    def groups(self) -> list[str]:
        """The lines of the summary in which it counts."""
        large = min(self.m, self.n, self.k) >= _LARGE
        return ["all", self.kind, *(["large"] if large else [])]


class Row(NamedTuple):
    product: Product
    ours: float  # microseconds
    theirs: float
    errors: list[
        tuple[float, float]
    ]  # ours and torch's: on normal inputs, then on their magnitudes

    def ratio(self) -> float:
        return self.theirs / self.ours

    def error_ratio(self) -> float:
        """The larger of the two. Where torch's result is exact, ours must be."""
        return max(ours / max(theirs, sys.float_info.min) for ours, theirs in self.errors)


def read_products(lines: Iterable[str]) -> list[Product]:
    """Each line is as in "gradient 64x512x8192 batch=1 layout=tn"."""
    products = []
    for kind, shape, *words in map(str.split, lines):
        fields = dict(word.split("=") for word in words)
        m, n, k = map(int, shape.split("x"))
        products.append(Product(kind, m, n, k, int(fields["batch"]), fields["layout"]))
    return products


def _operands(product: Product, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    batch = (product.batch,) if product.batch > 1 else ()

    def matrix(rows: int, cols: int, order: str) -> Tensor:
        stored = (cols, rows) if order == "t" else (rows, cols)
        values = torch.randn(*batch, *stored, device="cuda", dtype=dtype)
        return values.mT if order == "t" else values

    a = matrix(product.m, product.k, product.layout[0])
    return a, matrix(product.k, product.n, product.layout[1])


def _errors(matmuls: list[Matmul], a: Tensor, b: Tensor) -> list[float]:
    """The relative error of all of each one's result, against FP64."""
    exact = a.double() @ b.double()
    errors = [float((matmul(a, b) - exact).norm() / exact.norm()) for matmul in matmuls]
    if not all(error < 0.01 for error in errors):
        raise SystemExit(f"error: {tuple(a.shape)} x {tuple(b.shape)} is wrong, by {errors}")
    return errors


def _rows(product: Product, dtype: torch.dtype, steps: list[str]) -> list[Row]:
    """One for each step. All are timed in turn with torch, on operands that rotate out of L2."""
    matmuls: list[Matmul] = [partial(gs.matmul, step=step or None) for step in steps]
    matmuls.append(torch.matmul)
    a, b = _operands(product, dtype)
    # Sums of one sign grow with K, and would overflow FP16 unless they were scaled.
    errors = [_errors(matmuls, a, b), _errors(matmuls, a.abs() / 16, b.abs())]

    wanted = 4 * torch.cuda.get_device_properties().L2_cache_size // (a.nbytes + b.nbytes)
    copies = [(a, b), *((a.clone(), b.clone()) for _ in range(min(wanted, _MOST_COPIES)))]
    turns = itertools.cycle(copies)
    works = [partial(lambda matmul: matmul(*next(turns)), matmul) for matmul in matmuls]
    *times, theirs = microseconds(works, graph=True, burst_seconds=0.001, samples=5)
    return [
        Row(product, ours, theirs, [(each[i], each[-1]) for each in errors])
        for i, ours in enumerate(times)
    ]


def report(contender: str, rows: list[Row]) -> str:
    """A line for each shape, and then one for each kind. A ratio is torch's time over ours."""
    lines = [
        f"\n{contender + ', each shape':40}{'gs, us':>9}{'torch':>9}{'ratio':>7}"
        f"{'error':>10}{'torch':>9}{'one sign':>10}{'torch':>9}"
    ]
    for row in rows:
        errors = "".join(f"{ours:10.1e}{theirs:9.1e}" for ours, theirs in row.errors)
        times = f"{row.ours:9.1f}{row.theirs:9.1f}{row.ratio():7.2f}"
        lines.append(f"{row.product.kind:11}{row.product!s:29}{times}{errors}")

    lines.append(
        f"\n{contender + ', by kind':18}{'shapes':>7}{'geo. mean':>11}{'median':>8}{'worst':>7}"
        f"  {'at':29}{'error / torch':>13}"
    )
    for group in dict.fromkeys(group for row in rows for group in row.product.groups()):
        own = [row for row in rows if group in row.product.groups()]
        ratios, worst = [row.ratio() for row in own], min(own, key=Row.ratio)
        lines.append(
            f"{group:18}{len(own):7}{statistics.geometric_mean(ratios):11.2f}"
            f"{statistics.median(ratios):8.2f}{worst.ratio():7.2f}  {worst.product!s:29}"
            f"{max(row.error_ratio() for row in own):13.2f}"
        )
    return "\n".join(lines)


def main() -> None:
    """Prints what tutorial/reference/results.md shows."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("contenders", nargs="*", default=["bf16", "bf16:31", "fp32"])
    steps: dict[str, list[str]] = {}
    for contender in parser.parse_args().contenders:
        name, _, step = contender.partition(":")
        if name not in _TYPES:
            parser.error(f"unknown type {name!r}: choose among {', '.join(_TYPES)}")
        steps.setdefault(name, []).append(step)
    if not torch.cuda.is_available():
        raise SystemExit("error: this benchmark needs a GPU")
    products = [] if sys.stdin.isatty() else read_products(sys.stdin)
    if not products:
        parser.error("pipe in the shapes, from `matmul_bench --suite=wide --list`")

    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    torch.manual_seed(0)
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.cuda.set_stream(torch.cuda.Stream())  # a graph cannot capture the default stream
    for name, own in steps.items():
        by_product = [_rows(product, _TYPES[name], own) for product in products]
        for step, rows in zip(own, zip(*by_product, strict=True), strict=True):
            print(report(f"{name}:{step}" if step else name, list(rows)), flush=True)


if __name__ == "__main__":
    main()
