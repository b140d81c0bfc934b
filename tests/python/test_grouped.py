"""gs.grouped_mm, in both forms, against one FP64 product for each group."""

import re

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

import gemm_steps as gs
from gemm_steps import _library

FORMS = "rows", "cuts_k"
ROWS, ENDS = 21, [3, 3, 18, 19]  # an empty group, and rows past the last


@pytest.fixture(params=_library.steps("grouped"), ids=lambda number: number or "tuned")
def step(request):
    return request.param


@pytest.fixture
def offsets(device):
    return lambda ends, dtype=torch.int32: torch.tensor(ends, dtype=dtype, device=device)


@pytest.fixture
def operands(integers, offsets):
    """They lie as a layer of experts has them: its weights, and their gradient's operands."""

    def make(form, ends=ENDS, rows=ROWS, k=8, n=16, values=integers, grad=False, **how):
        if form == "rows":
            a, b = values(rows, k, **how), values(len(ends), n, k, **how).mT
        else:
            a, b = values(rows, k, **how).T, values(rows, n, **how)
        return a.requires_grad_(grad), b.requires_grad_(grad), offsets(ends)

    return make


def reference(a, b, offs):
    """In FP64. An end is clamped to lie between the group's start and the last row."""
    a, b = a.double(), b.double()
    ends = offs.clamp(0, len(b) if b.ndim == 2 else len(a)).cummax(0).values.tolist()
    groups = list(map(slice, [0, *ends], ends))
    if b.ndim == 2:
        return torch.stack([a[:, rows] @ b[rows] for rows in groups])
    products = [a[rows] @ matrix for rows, matrix in zip(groups, b, strict=True)]
    return torch.cat([*products, a.new_zeros(len(a) - ends[-1], b.shape[2])])


def with_gradients(function, a, b, offs, grad=None):
    out = function(a, b, offs)
    grad = torch.ones_like(out) if grad is None else grad.to(out.dtype)
    return out, *torch.autograd.grad(out, (a, b), grad)


def assert_equal(got, exact):
    torch.testing.assert_close(got, exact, rtol=0, atol=0, check_dtype=False)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=str)
@pytest.mark.parametrize("form", FORMS)
def test_results_and_gradients(form, dtype, step, operands, normal, assert_rounded, operators_run):
    inputs = operands(form, values=normal, dtype=dtype, grad=True)
    grad = normal(*reference(*inputs).shape, dtype=dtype)
    with operators_run() as names:
        got = with_gradients(lambda *x: gs.grouped_mm(*x, step=step), *inputs, grad)
    doubles = [each.detach().double().requires_grad_() for each in inputs[:2]]
    for one, other in zip(got, with_gradients(reference, *doubles, inputs[2], grad), strict=True):
        assert one.dtype == dtype
        assert_rounded(one, other)
    assert [each.stride() for each in got[1:]] == [each.stride() for each in inputs[:2]]
    assert names.count("gemm_steps::grouped_mm") == 3
    assert "aten::clone" not in names


@pytest.mark.parametrize("form", FORMS)
def test_it_gives_what_torch_does(form, operands):
    a, b, offs = operands(form, [8, 24, 32], rows=32)
    assert_equal(gs.grouped_mm(a, b, offs), torch.nn.functional.grouped_mm(a, b, offs=offs))


@pytest.mark.parametrize(
    "ends", [[0, ROWS, ROWS], [0, 0, 0], [9, 4, 12], [-5, 7, 2**31 - 1], [2**32 + 1, 0]], ids=str
)
@pytest.mark.parametrize("form", FORMS)
def test_any_offsets(form, ends, operands, offsets):
    a, b, _ = operands(form, [0] * len(ends))
    offs = offsets(ends, torch.int32 if max(ends) < 2**31 else torch.int64)
    assert_equal(gs.grouped_mm(a, b, offs), reference(a, b, offs))


# The shapes of a and b as they are stored, their views, and how many of those must be copied.
VIEWS = {
    "row-major b": ((ROWS, 8), (4, 8, 16), lambda a, b: (a, b), 0),
    "slices": ((ROWS, 16), (8, 16, 24), lambda a, b: (a[:, 8:], b[::2, 8:, :16]), 0),
    "one b for all": ((ROWS, 8), (8, 16), lambda a, b: (a, b.expand(4, 8, 16)), 0),
    "unaligned": ((ROWS, 6), (4, 7, 5), lambda a, b: (a[:, 1:], b.mT), 0),
    "vectors": ((ROWS, 1), (4, 1, 1), lambda a, b: (a, b), 0),
    "strided": ((8, ROWS), (4, 16, 32), lambda a, b: (a.T, b[:, ::2, ::2]), 2),
    "cuts K, unaligned": ((ROWS, 5), (ROWS, 4), lambda a, b: (a.T, b[:, 1:]), 0),
    "cuts K, along the rows": ((8, ROWS), (16, ROWS), lambda a, b: (a, b.T), 2),
}


@pytest.mark.parametrize("name", VIEWS)
def test_views(name, integers, offsets, operators_run):
    of_a, of_b, view, copies = VIEWS[name]
    a, b = (each.requires_grad_() for each in view(integers(*of_a), integers(*of_b)))
    offs = offsets(ENDS)
    with operators_run() as names:
        gs.grouped_mm(a, b, offs)
    assert names.count("aten::clone") == copies
    assert_equal(with_gradients(gs.grouped_mm, a, b, offs), with_gradients(reference, a, b, offs))


