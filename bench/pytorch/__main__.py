"""Times the installed PyTorch package beside torch. Usage: python3 -m bench.pytorch"""

import torch

from bench.pytorch import attention, fp8, int4, layers, llama


def main() -> None:
    """Prints what tutorial/reference/pytorch.md shows."""
    if not torch.cuda.is_available():
        raise SystemExit("error: this benchmark needs a GPU")
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    torch.manual_seed(0)
    # A graph cannot capture the default stream, and a backward pass follows its forward pass's.
    torch.cuda.set_stream(torch.cuda.Stream())
    layers.report()
    llama.report()
    fp8.report()
    int4.report()
    attention.report()


if __name__ == "__main__":
    main()
