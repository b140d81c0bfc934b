"""Loads the two compiled parts: the binding, which is built for one PyTorch, and the kernels."""

import importlib.util
import os
import sysconfig
from pathlib import Path
from types import ModuleType

import torch

# The project's tests name the kernels of their build, which may be the emulator's.
_INSTALLED = Path(__file__).with_name("libgemm_steps_gpu.so")
KERNELS = Path(os.environ.get("GEMM_STEPS_LIBRARY", _INSTALLED))


def _load_binding(folder: Path) -> ModuleType:
    suffix, version = sysconfig.get_config_var("EXT_SUFFIX"), torch.__version__.partition("+")[0]
    path = folder / f"binding-{version}{suffix}"
    spec = importlib.util.spec_from_file_location("gemm_steps._binding", path)
    if spec and spec.loader and path.exists():
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module
    others = [
        each.name[len("binding-") : -len(suffix)] for each in folder.glob(f"binding-*{suffix}")
    ]
    built = f"was built for PyTorch {' and '.join(others)}" if others else "has not been built"
    raise ImportError(
        f"gemm_steps {built}, but this is PyTorch {version}. In its checkout, run"
        " `pip install --force-reinstall --no-deps --no-cache-dir .` with this Python."
    )


binding = _load_binding(KERNELS.parent)
binding.open(str(KERNELS))


def steps(operation: str) -> dict[str | None, list[torch.dtype]]:
    """The types of each step that can be forced, by its number, and under None the library's."""
    found: dict[str | None, list[torch.dtype]] = {}
    for number, dtype in binding.steps(operation):
        found.setdefault(number or None, []).append(dtype)
    return found


def device_type() -> str:
    """Where tensors must be: "cuda", or "cpu" for the emulator."""
    return "cpu" if binding.is_emulated() else "cuda"


def capability(device: torch.device) -> int:
    """A device's compute capability, such as 90."""
    return int(binding.capability(device.index or 0))
