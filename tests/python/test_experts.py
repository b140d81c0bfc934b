"""gs.experts, fused and with gradients, against a loop over the experts in FP64."""

import re

import pytest
import torch
from torch.nn import functional
from torch.utils.flop_counter import FlopCounterMode

import gemm_steps as gs

TRAINED = 0, 1, 2, 4  # the arguments that have a gradient


@pytest.fixture
def layer(normal, device):
    def make(tokens=7, hidden=16, inner=8, count=4, top=2, router=None, **how):
        x = normal(tokens, hidden, **how)
        gate_up = normal(count, 2 * inner, hidden, scale=max(hidden, 1) ** -0.5, **how)
        down = normal(count, hidden, inner, scale=max(inner, 1) ** -0.5, **how)
        chosen = torch.randint(max(count, 1), (tokens, top), device=device)
        weights = normal(tokens, top, **how | {"dtype": router or x.dtype})
        return [x, gate_up, down, chosen, weights]

    return make


def reference(x, gate_up, down, chosen, weights):
    out = 0 * x
    for expert in range(len(down)):
        tokens, places = torch.where(chosen == expert)
        gate, up = (x[tokens] @ gate_up[expert].T).chunk(2, -1)
        results = (functional.silu(gate) * up) @ down[expert].T
        out = out.index_add(0, tokens, weights[tokens, places, None] * results)
    return out


def results_of(function, inputs):
    """The result, and if the inputs need them the gradients, for one that differs in each row."""
    out = function(*inputs)
    if not out.requires_grad:
        return [out]
    grad = torch.arange(out.numel(), device=out.device).view(out.shape) % 7 - 3
    return [out, *torch.autograd.grad(out, [inputs[i] for i in TRAINED], grad.to(out.dtype))]


def assert_right(got, inputs, dtype=torch.bfloat16):
    """Each token, or expert, is held to a few roundings of its own norm or of a typical one."""
    doubles = [
        each.detach().double().requires_grad_(each.requires_grad) if i in TRAINED else each
        for i, each in enumerate(inputs)
    ]
    for one, exact in zip(got, results_of(reference, doubles), strict=True):
        assert one.shape == exact.shape
        norms, errors = (each.flatten(1).norm(dim=1) for each in (exact, one - exact))
        roundings = 2 if one is got[0] else 4  # a gradient's terms may cancel
        bound = roundings * torch.finfo(dtype).eps * (norms + norms.square().mean().sqrt())
        assert (errors <= bound).all()


@pytest.mark.parametrize("grad", [False, True], ids=["fused", "training"])
@pytest.mark.parametrize(
    ("dtype", "router"), [(torch.bfloat16, None), (torch.float16, torch.float32)], ids=str
)
def test_results_and_gradients(dtype, router, grad, layer, operators_run):
    inputs = layer(dtype=dtype, router=router, grad=grad)
    with operators_run() as names:
        got = results_of(gs.experts, inputs)
    assert got[0].dtype == dtype
    assert_right(got, inputs, dtype)
    assert names.count("gemm_steps::grouped_mm") == (6 if grad else 0)


@pytest.mark.parametrize("grad", [False, True], ids=["fused", "training"])
def test_a_number_that_names_no_expert_is_skipped_whatever_its_weight(grad, layer):
    *_, chosen, weights = inputs = layer(grad=grad)
    chosen[0], chosen[1, 0], chosen[2, 1], chosen[3, 0] = 4, -1, 2**32 + 1, 5
    weights.detach()[(chosen < 0) | (chosen >= 4)] = torch.nan
    got = results_of(gs.experts, inputs)
    assert not got[0][0].any()
    assert_right(got, inputs)


@pytest.mark.parametrize("grad", [False, True], ids=["fused", "training"])
def test_views_odd_sizes_and_int32(grad, layer):
    inputs = [each.mT.contiguous().mT for each in layer(hidden=13, inner=5, top=3, grad=grad)]
    inputs[3] = inputs[3].int()
    assert_right(results_of(gs.experts, inputs), inputs)


@pytest.mark.parametrize("grad", [False, True], ids=["fused", "training"])
@pytest.mark.parametrize("size", ["tokens", "hidden", "inner", "count", "top"])
def test_an_empty_size_gives_zeros(size, grad, layer):
    inputs = layer(**{size: 0}, grad=grad)
    got = results_of(gs.experts, inputs)
    assert got[0].shape == inputs[0].shape
    assert not any(each.any() for each in got)


