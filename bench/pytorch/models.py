"""Five models of transformers with random weights, before and after replace_linears."""

import copy
import warnings
from functools import partial
from typing import Any, NamedTuple

import torch
import transformers
from torch import Tensor, nn

import gemm_steps as gs
from bench.pytorch.timing import Work, microseconds

Inputs = dict[str, Tensor]

_PROMPT = 128  # tokens that are in the cache when one is generated


class Model(NamedTuple):
    name: str
    kind: str  # its class
    sizes: dict[str, Any]  # where they are not the defaults of its configuration
    batch: tuple[int, ...]


def decoder_sizes(
    vocabulary: int, width: int, inner: int, layers: int, *heads: int
) -> dict[str, Any]:
    """The configuration of a Llama or a Qwen. `heads` are the queries', and then the keys'."""
    return {
        "vocab_size": vocabulary,
        "hidden_size": width,
        "intermediate_size": inner,
        "num_hidden_layers": layers,
        "num_attention_heads": heads[0],
        "num_key_value_heads": heads[1],
    }


_LLAMA = decoder_sizes(128256, 2048, 8192, 16, 32, 8) | {"tie_word_embeddings": True}
_QWEN = decoder_sizes(151936, 896, 4864, 24, 14, 2) | {"tie_word_embeddings": True}
_MODELS = (
    Model("Llama 3.2 1B", "LlamaForCausalLM", _LLAMA, (2, 1024)),
    Model("Qwen2.5 0.5B", "Qwen2ForCausalLM", _QWEN, (2, 1024)),
    Model("GPT-2", "GPT2LMHeadModel", {}, (2, 1024)),
    Model("BERT base", "BertForSequenceClassification", {}, (16, 128)),
    Model("ViT-B/16", "ViTForImageClassification", {}, (16, 3, 224, 224)),
)


def build(kind: str, sizes: dict[str, Any]) -> nn.Module:
    """A model on the GPU, in BF16."""
    model_class = getattr(transformers, kind)
    with torch.device("cuda"):
        config = model_class.config_class(**sizes)
        return model_class._from_config(config, dtype=torch.bfloat16).eval()


def _logits(model: nn.Module, inputs: Inputs) -> Tensor:
    with torch.no_grad():
        return model(**inputs).logits


def _next_token(model: nn.Module, token: Tensor, cache: Any) -> None:
    _logits(model, {"input_ids": token, "past_key_values": cache})
    cache.crop(-1)


def _decoding(model: nn.Module, tokens: Tensor) -> Work:
    cache = transformers.DynamicCache(config=model.config)
    _logits(model, {"input_ids": tokens[:1, :_PROMPT], "past_key_values": cache})
    return partial(_next_token, model, tokens[:1, :1], cache)


def _train(model: nn.Module, optimizer: torch.optim.Optimizer, inputs: Inputs) -> None:
    model(**inputs).loss.backward()
    optimizer.step()
    optimizer.zero_grad()


def _report_model(model: Model) -> None:
    theirs = build(model.kind, model.sizes)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "replace_linears")  # of ViT's one convolution
        both = gs.replace_linears(copy.deepcopy(theirs)), theirs
    if len(model.batch) == 2:
        data = torch.randint(theirs.config.vocab_size, model.batch, device="cuda")
    else:
        data = torch.randn(model.batch, device="cuda", dtype=torch.bfloat16)
    inputs = {theirs.main_input_name: data}

    exact = _logits(copy.deepcopy(theirs).float(), inputs)
    errors = [(_logits(each, inputs) - exact).norm() for each in both]
    if not errors[0] < 2 * errors[1]:
        raise SystemExit(f"error: {model.name}'s logits are further from FP32's than torch's are")

    def row(what: str, works: list[Work]) -> None:
        for work in works:
            work()
        ours, eager = microseconds(works, samples=21, rests=False)
        name = f"{model.name}, {what}"
        print(f"{name:28}{ours / 1e3:9.2f}{eager / 1e3:10.2f}{eager / ours:7.2f}", flush=True)

    row("prefill", [partial(_logits, each, inputs) for each in both])
    if theirs.can_generate():
        row("one token", [_decoding(each, data) for each in both])
    labels = data if theirs.can_generate() else torch.randint(2, model.batch[:1], device="cuda")
    optimizers = [torch.optim.AdamW(each.train().parameters(), 1e-5, fused=True) for each in both]
    batch = inputs | {"labels": labels}
    row("training", [partial(_train, *pair, batch) for pair in zip(both, optimizers, strict=True)])


def report() -> None:
    """Prints a table. A ratio is torch's time over the package's."""
    print(f"\n{'Models, eager, in ms':28}{'gs':>9}{'torch':>10}{'ratio':>7}")
    for model in _MODELS:
        _report_model(model)
