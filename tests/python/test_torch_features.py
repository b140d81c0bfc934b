"""The operators under opcheck, autocast and torch.compile."""

import pytest
import torch
from torch.autograd import forward_ad

import gemm_steps as gs
from gemm_steps._operators import ACTIVATIONS

OPERATORS = torch.ops.gemm_steps


def block(x, first, bias, second):
    hidden = gs.linear(x, first, bias, activation="gelu")
    hidden = gs.linear(gs.swiglu(hidden, second), first[:8], activation="relu")
    return gs.matmul(hidden, hidden.mT, out_dtype=torch.float32)


@pytest.fixture
def inputs(normal):
    def make(tokens=5, dtype=torch.bfloat16):
        shapes = (2, tokens, 8), (16, 8), (16,), (16, 16)
        return [normal(*shape, dtype=dtype, grad=True, scale=0.5) for shape in shapes]

    return make


def assert_near(got, expected):
    """Inductor leaves out some roundings between the products."""
    for one, other in zip(got, expected, strict=True):
        assert one.dtype == other.dtype
        torch.testing.assert_close(one, other, rtol=0, atol=0.03 * other.abs().max().item())


def with_gradients(function, inputs):
    out = function(*inputs)
    return out, *torch.autograd.grad(out.sum(), inputs)


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize("name", ["matmul", "fused_linear", "grouped_mm", "experts"])
def test_opcheck(name, training, integers, device):
    def new(*shape):
        return integers(*shape, grad=training)

    ends, chosen = torch.tensor([2, 5], device=device), torch.randint(2, (5, 3), device=device)
    arguments = {
        ("matmul", True): (new(2, 1, 5, 8), new(3, 8, 6), None, None),
        ("fused_linear", True): (new(2, 5, 8), new(6, 8), new(6), ACTIVATIONS["relu"], False, None),
        ("matmul", False): (new(2, 5, 8), new(6, 8).T, torch.float32, "25"),
        ("fused_linear", False): (new(5, 8), new(6, 8), None, ACTIVATIONS["silu"], True, None),
        ("grouped_mm", True): (new(5, 8), new(2, 8, 6), ends, None),
        ("grouped_mm", False): (new(8, 5), new(5, 6), ends, "32"),
        ("experts", training): (new(5, 8), new(2, 4, 8), new(2, 8, 2), chosen, new(5, 3)),
    }
    report = torch.library.opcheck(getattr(OPERATORS, name).default, arguments[name, training])
    assert set(report.values()) == {"SUCCESS"}


@pytest.mark.parametrize("low", [torch.bfloat16, torch.float16], ids=str)
def test_autocast_rounds_the_inputs_and_keeps_fp32_gradients(low, inputs, device):
    x, weight, bias, _ = inputs(dtype=torch.float32)

    def layers(x, weight, bias):
        return gs.linear(x, weight, bias), gs.swiglu(x, weight), gs.matmul(x, weight.T)

    with torch.autocast(device.type, dtype=low):
        outs = layers(x, weight, bias)
    expected = layers(x.to(low), weight.to(low), bias.to(low))
    torch.testing.assert_close(outs, expected, rtol=0, atol=0)
    for out, other in zip(outs, expected, strict=True):
        gradients = [torch.autograd.grad(each.sum(), (x, weight)) for each in (out, other)]
        assert gradients[0][1].dtype == torch.float32
        torch.testing.assert_close(*gradients, rtol=0, atol=0)


def test_autocast_casts_a_weight_once(inputs, device, operators_run):
    x, weight, _, _ = inputs(dtype=torch.float32)
    x = x.detach().bfloat16()
    with operators_run() as names, torch.autocast(device.type, dtype=torch.bfloat16):
        gs.linear(x, weight), gs.linear(x, weight)
    assert names.count("aten::_to_copy") == 1


def test_a_subclass_sees_the_operator(integers):
    seen = []

    class Watched(torch.Tensor):
        @classmethod
        def __torch_function__(cls, function, types, args=(), kwargs=None):
            seen.append(function)
            return super().__torch_function__(function, types, args, kwargs)

    assert type(gs.linear(integers(4, 8), integers(6, 8).as_subclass(Watched))) is Watched
    assert OPERATORS.fused_linear.default in seen


def test_one_compiled_graph_trains_on_any_number_of_tokens(compiled, inputs):
    function = compiled(block)
    first, second = inputs(5), inputs(11)
    torch._dynamo.mark_dynamic(first[0], 1)
    assert_near(with_gradients(function, first), with_gradients(block, first))
    with torch.compiler.set_stance("fail_on_recompile"):
        assert_near(with_gradients(function, second), with_gradients(block, second))


def test_compiled_inference_under_autocast(compiled, inputs, device, operators_run):
    function, tensors = compiled(lambda *x: block(*x).relu()), inputs(dtype=torch.float32)
    with torch.no_grad(), torch.autocast(device.type, dtype=torch.bfloat16):
        assert_near([function(*tensors)], [block(*tensors).relu()])
        with operators_run() as names:
            function(*tensors)
    assert names.count("gemm_steps::fused_linear") == 3


def test_vmap_keeps_the_gradient(integers):
    x, weight = integers(2, 3, 8, grad=True), integers(4, 8)
    ours = with_gradients(torch.vmap(lambda rows: gs.linear(rows, weight)), [x])
    torch.testing.assert_close(ours, with_gradients(lambda rows: rows @ weight.T, [x]))


def test_a_forward_derivative_is_refused_rather_than_wrong(integers):
    x = integers(4, 4)
    with pytest.raises(RuntimeError, match="functorch transforms"):
        torch.func.jvp(lambda a: gs.matmul(a, x), (x,), (x,))
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="forward mode AD"):
        gs.linear(forward_ad.make_dual(x, x), x)


def test_a_compiled_function_names_a_wrong_shape(compiled, integers):
    with pytest.raises(Exception, match=r"a of shape \(4, 8\) and b of shape \(6, 8\) differ"):
        compiled(gs.matmul)(integers(4, 8), integers(6, 8))


def test_a_cuda_graph_replays_a_training_step(inputs, captured):
    tensors = inputs(tokens=13)  # rows of 13 are not aligned, so some calls take scratch memory
    graph, got = captured(lambda: with_gradients(block, tensors))
    fresh = inputs(tokens=13)
    for tensor, values in zip(tensors, fresh, strict=True):
        tensor.detach().copy_(values.detach())
    graph.replay()
    torch.testing.assert_close(got, with_gradients(block, fresh), rtol=0, atol=0)


@pytest.mark.usefixtures("gpu")
def test_the_cuda_graphs_of_torch_compile(compiled, inputs):
    function = compiled(block, mode="reduce-overhead")
    for _ in range(3):  # it warms up, records, and replays
        torch.compiler.cudagraph_mark_step_begin()
        tensors = inputs(tokens=13)
        assert_near(with_gradients(function, tensors), with_gradients(block, tensors))