# Which argument is changed, of 7 x 16, 4 x 16 x 16, 4 x 16 x 8, 7 x 2 and 7 x 2.
MISTAKES = [
    (3, torch.Tensor.tolist, TypeError, "chosen must be a tensor, not list"),
    (0, torch.Tensor.float, TypeError, "x must be bfloat16 or float16, not torch.float32"),
    (2, torch.Tensor.half, TypeError, "down is torch.float16, but x is torch.bfloat16"),
    (3, torch.Tensor.float, TypeError, "chosen must be int32 or int64, not torch.float32"),
    (4, torch.Tensor.half, TypeError, "float32 or x's torch.bfloat16, not torch.float16"),
    (3, lambda chosen: chosen.to("meta"), ValueError, "chosen is on meta, but x is on"),
    (0, lambda x: x[None], ValueError, "(E, H, I), but are (1, 7, 16), (4, 16, 16) and"),
    (1, lambda gate_up: gate_up[1:], ValueError, "(3, 16, 16) and (4, 16, 8)"),
    (2, lambda down: down.mT, ValueError, "(4, 16, 16) and (4, 8, 16)"),
    (0, lambda x: x[1:], ValueError, "(T, top) with T = 6, but are (7, 2) and (7, 2)"),
    (4, lambda weights: weights[:, :1], ValueError, "but are (7, 2) and (7, 1)"),
]


@pytest.mark.parametrize("grad", [False, True], ids=["fused", "training"])
@pytest.mark.parametrize(
    ("index", "change", "kind", "words"), MISTAKES, ids=[m[3] for m in MISTAKES]
)
def test_mistakes(index, change, kind, words, grad, layer):
    inputs = layer(grad=grad)
    inputs[index] = change(inputs[index])
    with pytest.raises(kind, match=re.escape(words)):
        gs.experts(*inputs)


def test_too_many_experts_are_refused(layer):
    with pytest.raises(ValueError, match="there are 8193 experts, but a layer may have 8192"):
        gs.experts(*layer(hidden=1, inner=1, count=8193))


@pytest.mark.parametrize("grad", [False, True], ids=["fused", "training"])
def test_compiled_with_any_number_of_tokens(grad, layer, compiled):
    function = compiled(gs.experts)
    first, second = layer(grad=grad), layer(tokens=5, grad=grad)
    for index in 0, 3, 4:
        torch._dynamo.mark_dynamic(first[index], 0)
    assert_right(results_of(function, first), first)
    with torch.compiler.set_stance("fail_on_recompile"):
        assert_right(results_of(function, second), second)


def test_a_program_that_was_exported_without_gradients_has_them(layer):
    class Layer(torch.nn.Module):
        def forward(self, x, gate_up, down, chosen, weights):
            return gs.experts(x, gate_up, down, chosen, weights)

    program, inputs = torch.export.export(Layer(), tuple(layer())), layer(grad=True)
    assert_right(results_of(program.run_decompositions().module(), inputs), inputs)


def test_autocast_rounds_all_but_the_routers_weights(layer, device):
    inputs = layer(dtype=torch.float32)
    with torch.autocast(device.type, torch.bfloat16):
        got = gs.experts(*inputs)
    assert torch.equal(got, gs.experts(*(each.bfloat16() for each in inputs[:3]), *inputs[3:]))


@pytest.mark.parametrize("grad", [False, True], ids=["fused", "training"])
def test_flops(grad, layer):
    inputs = [each.to("meta") for each in layer(grad=grad)]
    with FlopCounterMode(display=False) as counter:
        results_of(gs.experts, inputs)
    assert counter.get_total_flops() == (3 if grad else 1) * 2 * (7 * 2) * (3 * 8 * 16)


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("grad", [False, True], ids=["fused", "training"])
@pytest.mark.parametrize("tokens", [1, 16, 300, 4096])
def test_a_layer_of_real_size_has_the_same_bits_each_time(tokens, grad, layer):
    inputs = layer(tokens, 2048, 768, count=16, top=8, grad=grad)
    got = results_of(gs.experts, inputs)
    assert all(map(torch.equal, got, results_of(gs.experts, inputs)))
    assert_right(got, inputs)


@pytest.mark.parametrize("grad", [False, True], ids=["fused", "training"])
def test_a_cuda_graph_replays_with_other_choices(grad, layer, captured):
    inputs = layer(tokens=150, hidden=64, inner=32, grad=grad)
    graph, got = captured(lambda: results_of(gs.experts, inputs))
    for least, most in (0, 4), (2, 3), (3, 6):
        inputs[3].random_(least, most)
        graph.replay()
        assert_right(got, inputs)
