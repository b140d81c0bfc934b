"""Times gs.attention on caches of keys beside torch's best backend, and compares their errors.

Usage: python3 -m bench.pytorch.decoding [SEED]
"""

import argparse
import itertools
import math
import random
import statistics
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.bias import causal_lower_right
from torch.nn.functional import scaled_dot_product_attention

import gemm_steps as gs
from bench.pytorch.timing import microseconds

Attend = Callable[[Tensor, Tensor, Tensor], Tensor]

_BACKENDS = {
    "flash": SDPBackend.FLASH_ATTENTION,
    "cuDNN": SDPBackend.CUDNN_ATTENTION,
    "efficient": SDPBackend.EFFICIENT_ATTENTION,
}
_SEED = 2  # the library's planner was fitted on seed 1
_COUNT = 20  # cuDNN takes up to half a second to compile a plan for each
_MOST_BYTES = 6e8  # of K and V
_MOST_COPIES = 32  # of the inputs, so the smallest stay in L2


class Shape(NamedTuple):
    batch: int
    heads: int
    key_heads: int
    queries: int
    keys: int
    depth: int
    ragged: bool = False
    from_end: bool = False

    def __str__(self) -> str:
        sizes = f"{self.batch} of {self.queries}x{self.keys}x{self.depth}"
        masks = ", ragged" * self.ragged + ", from end" * self.from_end
        return f"{sizes}, {self.heads} on {self.key_heads}{masks}"


_MASKED = [
    Shape(32, 32, 8, 1, 8192, 128, ragged=True),
    Shape(1, 32, 8, 512, 4096, 128, from_end=True),
    Shape(4, 32, 8, 512, 4096, 128, ragged=True, from_end=True),
]


class Row(NamedTuple):
    shape: Shape
    ours: float  # microseconds
    theirs: float
    backend: str
    error_ratio: (
        float  # ours over that backend's: the larger, of normal values and of positive ones
    )

    def ratio(self) -> float:
        return self.theirs / self.ours

    def __str__(self) -> str:
        times = f"{self.ours:8.1f}{self.theirs:8.1f}  {self.backend:10}{self.ratio():6.2f}"
        return f"{self.shape!s:48}{times}{self.error_ratio:15.2f}"


def random_shapes(seed: int) -> Iterator[Shape]:
    """Half have one query, and half 2 to 8. The batch and the keys are log-uniform."""
    draw = random.Random(seed)

    def between(least: int, most: int) -> int:
        return round(math.exp(draw.uniform(math.log(least), math.log(most))))

    while True:
        batch = between(1, 128)
        key_heads = draw.choice([1, 2, 4, 8, 8, 12, 16, 32])
        heads = key_heads * draw.choice([1, 1, 2, 3, 4, 4, 6, 7, 8, 8, 16, 32])
        queries = draw.choice([1, 1, draw.randint(2, 8), draw.randint(2, 8)])
        depth = draw.choice([64, 128, 128])
        keys = between(32, 65536)
        if 4 <= heads <= 128 and 4 * batch * key_heads * keys * depth <= _MOST_BYTES:
            yield Shape(batch, heads, key_heads, queries, keys, depth)


def _visible(shape: Shape, lengths: Tensor) -> Tensor:
    """Which keys each query sees, as [batch, 1, queries, keys]."""
    later_queries = torch.arange(shape.queries - 1, -1, -1, device="cuda") * shape.from_end
    ends = lengths.view(-1, 1, 1, 1) - later_queries.view(-1, 1)
    return torch.arange(shape.keys, device="cuda") < ends


def _exact(q: Tensor, k: Tensor, v: Tensor, visible: Tensor) -> Tensor:
    """In FP64, for the first sequence."""
    grouped = q[0].double().unflatten(0, (k.shape[1], -1))
    scores = torch.einsum("hgqd,hkd->hgqk", grouped, k[0].double()) / math.sqrt(q.shape[3])
    weights = scores.masked_fill(~visible[0], -math.inf).softmax(-1)
    return torch.einsum("hgqk,hkd->hgqd", weights, v[0].double()).flatten(0, 1)


