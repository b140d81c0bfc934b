"""`experts` behind transformers' interface for them. Only a program that uses it imports this."""

import copy

from torch import Tensor, nn
from transformers import activations
from transformers.integrations import moe

from gemm_steps import _library
from gemm_steps.functional import experts

NAME = "gemm_steps"
_SILU = nn.SiLU, activations.SiLUActivation


def why_another_kind(module: nn.Module) -> str | None:
    """None if transformers would compute for this module what `experts` does."""
    if not getattr(module, "has_gate", True):
        return "it has no gate"
    if module.is_transposed:
        return "its weights are transposed"
    if not getattr(module, "is_concatenated", True):
        return "its gate and up weights are interleaved"
    if module.has_bias:
        return "it has biases"
    if type(module)._apply_gate is not moe._default_apply_gate or "_apply_gate" in vars(module):
        return "it has a gate of its own"
    if type(module.act_fn) not in _SILU and module.act_fn is not nn.functional.silu:
        return "its activation is not SiLU"
    return None


def why_no_kernel(module: nn.Module) -> str | None:
    """None if the library takes the module's weights, as they are now."""
    weight = module.gate_up_proj
    if weight.dtype not in _library.steps("experts")[None]:
        return f"its weights are {weight.dtype}"
    if weight.device.type == _library.device_type() and _library.capability(weight.device) < 80:
        return "its GPU is older than compute capability 8.0"
    return None


def serve(module: nn.Module) -> None:
    """Has the module call `forward`.

    Its configuration names the function. Other layers and other models may share that
    configuration, so the module gets a copy.
    """
    module.config = copy.deepcopy(module.config)
    module.config._experts_implementation = NAME
    module._gemm_steps = forward  # so unpickling imports this file, which registers the name


def forward(
    self: nn.Module, hidden_states: Tensor, top_k_index: Tensor, top_k_weights: Tensor
) -> Tensor:
    """The names are those that transformers' models call it with."""
    if why := why_another_kind(self):  # `set_experts_implementation` checks nothing
        raise ValueError(f"{NAME} cannot compute a {type(self).__name__}, since {why}")
    out = experts(hidden_states, self.gate_up_proj, self.down_proj, top_k_index, top_k_weights)
    return out.to(hidden_states.dtype)  # as transformers' own do, under autocast


moe.ExpertsInterface.register(NAME, forward)
