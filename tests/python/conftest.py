"""The tests run wherever the package's library does: on a GPU, or with CPU tensors on the emulator.

run.sh runs them on the checkout. Plain `pytest tests/python` tests the installed package.
"""

import re
from contextlib import contextmanager

import pytest
import torch

from gemm_steps import _library

DEVICE = torch.device(_library.device_type())


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """Skips a test that forces a step for Hopper on another GPU, or asks too much of a T4."""
    try:
        return (yield)
    except Exception as error:
        capability = _library.capability(DEVICE)
        refusal = r"step (26|30) does not run" if capability >= 80 else "does not run"
        if capability != 90 and (refused := re.search(refusal + ".*", str(error))):
            pytest.skip(refused[0])
        raise


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


@pytest.fixture
def device():
    return DEVICE


@pytest.fixture
def gpu():
    if DEVICE.type != "cuda":
        pytest.skip("the PyTorch package's streams, graphs and large shapes need a GPU")


@pytest.fixture(params=_library.steps("matmul"), ids=lambda number: number or "tuned")
def step(request):
    return request.param


@pytest.fixture
def dtype(step):
    return _library.steps("matmul")[step][-1]


@pytest.fixture
def integers():
    """Makes tensors of -2 to 2, whose short sums are exact in every type."""

    def make(*shape, dtype=torch.bfloat16, grad=False):
        return torch.randint(-2, 3, shape, device=DEVICE).to(dtype).requires_grad_(grad)

    return make


@pytest.fixture
def normal():
    def make(*shape, dtype=torch.bfloat16, grad=False, scale=1.0):
        return (scale * torch.randn(shape, device=DEVICE)).to(dtype).requires_grad_(grad)

    return make


@pytest.fixture
def assert_rounded():
    """Holds each element to a few roundings of the exact value, or of a typical one near zero."""

    def check(got, exact, roundings=1):
        assert got.shape == exact.shape
        bound = roundings * max(torch.finfo(got.dtype).eps, 2e-6)
        typical = exact.square().mean().sqrt().item()
        torch.testing.assert_close(got.double(), exact, rtol=bound, atol=bound * typical)

    return check


@pytest.fixture
def compiled(device):
    """On the CPU, Inductor would spend half a minute on C++ for the element-wise operations."""
    torch.compiler.reset()
    backend = "inductor" if device.type == "cuda" else "aot_eager"
    return lambda function, **how: torch.compile(function, fullgraph=True, backend=backend, **how)


@pytest.fixture
def captured(gpu):
    """Gives a CUDA graph of a function, and the results that each replay writes."""

    def capture(function):
        warm_up = torch.cuda.Stream()
        warm_up.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(warm_up):
            function()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            return graph, function()

    return capture


@pytest.fixture
def operators_run():
    """Gives the names of all operators that ran in a `with` block, inside ours too.

    One that calls itself again below autograd counts once.
    """

    def is_inner(event):
        parent = event.cpu_parent
        while parent is not None and parent.name != event.name:
            parent = parent.cpu_parent
        return parent is not None

    @contextmanager
    def record():
        names = []
        with torch.autograd.profiler.profile() as profile:
            yield names
        names += [event.name for event in profile.function_events if not is_inner(event)]

    return record


@pytest.fixture
def quantize(request):
    """A kind of quantizing that a test names by `indirect`, if this GPU has its kernel."""
    capability = _library.capability(DEVICE)
    if (request.param == "fp8" and capability != 90) or capability < 80:
        pytest.skip(f"this GPU does not run {request.param or 'BF16'}")
    return request.param
