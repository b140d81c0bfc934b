"""Puts the package's layers into a model, and says what it has left to torch."""

import sys
import warnings
from collections import defaultdict
from collections.abc import Iterable
from types import MethodType
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from gemm_steps._checks import DTYPES
from gemm_steps._int4 import GROUP
from gemm_steps.modules import Fp8Linear, Int4Linear, Linear, QuantizedLinear

Model = TypeVar("Model", bound=nn.Module)

_QUANTIZED = {"fp8": Fp8Linear, "int4": Int4Linear}
_PLAIN = Tensor, nn.Parameter, torch._subclasses.FakeTensor
_WITHOUT_PRODUCTS = nn.Embedding, nn.EmbeddingBag, nn.LayerNorm, nn.RMSNorm
_SUBCLASS = "stays torch's, since a subclass may compute something else"


def replace_linears(model: Model, *, quantize: str | None = None) -> Model:
    """Gives the model's `nn.Linear` and `Conv1D` layers the library's products, and returns it.

    Each layer stays the same object, with its hooks. `quantize="fp8"` or `"int4"` also replaces its
    weight by a quantized one, for inference. The SwiGLU experts of transformers' models get
    `experts`. One warning names all that is left out, and why.
    """
    if not isinstance(model, nn.Module):
        raise TypeError(f"model must be an nn.Module, not {type(model).__name__}")
    if quantize not in (None, *_QUANTIZED):
        raise ValueError(f"quantize must be one of {[None, *_QUANTIZED]}, not {quantize!r}")

    ours = _our_classes()
    in_use = _weights_in_use(model) if quantize else {}
    left_out = defaultdict(list)
    for name, module in model.named_modules():
        kind = type(module)
        reason = _why_left_to_torch(module, ours)
        if _is_experts(module):
            reason = _replace_experts(module, quantize)
        elif reason is None and kind in ours:
            _change_class(module, ours[kind])
            if quantize and (why := in_use.get(module) or _why_not_quantized(module, quantize)):
                reason = f"is not quantized, since {why}"
            elif quantize:
                weight = module.weight if isinstance(module, nn.Linear) else module.weight.t()
                _change_class(module, _QUANTIZED[quantize])
                module.quantize(weight)
        elif quantize and isinstance(module, QuantizedLinear) and kind is not _QUANTIZED[quantize]:
            reason = "is quantized in another way already"
        if reason:
            left_out[f"{kind.__name__} {reason}"].append(name or "the model")

    if left_out:
        lines = (
            f"\n  {what}: {first}" + (f" and {len(others)} more" if others else "")
            for what, (first, *others) in left_out.items()
        )
        warnings.warn("replace_linears has left out some modules:" + "".join(lines), stacklevel=2)
    return model


def _our_classes() -> dict[type, type]:
    """For each class of layer that can be served, the package's own."""
    classes: dict[type, type] = {nn.Linear: Linear, Linear: Linear}
    if theirs := sys.modules.get("transformers.pytorch_utils"):
        from gemm_steps._conv1d import Conv1D

        classes |= {theirs.Conv1D: Conv1D, Conv1D: Conv1D}
    return classes


def _why_left_to_torch(module: nn.Module, ours: dict[type, type]) -> str | None:
    """None for a layer that can be served, and for a module that shows no sign of a product."""
    if type(module) in ours:
        tensors = (each for each in (module.weight, module.bias) if each is not None)
        shards = (each.to_local() if _is_dtensor(each) else each for each in tensors)
        why = _why_not_plain(module, shards)
        return why and f"stays torch's, since {why}"
    if isinstance(module, tuple(ours)):
        return _SUBCLASS
    if isinstance(module, nn.TransformerEncoderLayer) and torch.backends.mha.get_fastpath_enabled():
        return "does not call its layers on torch's fast path for inference"
    has_matrix = any(
        # A learned token or position of 1 x ... is added to the batch, and not multiplied.
        nn.parameter.is_lazy(tensor) or tensor.ndim > 1 and (len(tensor) > 1 or "weight" in name)
        for name, tensor in module.named_parameters(recurse=False)
    )
    if has_matrix and not isinstance(module, _WITHOUT_PRODUCTS):
        return "has weights of its own, and any product with them stays torch's"
    return None


def _why_not_plain(module: nn.Module, tensors: Iterable[Tensor]) -> str | None:
    """None if the module runs its class's `forward` on ordinary tensors."""
    if "forward" in vars(module) and not _saved_forwards(module):
        return "its forward has been replaced"
    for tensor in tensors:
        if type(tensor) not in _PLAIN:
            return f"it holds a {type(tensor).__name__}"
        if tensor.layout != torch.strided:
            return "it holds a sparse tensor"
    return None


def _is_experts(module: nn.Module) -> bool:
    """Whether it has the marks of transformers' decorator `use_experts_implementation`."""
    marks = "config", "is_transposed", "_apply_gate"
    return "transformers.integrations.moe" in sys.modules and all(
        hasattr(module, mark) for mark in marks
    )


def _replace_experts(module: nn.Module, quantize: str | None) -> str | None:
    """Gives it the package's layer if that computes the same, and returns what to warn of."""
    from gemm_steps import _experts

    if not hasattr(type(module).forward, "__wrapped__"):  # so it is not the decorator's
        return _SUBCLASS
    why = _experts.why_another_kind(module)
    why = why or _why_not_plain(module, (module.gate_up_proj, module.down_proj))
    if why := why or _experts.why_no_kernel(module):
        return f"stays torch's, since {why}"
    _experts.serve(module)
    return quantize and "is not quantized, since the kernels for experts take 16 bits"


def _weights_in_use(model: nn.Module) -> dict[nn.Module, str]:
    """The layers whose weights some other part of the model relies on, each with the reason."""
    modules = list(model.modules())
    embeddings = {id(each.weight) for each in modules if isinstance(each, nn.Embedding)}
    has_hooks = any(hasattr(each, "_hf_hook") for each in modules)
    reasons: dict[nn.Module, str] = {}
    for module in modules:
        weight = module._parameters.get("weight")
        if isinstance(module, nn.TransformerEncoderLayer):
            reasons |= dict.fromkeys(module.children(), "TransformerEncoderLayer reads its weight")
        elif id(weight) in embeddings:
            reasons[module] = "it shares its weight with an embedding"
        elif has_hooks and weight is not None and weight.is_meta:
            reasons[module] = "accelerate has offloaded its weight"
    return reasons


def _why_not_quantized(layer: nn.Module, quantize: str) -> str | None:
    weight = layer.weight
    k = weight.shape[1 if isinstance(layer, nn.Linear) else 0]
    if _is_dtensor(weight):
        return "its weight is a DTensor"
    if "weight" not in layer._parameters:
        return "its weight is computed for each call"
    if weight.dtype not in DTYPES:
        return f"its weight is {weight.dtype}"
    if quantize == "int4" and k % GROUP != 0:
        return f"its K of {k} is not whole groups of {GROUP}"
    return None


def _is_dtensor(tensor: Any) -> bool:
    return torch.distributed.is_available() and isinstance(tensor, torch.distributed.tensor.DTensor)


def _saved_forwards(layer: nn.Module) -> list[str]:
    """The attributes that hold its class's `forward`. accelerate's hooks call such a copy."""
    forward = MethodType(type(layer).forward, layer)
    saved = vars(layer).items()
    return [name for name, value in saved if isinstance(value, MethodType) and value == forward]


def _change_class(layer: nn.Module, new: type) -> None:
    names = _saved_forwards(layer)
    layer.__class__ = new
    for name in names:
        setattr(layer, name, MethodType(type(layer).forward, layer))