@pytest.mark.parametrize("empty", [{"rows": 0}, {"k": 0}, {"n": 0}, {"ends": []}], ids=str)
@pytest.mark.parametrize("form", FORMS)
def test_an_empty_size_gives_zeros(form, empty, operands):
    a, b, offs = operands(form, grad=True, **empty)
    out = a.new_zeros(*([len(offs)] if form == "cuts_k" else []), len(a), b.shape[-1])
    assert_equal(with_gradients(gs.grouped_mm, a, b, offs), (out, 0 * a, 0 * b))


def test_one_gradient_alone_and_a_second_derivative(operands):
    a, b, offs = operands("rows", k=3, n=2, grad=True)

    def derivatives(function):
        (of_a,) = torch.autograd.grad(function(a, b.detach(), offs).sum(), a)
        (of_b,) = torch.autograd.grad(function(a, b, offs).sum(), b, create_graph=True)
        return of_a, *torch.autograd.grad((of_b * b.detach()).sum(), a)

    assert_equal(derivatives(gs.grouped_mm), derivatives(reference))


# Each gets an a of 21 x 8, a b of 4 x 8 x 16, and 4 offsets.
MISTAKES = [
    (lambda a, b, o: (a, b, ENDS), TypeError, "offs must be a tensor, not list"),
    (lambda a, b, o: (a.float(), b.float(), o), TypeError, "a must be bfloat16 or float16, not"),
    (lambda a, b, o: (a, b.half(), o), TypeError, "b is torch.float16, but a is torch.bfloat16"),
    (lambda a, b, o: (a, b, o.float()), TypeError, "offs must be int32 or int64, not torch.float"),
    (lambda a, b, o: (a, b, o.to("meta")), ValueError, "offs is on meta, but a is on"),
    (lambda a, b, o: (b, a, o), ValueError, "(M, T) and (T, N), but are (4, 8, 16) and (21, 8)"),
    (lambda a, b, o: (a, b.mT, o), ValueError, "(21, 8) and b of shape (4, 16, 8) differ in K"),
    (lambda a, b, o: (a, a, o), ValueError, "(21, 8) and b of shape (21, 8) differ in T"),
    (lambda a, b, o: (a, b, o[None]), ValueError, "offs must have one dimension, but is (1, 4)"),
    (lambda a, b, o: (a, b, o[1:]), ValueError, "has 3 groups, but b of shape (4, 8, 16) has 4"),
    (lambda a, b, o: (a[:1].expand(2**31, 8), b, o), ValueError, "has a size above 2^30"),
]


@pytest.mark.parametrize(("mistake", "kind", "words"), MISTAKES, ids=[m[2] for m in MISTAKES])
def test_mistakes(mistake, kind, words, operands):
    with pytest.raises(kind, match=re.escape(words)):
        gs.grouped_mm(*mistake(*operands("rows")))


def test_the_step_that_can_be_forced_is_named(operands):
    with pytest.raises(ValueError, match="step must be one of 32, not '24'"):
        gs.grouped_mm(*operands("rows"), step=24)


@pytest.mark.parametrize("form", FORMS)
def test_compiled_with_any_number_of_rows(form, operands, compiled):
    function = compiled(gs.grouped_mm, dynamic=True)
    first, second = operands(form, grad=True), operands(form, [1, 2, 9, 9], rows=11, grad=True)
    assert_equal(with_gradients(function, *first), with_gradients(reference, *first))
    with torch.compiler.set_stance("fail_on_recompile"):
        assert_equal(with_gradients(function, *second), with_gradients(reference, *second))


def test_autocast_keeps_fp32_gradients(operands, device):
    inputs = operands("rows", dtype=torch.float32, grad=True)
    got = with_gradients(torch.autocast(device.type, torch.float16)(gs.grouped_mm), *inputs)
    assert [each.dtype for each in got] == [torch.float16, torch.float32, torch.float32]
    assert_equal(got, with_gradients(reference, *inputs))


@pytest.mark.parametrize("form", FORMS)
def test_flops(form, operands):
    inputs = [each.to("meta") for each in operands(form, grad=True)]
    with FlopCounterMode(display=False) as counter:
        with_gradients(gs.grouped_mm, *inputs)
    assert counter.get_total_flops() == 3 * 2 * ROWS * 8 * 16


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize(
    ("rows", "k", "n"), [(8192, 2048, 1536), (128, 768, 2048), (3001, 2880, 515)]
)
def test_a_layer_of_real_size(rows, k, n, step, operands, normal, assert_rounded):
    ends = torch.randint(rows, (32,)).sort().values.tolist()
    inputs, grad = operands("rows", ends, rows, k, n, normal, grad=True), normal(rows, n)
    got = with_gradients(lambda *x: gs.grouped_mm(*x, step=step), *inputs, grad)
    doubles = [each.detach().double().requires_grad_() for each in inputs[:2]]
    for one, other in zip(got, with_gradients(reference, *doubles, inputs[2], grad), strict=True):
        assert_rounded(one, other)


def test_a_cuda_graph_replays_with_other_offsets(step, operands, offsets, captured):
    a, b, offs = operands("rows", [50, 50, 190, 200], rows=200, n=13, grad=True)
    graph, results = captured(
        lambda: with_gradients(lambda *x: gs.grouped_mm(*x, step=step), a, b, offs)
    )
    for ends in [0, 170, 171, 180], [200, 200, 200, 200], [1, 2, 3, 4]:
        offs.copy_(offsets(ends))
        graph.replay()
        assert_equal(results, with_gradients(reference, a, b, offs))
