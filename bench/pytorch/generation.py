"""A Llama of 8B's sizes generates a token from a CUDA graph, with each kind of weights."""

import copy
from functools import partial
from typing import Any

import torch
import transformers
from torch import Tensor, nn

import gemm_steps as gs
from bench.pytorch.models import build, decoder_sizes
from bench.pytorch.timing import Work, microseconds

_SIZES = decoder_sizes(128256, 4096, 14336, 32, 32, 8)
_PROMPT, _CACHE = 128, 256  # tokens


def _generate(model: nn.Module, token: Tensor, cache: Any) -> None:
    token.copy_(model(token, past_key_values=cache).logits.argmax(-1))


def _captured(model: nn.Module) -> Work:
    """Each replay appends a token to a static cache, and picks the next."""
    prompt = torch.randint(_SIZES["vocab_size"], (1, _PROMPT), device="cuda")
    cache = transformers.StaticCache(config=model.config, max_cache_len=_CACHE)
    model(prompt, past_key_values=cache)
    step = partial(_generate, model, prompt[:, :1].clone(), cache)
    step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
        step()
    return lambda: (graph.replay(), step)  # the step holds the memory that the graph uses


def _fuse_norms(model: nn.Module) -> None:
    """transformers spends eight kernels on each norm, and torch's own module one."""
    for name, module in list(model.named_modules()):
        if type(module).__name__ == "LlamaRMSNorm":
            fused = nn.RMSNorm(module.weight.shape, module.variance_epsilon)
            fused.weight = module.weight
            model.set_submodule(name, fused)


def _report_rows(ours: dict[str, nn.Module], theirs: nn.Module) -> None:
    with torch.no_grad():
        works = [_captured(each) for each in (*ours.values(), theirs)]
    *times, plain = microseconds(works, rests=False)
    for name, time in zip(ours, times, strict=True):
        print(f"{name:28}{time / 1e3:9.2f}{plain / 1e3:10.2f}{plain / time:7.2f}", flush=True)


def report() -> None:
    """Prints a table. A ratio is the time of torch's BF16 model over the package's."""
    theirs = build("LlamaForCausalLM", _SIZES)
    kinds = {"8B, BF16": None, "8B, FP8": "fp8", "8B, 4 bits": "int4"}
    if torch.cuda.get_device_capability() != (9, 0):
        del kinds["8B, FP8"]
    shared = {id(each): each for each in theirs.parameters()}  # the copies need none of their own
    ours = {
        name: gs.replace_linears(copy.deepcopy(theirs, dict(shared)), quantize=kind)
        for name, kind in kinds.items()
    }
    print(f"\n{'A token of Llama 8B, in ms':28}{'gs':>9}{'BF16':>10}{'ratio':>7}")
    _report_rows(ours, theirs)
    for model in ours["8B, 4 bits"], theirs:
        _fuse_norms(model)
    _report_rows({"4 bits, fused norms in both": ours["8B, 4 bits"]}, theirs)
