"""Times the installed PyTorch package beside torch. Usage: python3 -m bench.pytorch [TABLE...]"""

import importlib
import sys

import torch

_TABLES = "calls", "models", "generation", "layers", "fp8", "int4", "attention"


def main() -> None:
    """Prints what tutorial/reference/pytorch.md shows."""
    tables = sys.argv[1:] or _TABLES
    if unknown := [name for name in tables if name not in _TABLES]:
        raise SystemExit(f"error: there is no table {unknown[0]}: choose from {', '.join(_TABLES)}")
    if not torch.cuda.is_available():
        raise SystemExit("error: this benchmark needs a GPU")
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    torch.manual_seed(0)
    # A graph cannot capture the default stream, and a backward pass follows its forward pass's.
    torch.cuda.set_stream(torch.cuda.Stream())
    for name in tables:
        importlib.import_module(f"bench.pytorch.{name}").report()


if __name__ == "__main__":
    main()
