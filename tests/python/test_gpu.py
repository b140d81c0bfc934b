"""What only a GPU can show: real sizes, streams and threads."""

import ctypes
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

import gemm_steps as gs

pytestmark = pytest.mark.usefixtures("gpu")


@pytest.mark.parametrize(("m", "n", "k"), [(4096, 3072, 768), (1, 4096, 4096), (1001, 1030, 515)])
def test_a_layer_of_real_size(m, n, k, step, dtype, normal, assert_rounded):
    shapes = (m, k), (n, k), (n,)
    inputs = [normal(*shape, dtype=dtype, grad=True, scale=0.25) for shape in shapes]
    doubles = [each.detach().double().requires_grad_() for each in inputs]
    roundings = 16 if dtype == torch.float32 else 1  # the sums' own error shows only in FP32
    ours, exact = gs.linear(*inputs, step=step), torch.nn.functional.linear(*doubles)
    grad = normal(m, n, dtype=dtype)
    got = ours, *torch.autograd.grad(ours, inputs, grad)
    expected = exact, *torch.autograd.grad(exact, doubles, grad.double())
    for one, other in zip(got, expected, strict=True):
        assert_rounded(one, other, 2 * roundings)
    with torch.no_grad():
        gate, up = (doubles[0] @ doubles[1].T).chunk(2, -1)
        exact = torch.nn.functional.silu(gate) * up
        assert_rounded(gs.swiglu(*inputs[:2], step=step), exact, 3 * roundings)


def test_more_products_than_a_grid_has_layers(integers):
    a, b = integers(70_000, 4, 8), integers(70_000, 8, 8)
    assert torch.equal(gs.matmul(a, b), (a.float() @ b.float()).bfloat16())


def test_work_goes_to_the_current_stream(integers):
    a, b = integers(64, 33), integers(33, 64)
    late, expected = torch.zeros_like(a), gs.matmul(a, b)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(100_000_000)
        late.copy_(a)
        assert torch.equal(gs.matmul(late, b), expected)


def test_a_thread_whose_first_cuda_call_is_ours(integers):
    a = integers(64, 64)
    expected = gs.matmul(a, a)
    with ThreadPoolExecutor(1) as pool:
        assert torch.equal(pool.submit(gs.matmul, a, a).result(), expected)


def test_a_green_context_stays_current(integers):
    green_contexts = pytest.importorskip("torch.cuda.green_contexts")
    a = integers(256, 256)
    expected, driver = gs.matmul(a, a), ctypes.CDLL("libcuda.so.1")
    torch.cuda.synchronize()

    def current():
        context = ctypes.c_void_p()
        assert driver.cuCtxGetCurrent(ctypes.byref(context)) == 0
        return context.value

    primary, green = current(), green_contexts.GreenContext.create(num_sms=32, device_id=0)
    green.set_context()
    try:
        before, got = current(), gs.matmul(a, a)
        assert current() == before != primary
    finally:
        green.pop_context()
    assert torch.equal(got, expected)


def test_no_room_for_scratch_memory_is_torchs_own_error(integers):
    odd = integers(4096, 1).expand(-1, 16385).contiguous()  # whose aligned copy takes 128 MiB
    b = integers(16385, 8)
    torch.cuda.empty_cache()
    total = torch.cuda.get_device_properties().total_memory
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 2**25) / total)
    try:
        with pytest.raises(torch.OutOfMemoryError):
            gs.matmul(odd, b, step=25)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


def test_a_gpu_that_is_not_the_current_one(integers):
    if torch.cuda.device_count() < 2:
        pytest.skip("one test of the PyTorch package needs two GPUs")
    a = integers(64, 64)
    assert torch.equal(gs.matmul(a.to("cuda:1"), a.to("cuda:1")).cpu(), gs.matmul(a, a).cpu())
    assert torch.cuda.current_device() == 0
