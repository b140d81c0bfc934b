"""A model with the sizes of Llama 3.2 1B and random weights, before and after replace_linears."""

import copy
from functools import partial

import torch
import transformers
from torch import Tensor, nn

import gemm_steps as gs
from bench.pytorch.timing import microseconds

_SIZES = {
    "vocab_size": 128256,
    "hidden_size": 2048,
    "intermediate_size": 8192,
    "num_hidden_layers": 16,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "tie_word_embeddings": True,
}
_BATCH = 4, 1024
_TRAINING_STEPS = 8


def _logits(model: nn.Module, tokens: Tensor) -> Tensor:
    with torch.no_grad():
        return model(tokens, use_cache=False).logits


def _train(model: nn.Module, optimizer: torch.optim.Optimizer, tokens: Tensor) -> Tensor:
    loss = model(tokens, labels=tokens, use_cache=False).loss
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    return loss.detach()


def report() -> None:
    """Prints the error of the logits, the losses on one batch, and the times."""
    with torch.device("cuda"):
        theirs = transformers.LlamaForCausalLM(transformers.LlamaConfig(**_SIZES)).bfloat16()
        tokens = torch.randint(_SIZES["vocab_size"], _BATCH)
    models = gs.replace_linears(copy.deepcopy(theirs)), theirs
    title = f"Llama, transformers {transformers.__version__}"
    print(f"\n{title:36}{'gs':>10}{'eager':>10}{'ratio':>7}")

    exact = _logits(copy.deepcopy(theirs).float(), tokens[:1])
    errors = [(_logits(model, tokens[:1]) - exact).norm() / exact.norm() for model in models]
    print(f"{'error of the logits against FP32':36}{errors[0]:10.2e}{errors[1]:10.2e}")

    steps = [
        partial(_train, model, torch.optim.AdamW(model.parameters(), 1e-4, fused=True), tokens)
        for model in models
    ]
    for count in range(_TRAINING_STEPS + 1):
        losses = [step() for step in steps]
        if count % 2 == 0:
            print(f"{f'loss after {count} steps':36}{losses[0]:10.4f}{losses[1]:10.4f}")

    size = f"{_BATCH[0]} x {_BATCH[1]} tokens"
    for name, works in (
        (f"forward, {size}", [partial(_logits, model, tokens) for model in models]),
        (f"training step, {size}", steps),
        ("forward, 1 token", [partial(_logits, model, tokens[:1, :1]) for model in models]),
    ):
        ours, eager = microseconds(works)
        print(f"{name + ', ms':36}{ours / 1e3:10.2f}{eager / 1e3:10.2f}{eager / ours:7.2f}")
