"""gs.replace_linears, on the mixtures of experts of `transformers`."""

import copy
import pickle
import sys

import pytest
import torch

import gemm_steps as gs
from gemm_steps import _library

transformers = pytest.importorskip("transformers", reason="these models need transformers")

pytestmark = pytest.mark.filterwarnings("ignore:replace_linears")  # of the routers

SIZES = {
    "vocab_size": 61,
    "hidden_size": 32,
    "intermediate_size": 24,
    "num_hidden_layers": 1,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "num_local_experts": 4,
    "num_experts_per_tok": 2,
    "initializer_range": 0.2,
}


@pytest.fixture
def build(device):
    if _library.capability(device) < 80:
        pytest.skip("this GPU does not run step 32")

    def make(name="Qwen3Moe", dtype=torch.bfloat16, **changes):
        own = {"moe_intermediate_size": 24} if name == "Qwen3Moe" else {}
        config = getattr(transformers, f"{name}Config")(**SIZES | own | changes)
        return getattr(transformers, f"{name}ForCausalLM")(config).to(device, dtype)

    return make


@pytest.fixture
def routed(normal, device):
    """Five tokens for a layer of experts. The index 4 is past its last."""
    chosen = torch.tensor([[0, 1], [3, 4], [4, 4], [1, 3], [1, 0]], device=device)
    return normal(5, 32), chosen, normal(5, 2) * (chosen < 4)


def experts_of(model):
    return model.model.layers[0].mlp.experts


def in_fp64(model):
    exact = copy.deepcopy(model).double()
    exact.set_experts_implementation("eager")
    return exact


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize("name", ["Qwen3Moe", "Mixtral"])
def test_logits_and_gradients_are_as_near_the_truth_as_torchs(
    name, training, build, device, operators_run
):
    # In FP16, so that rounding does not change which experts a token chooses.
    model, tokens = build(name, torch.float16), torch.randint(61, (2, 5)).to(device)

    def results(model):
        with torch.set_grad_enabled(training):
            out = model(tokens, labels=tokens)
        return out.logits, *(torch.autograd.grad(out.loss, model.parameters()) if training else ())

    exact, theirs = results(in_fp64(model)), results(model)
    with operators_run() as names:
        ours = results(gs.replace_linears(model))
    assert names.count("gemm_steps::experts") == 1
    assert names.count("gemm_steps::grouped_mm") == (6 if training else 0)
    for one, other, truth in zip(ours, theirs, exact, strict=True):
        assert (one - truth).norm() < 2 * (other - truth).norm() + 1e-3 * truth.norm()


@torch.no_grad()
def test_an_index_past_the_last_is_skipped_under_compile(build, routed, compiled, assert_rounded):
    model = build()
    x, chosen, weights = routed
    exact = experts_of(in_fp64(model))(x.double(), chosen % 4, weights.double())
    layer = gs.replace_linears(experts_of(model))
    assert_rounded(compiled(layer)(*routed), exact, 3)


@torch.no_grad()
def test_a_model_with_the_same_configuration_stays_as_it_is(build, routed, device, operators_run):
    ours = build()
    theirs = type(ours)(ours.config).to(device, torch.bfloat16)
    with pytest.warns(UserWarning, match=r"modules:\n  \w+Router has weights of its own[^\n]*$"):
        gs.replace_linears(gs.replace_linears(ours))
    for model, calls in (ours, 1), (theirs, 0):
        with operators_run() as names:
            experts_of(model)(*routed)
        assert names.count("gemm_steps::experts") == calls


@torch.no_grad()
def test_unpickling_registers_the_function(build, routed, monkeypatch):
    layer = gs.replace_linears(experts_of(build()))
    saved, expected = pickle.dumps(layer), layer(*routed)
    # As in a process that has not called replace_linears.
    monkeypatch.delitem(sys.modules, "gemm_steps._experts")
    monkeypatch.delattr(gs, "_experts")
    monkeypatch.delitem(
        transformers.integrations.moe.ExpertsInterface._global_mapping, "gemm_steps"
    )
    assert torch.equal(pickle.loads(saved)(*routed), expected)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"has_gate": False}, "it has no gate"),
        ({"is_transposed": True}, "its weights are transposed"),
        ({"is_concatenated": False}, "its gate and up weights are interleaved"),
        ({"has_bias": True}, "it has biases"),
        ({"_apply_gate": torch.relu}, "it has a gate of its own"),
        ({"act_fn": torch.nn.GELU()}, "its activation is not SiLU"),
        ({"forward": torch.relu}, "its forward has been replaced"),
        ({"down_proj": torch.nn.Parameter(torch.eye(2).to_sparse())}, "it holds a sparse tensor"),
    ],
)
def test_another_kind_is_left_alone_and_named(changes, reason, build):
    model = build()
    for name, value in changes.items():
        setattr(experts_of(model), name, value)
    with pytest.warns(UserWarning, match=f"Qwen3MoeExperts stays torch's, since {reason}: "):
        gs.replace_linears(model)
    assert experts_of(model).config._experts_implementation != "gemm_steps"


def test_a_subclass_with_a_forward_of_its_own_is_named(build):
    layer = experts_of(build())

    class Special(type(layer)):
        def forward(self, x, *_):
            return x

    with pytest.warns(UserWarning, match="Special stays torch's, since a subclass"):
        gs.replace_linears(Special(layer.config).bfloat16())


@torch.no_grad()
def test_gpt_oss_is_named_once_and_refused_if_it_is_forced(build, routed):
    model = build("GptOss", num_hidden_layers=2)
    with pytest.warns(UserWarning, match="are transposed: model.layers.0.mlp.experts and 1 more"):
        gs.replace_linears(model)
    model.set_experts_implementation("gemm_steps")
    with pytest.raises(ValueError, match="cannot compute a GptOssExperts, since its weights are"):
        experts_of(model)(*routed)


@torch.no_grad()
def test_fp32_experts_are_left_alone_but_can_be_asked_for_under_autocast(build, routed, device):
    model = build(dtype=torch.float32)
    layer, (x, chosen, weights) = experts_of(model), routed
    with pytest.warns(UserWarning, match="stays torch's, since its weights are torch.float32"):
        gs.replace_linears(model)
    model.set_experts_implementation("gemm_steps")
    with torch.autocast(device.type, torch.bfloat16):
        got = layer(x.float(), chosen, weights)
    rounded = layer.gate_up_proj.bfloat16(), layer.down_proj.bfloat16()
    torch.testing.assert_close(got, gs.experts(x, *rounded, chosen, weights).float())


def test_experts_are_not_quantized(build):
    layer = experts_of(build())
    with pytest.warns(UserWarning, match="Qwen3MoeExperts is not quantized, since the kernels"):
        gs.replace_linears(layer, quantize="int4")
    assert layer.config._experts_implementation == "gemm_steps"