def _theirs(shape: Shape, visible: Tensor, inputs: list[Tensor]) -> dict[str, Attend]:
    """Each backend that takes the call. Flash takes no mask but a causal one, and that by name."""
    masks: dict[str, Tensor | None] = dict.fromkeys(_BACKENDS)
    if shape.ragged or shape.from_end:  # a mask that is added needs no conversion in each call
        masks = dict.fromkeys(_BACKENDS, visible.to(inputs[0].dtype).log())
    if shape.from_end and not shape.ragged:
        masks["flash"] = causal_lower_right(shape.queries, shape.keys)

    def attend(backend: SDPBackend, mask: Tensor | None, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        with sdpa_kernel(backend):
            return scaled_dot_product_attention(q, k, v, mask, enable_gqa=q.shape[1] != k.shape[1])

    found: dict[str, Attend] = {}
    for name, backend in _BACKENDS.items():
        try:
            attend(backend, masks[name], *inputs)
        except RuntimeError:
            continue
        found[name] = partial(attend, backend, masks[name])
    return found


def _row(shape: Shape) -> Row:
    """All are timed in turn, on inputs that rotate out of L2."""
    of_keys = shape.key_heads, shape.keys
    q, k, v = inputs = [
        torch.randn(shape.batch, *size, shape.depth, device="cuda", dtype=torch.bfloat16)
        for size in ((shape.heads, shape.queries), of_keys, of_keys)
    ]
    least = shape.queries if shape.ragged else shape.keys
    lengths = torch.randint(least, shape.keys + 1, (shape.batch,), device="cuda", dtype=torch.int32)
    visible = _visible(shape, lengths)
    ours: Attend = partial(
        gs.attention, key_lengths=lengths if shape.ragged else None, causal_from_end=shape.from_end
    )
    theirs = _theirs(shape, visible, inputs)

    wanted = 4 * torch.cuda.get_device_properties().L2_cache_size // (2 * k.nbytes)
    copies = [[each.clone() for each in inputs] for _ in range(min(wanted, _MOST_COPIES))]
    turns = itertools.cycle([inputs, *copies])
    works = [partial(lambda f: f(*next(turns)), each) for each in (ours, *theirs.values())]
    time, *times = microseconds(works, graph=True, burst_seconds=0.001, samples=5)
    best, backend = min(zip(times, theirs, strict=True))

    ratios = []
    for values in v, v.abs():
        exact = _exact(q, k, values, visible)
        errors = [float((f(q, k, values)[0] - exact).norm()) for f in (ours, theirs[backend])]
        if not errors[0] < 0.01 * exact.norm():
            raise SystemExit(f"error: the result is wrong for {shape}")
        ratios.append(errors[0] / errors[1])
    return Row(shape, time, best, backend, max(ratios))


def _table(title: str, shapes: list[Shape]) -> list[Row]:
    print(f"\n{title:48}{'gs, us':>8}{'torch':>8}  {'backend':10}{'ratio':>6}{'error / torch':>15}")
    rows = []
    for shape in shapes:
        rows.append(_row(shape))
        print(rows[-1], flush=True)
    return rows


def main() -> None:
    """Prints what tutorial/reference/results.md shows. A ratio is torch's time over ours."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", nargs="?", type=int, default=_SEED)
    seed = parser.parse_args().seed
    if not torch.cuda.is_available():
        raise SystemExit("error: this benchmark needs a GPU")
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    torch.manual_seed(0)
    torch.cuda.set_stream(torch.cuda.Stream())  # a graph cannot capture the default stream
    warnings.simplefilter("ignore")  # a backend that refuses a call also warns of it

    rows = _table(f"Decoding, seed {seed}", list(itertools.islice(random_shapes(seed), _COUNT)))
    ratios, worst = [row.ratio() for row in rows], min(rows, key=Row.ratio)
    print(
        f"\nOf {len(rows)} shapes: geometric mean {statistics.geometric_mean(ratios):.2f}, "
        f"median {statistics.median(ratios):.2f}, worst {worst.ratio():.2f} at {worst.shape}\n"
        f"The largest error is {max(row.error_ratio for row in rows):.2f} times torch's."
    )
    _table("With lengths or a mask", _MASKED)


if __name__ == "__main__":
    main()
