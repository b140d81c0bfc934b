"""The steps that the package calls, and what each can do."""

from functools import cache
from typing import NamedTuple

import torch

from gemm_steps import _library


class Step(NamedTuple):
    number: str
    dtypes: tuple[torch.dtype, ...]
    capabilities: range  # of the GPUs that run it
    transposes: bool = True
    batches: bool = True
    epilogues: bool = True


_HALVES = (torch.float16, torch.bfloat16)
_FROM_TURING, _FROM_AMPERE, _HOPPER = range(75, 1000), range(80, 1000), range(90, 91)

# The best comes first.
STEPS = {
    "26": Step("26", _HALVES, _HOPPER),
    "25": Step("25", _HALVES, _FROM_AMPERE),
    "24": Step("24", _HALVES, _FROM_AMPERE, epilogues=False),
    "23": Step("23", _HALVES, _FROM_AMPERE, epilogues=False, batches=False),
    "21": Step("21", (torch.float32,), _FROM_TURING, False, False, False),
}


@cache
def choose_step(number: str | None, dtype: torch.dtype, device: torch.device) -> Step:
    """The step with that number, or else the best one for the type and the GPU."""
    capability = _library.capability(device)
    for step in STEPS.values():
        if number in (None, step.number) and dtype in step.dtypes:
            if capability in step.capabilities:
                return step
            if number is not None:
                break
    who = "no step runs" if number is None else f"step {number} does not run"
    raise RuntimeError(f"{who} {dtype} on {device}, of compute capability {capability / 10}")
