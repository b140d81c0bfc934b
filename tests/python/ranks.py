"""One of the two processes of test_dtensor.py. Usage: ranks.py RANK STORE_FILE"""

import copy
import itertools
import os
import sys
import warnings
from datetime import timedelta
from functools import partial

import torch
from torch import distributed, nn
from torch.distributed.tensor import Replicate, Shard, distribute_tensor, init_device_mesh, parallel
from torch.distributed.tensor.debug import CommDebugMode
from torch.nn import functional
from torch.utils.flop_counter import FlopCounterMode

import gemm_steps as gs

assert_close = partial(torch.testing.assert_close, rtol=1e-5, atol=1e-5)


def check_parallel_layers(mesh, replace_first):
    """A column-parallel layer and then a row-parallel one need one sum over the ranks."""
    whole = nn.Sequential(nn.Linear(8, 12), nn.GELU(), nn.Linear(12, 8))
    model = copy.deepcopy(whole)
    plan = {"0": parallel.ColwiseParallel(), "2": parallel.RowwiseParallel()}
    parallel.parallelize_module(gs.replace_linears(model) if replace_first else model, mesh, plan)
    with warnings.catch_warnings(record=True) as caught:
        gs.replace_linears(model, quantize="fp8")
    assert "its weight is a DTensor: 0 and 1 more" in str(caught[0].message)

    x = torch.randn(2, 3, 8, requires_grad=True)
    ours = torch.autograd.grad(model(x).square().sum(), (x, *model.parameters()))
    theirs = torch.autograd.grad(whole(x).square().sum(), (x, *whole.parameters()))
    assert_close((ours[0], *(each.full_tensor() for each in ours[1:])), theirs)
    assert (ours[1].placements, ours[3].placements) == ((Shard(0),), (Shard(1),))

    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        model(x).sum()
    assert list(counter.get_flop_counts()["Global"]) == [torch.ops.gemm_steps.fused_linear]
    with torch.no_grad(), CommDebugMode() as communication:
        assert_close(model(x), whole(x))
    assert communication.get_total_counts() == 1


def check_every_placement(mesh, functions, *shapes):
    """The functions see the same shapes and placements, so none may get another's cached rule."""
    tensors = [torch.randn(shape, requires_grad=True) for shape in shapes]
    choices = ([Replicate(), *map(Shard, range(len(shape)))] for shape in shapes)
    for placements in itertools.product(*choices):
        split = [
            distribute_tensor(
                tensor.detach(), mesh, [placement], src_data_rank=None
            ).requires_grad_()
            for tensor, placement in zip(tensors, placements, strict=True)
        ]
        for ours, theirs in functions:
            expected = theirs(*tensors)
            with torch.no_grad():
                assert_close(ours(*split).full_tensor(), expected)
            if len(shapes[0]) == 3 and placements[0] == Shard(1) and torch.__version__ < "2.13":
                continue  # its DTensor cannot flatten such tokens, for torch's own layer either
            got = torch.autograd.grad(ours(*split).full_tensor().square().sum(), split)
            wanted = torch.autograd.grad(expected.square().sum(), tensors)
            assert_close([each.full_tensor() for each in got], list(wanted), atol=1e-3)


def swiglu(x, weight):
    gate, up = (x @ weight.T).chunk(2, -1)
    return functional.silu(gate) * up


def check_functions(mesh):
    layers = [
        (gs.linear, functional.linear),
        (partial(gs.linear, activation="relu"), lambda *all: functional.linear(*all).relu()),
    ]
    check_every_placement(mesh, layers, (3, 5), (7, 5), (7,))  # shards of unequal sizes
    check_every_placement(mesh, [*layers, (gs.swiglu, swiglu)], (2, 4, 6), (8, 6))
    for shapes in ((2, 3, 4), (1, 4, 5)), ((3, 4), (2, 4, 5)), ((4, 6), (6,)):
        check_every_placement(mesh, [(gs.matmul, torch.matmul)], *shapes)
    half = distribute_tensor(torch.ones(4, 4).half(), mesh, [Shard(0)])
    for dtype in torch.float16, torch.float32:
        assert gs.matmul(half, half, out_dtype=dtype).dtype == dtype


if __name__ == "__main__":
    rank, store = int(sys.argv[1]), distributed.FileStore(sys.argv[2], 2)
    timeout = timedelta(seconds=60)
    distributed.init_process_group("gloo", store=store, rank=rank, world_size=2, timeout=timeout)
    torch.manual_seed(0)
    mesh = init_device_mesh("cpu", (2,))
    check_parallel_layers(mesh, replace_first=True)
    check_parallel_layers(mesh, replace_first=False)
    check_functions(mesh)
    distributed.barrier()
    distributed.destroy_process_group()
    print("checked", flush=True)
    # DTensor's caches keep gloo's threads alive, which can abort a Python that is shutting down.
    os._exit(0)
