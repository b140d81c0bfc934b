"""gs.replace_linears, on a small model and on a Llama of `transformers`."""

import copy
import pickle

import pytest
import torch
from torch import nn

import gemm_steps as gs


def test_layers_keep_their_parameters_hooks_and_ties(device, normal):
    class Special(nn.Linear):
        pass

    inner = nn.Sequential(nn.Linear(8, 8, bias=False), Special(8, 8))
    model = nn.Sequential(nn.Linear(8, 8), inner).to(device)
    inner[0].weight = model[0].weight
    calls = []
    model[0].register_forward_hook(lambda layer, *_: calls.append(layer))
    x, before = normal(3, 8, dtype=torch.float32), model.state_dict(keep_vars=True)
    expected = model(x)

    assert gs.replace_linears(model) is model
    assert [type(layer) for layer in (model[0], *inner)] == [gs.Linear, gs.Linear, Special]
    after = model.state_dict(keep_vars=True)
    assert list(after) == list(before)
    assert all(after[name] is before[name] for name in before)
    torch.testing.assert_close(model(x), expected)
    assert calls == [model[0]] * 2


def test_a_model_that_is_one_layer_is_replaced_and_can_be_pickled():
    assert type(pickle.loads(pickle.dumps(gs.replace_linears(nn.Linear(2, 2))))) is gs.Linear


@pytest.fixture
def llama(device):
    transformers = pytest.importorskip("transformers", reason="the Llama test needs transformers")
    config = transformers.LlamaConfig(
        vocab_size=61,
        hidden_size=32,
        intermediate_size=72,
        num_hidden_layers=1 if device.type == "cpu" else 4,
        num_attention_heads=4,
        num_key_value_heads=2,
        initializer_range=0.1,
    )
    return transformers.LlamaForCausalLM(config).to(device), torch.randint(
        61, (2, 9), device=device
    )


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32], ids=str)
@torch.no_grad()
def test_a_llamas_logits_are_as_near_the_truth_as_torchs(dtype, llama, operators_run):
    model, tokens = llama
    exact = copy.deepcopy(model.to(dtype)).double()(tokens).logits
    theirs = model(tokens).logits
    with operators_run() as names:
        ours = gs.replace_linears(model)(tokens).logits
    assert names.count("gemm_steps::linear_no_grad") == 7 * model.config.num_hidden_layers + 1
    assert (ours - exact).norm() < 2 * (theirs - exact).norm()


def test_a_llama_trains_to_the_same_loss(llama, device):
    model, tokens = llama

    def losses(model):
        optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)
        for _ in range(5):
            with torch.autocast(device.type, dtype=torch.bfloat16):
                loss = model(tokens, labels=tokens).loss
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            yield loss.item()

    ours, theirs = list(losses(gs.replace_linears(copy.deepcopy(model)))), list(losses(model))
    assert ours[-1] < 0.8 * ours[0]
    assert ours == pytest.approx(theirs, rel=0.005)
