"""Times functions against each other, with the bursts and rests of the C++ benchmark."""

import itertools
import random
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import torch
from torch import Tensor

Work = Callable[[], object]


def microseconds(
    works: Sequence[Work],
    graph: bool = False,
    burst_seconds: float = 0.005,
    samples: int = 11,
    rests: bool = True,
) -> list[float]:
    """The median time of one call of each, made from Python or replayed from a CUDA graph.

    Whole models take no rests, as they take none in use, and are long enough to need no lead-in.
    """
    calls = [max(1, round(burst_seconds / _seconds(work, work))) for work in works]
    bursts = [partial(_repeat, work, count) for work, count in zip(works, calls, strict=True)]
    timed: Sequence[Work] = [_captured(burst) for burst in bursts] if graph else bursts
    times: list[list[float]] = [[] for _ in works]
    turns = list(range(len(works))) * samples
    for turn in random.sample(turns, len(turns)):
        seconds = _seconds(timed[turn], works[turn] if rests else None)
        times[turn].append(1e6 * seconds / calls[turn])
        if rests:
            time.sleep(min(3 * seconds, 0.1))
    return [statistics.median(each) for each in times]


def copies(*tensors: Tensor) -> Iterator[list[Tensor]]:
    """Endless turns of copies that fill L2 four times, so that every call reads from memory."""
    l2_bytes = torch.cuda.get_device_properties().L2_cache_size
    count = -(-4 * l2_bytes // sum(each.nbytes for each in tensors))
    return itertools.cycle([[each.clone() for each in tensors] for _ in range(count)])


def _repeat(work: Work, count: int) -> None:
    for _ in range(count):
        work()


def _captured(work: Work) -> Work:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
        work()
    replay: Work = graph.replay
    replay()
    return replay


def _seconds(work: Work, lead_in: Work | None) -> float:
    """`lead_in` is not timed. As in a real program, the GPU is busy while `work` is queued."""
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    if lead_in:
        lead_in()
    start.record()
    work()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / 1e3
