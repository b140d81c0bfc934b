"""How a product of DTensors can be split among ranks, so that each multiplies its own shards.

A rule is the placement of the result, and then those of the arguments. DTensor takes the rule that
needs the least communication. Tokens and batches are split only where the caller has split them:
a backward pass flattens those dimensions, which DTensor cannot do for every split.
"""

from typing import Any

import torch
from torch.distributed.tensor import Partial, Replicate, Shard
from torch.distributed.tensor.experimental import register_sharding

from gemm_steps import _operators  # noqa: F401 (it defines them)

Rules = list[tuple[list[Any], list[Any]]]

_WHOLE = Replicate()


@register_sharding(torch.ops.gemm_steps.matmul.default)
def _matmul_rules(a: Any, b: Any, *options: Any) -> Rules:
    rank = max(a.ndim, b.ndim)
    rules = [
        (_WHOLE, _WHOLE, _WHOLE),
        (Shard(rank - 1), _WHOLE, Shard(b.ndim - 1)),  # by N
        (Partial(), Shard(a.ndim - 1), Shard(b.ndim - 2)),  # by K
    ]
    if Shard(a.ndim - 2) in a.placements:  # by M
        rules.append((Shard(rank - 2), Shard(a.ndim - 2), _WHOLE))
    for dim in range(-rank, -2):  # by the batch, where an operand that is broadcast stays whole
        of_a, of_b = (
            Shard(each.ndim + dim) if each.ndim >= -dim and each.shape[dim] != 1 else _WHOLE
            for each in (a, b)
        )
        if any(own.is_shard() and own in each.placements for own, each in ((of_a, a), (of_b, b))):
            rules.append((Shard(rank + dim), of_a, of_b))
    return [([out], [*operands, *(None for _ in options)]) for out, *operands in rules]


@register_sharding(torch.ops.gemm_steps.fused_linear.default)
def _linear_rules(x: Any, weight: Any, bias: Any, activation: int, gated: bool, step: Any) -> Rules:
    last = x.ndim - 1
    rules = [(_WHOLE, _WHOLE, _WHOLE, _WHOLE)]
    for by_tokens in map(Shard, range(last)):
        if by_tokens in x.placements:
            rules.append((by_tokens, by_tokens, _WHOLE, _WHOLE))
    if not gated:  # column-parallel, which would part a gate from its other half
        rules.append((Shard(last), _WHOLE, Shard(0), Shard(0)))
    if not activation:  # row-parallel, where no rank has the whole sum to activate
        rules.append((Partial(), Shard(last), Shard(1), Partial()))
    return [
        ([out], [of_x, of_weight, None if bias is None else of_bias, None, None, None])
        for out, of_x, of_weight, of_bias in rules
    ]
