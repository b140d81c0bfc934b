"""Steps 29 and 30 beside torch's FlashAttention-2 and cuDNN."""

from functools import partial

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

import gemm_steps as gs
from bench.pytorch.timing import microseconds

HEADS = 32
SHAPES = (16, 1024, 128), (4, 4096, 128), (1, 16384, 128), (4, 4096, 64)  # batch, length, depth
# Each step is held against the baseline that uses the same instructions.
BASELINES = {
    "29": ("Flash-2", SDPBackend.FLASH_ATTENTION),
    "30": ("cuDNN", SDPBackend.CUDNN_ATTENTION),
}


def _theirs(backend: SDPBackend, q: Tensor, k: Tensor, v: Tensor, is_causal: bool) -> Tensor:
    with sdpa_kernel(backend):
        return scaled_dot_product_attention(q, k, v, is_causal=is_causal)


def _row(steps: list[str], batch: int, length: int, depth: int, causal: bool) -> str:
    name = f"{length}, depth {depth}, {'causal' if causal else 'full'}"
    q, k, v = torch.randn(3, batch, HEADS, length, depth, device="cuda", dtype=torch.bfloat16)
    works = []
    for step in steps:
        ours = partial(gs.attention, q, k, v, is_causal=causal, step=step)
        theirs = partial(_theirs, BASELINES[step][1], q, k, v, causal)
        expected = theirs().float()
        if not (ours() - expected).norm() < 0.01 * expected.norm():
            raise SystemExit(f"error: step {step} differs from torch's result at {name}")
        works += [ours, theirs]

    scores = length * (length + 1) // 2 if causal else length * length
    flop = 4 * batch * HEADS * scores * depth
    tflops = [flop / each / 1e6 for each in microseconds(works, graph=True)]
    pairs = zip(tflops[::2], tflops[1::2], strict=True)
    return f"{name:28}" + "".join(f"{a:9.0f}{b:9.0f}{a / b:7.2f}" for a, b in pairs)


def report() -> None:
    """Prints the TFLOPS of CUDA graphs in BF16. A ratio is a step's over its baseline's."""
    steps = ["29", "30"] if torch.cuda.get_device_capability() == (9, 0) else ["29"]
    head = "".join(f"{'step ' + step:>9}{BASELINES[step][0]:>9}{'ratio':>7}" for step in steps)
    print(f"\n{'Attention, in TFLOPS':28}{head}")
    for shape in SHAPES:
        for causal in False, True:
            print(_row(steps, *shape, causal), flush=True)
