"""A wrong argument raises an error that names it."""

import re
import sys

import pytest
import torch

import gemm_steps as gs
from gemm_steps import _library

STEPS = ", ".join(sorted(filter(None, _library.steps("matmul"))))

# Each gets an x of 4 x 8 and a w of 6 x 8, in BF16.
MISTAKES = [
    (lambda x, w: gs.matmul([[1.0]], w), TypeError, "a must be a tensor, not list"),
    (lambda x, w: gs.linear(x, w, 1.0), TypeError, "bias must be a tensor, not float"),
    (lambda x, w: gs.matmul(x.double(), w.T.double()), TypeError, "not torch.float64"),
    (lambda x, w: gs.swiglu(x.int(), w.int()), TypeError, "not torch.int32"),
    (lambda x, w: gs.matmul(x, w.T.half()), TypeError, "b is torch.float16, but a is torch.bf"),
    (lambda x, w: gs.linear(x, w, w[:, 0].float()), TypeError, "bias is torch.float32, but x"),
    (lambda x, w: gs.matmul(x, w.T, out_dtype=torch.half), TypeError, "not torch.float16"),
    (lambda x, w: gs.matmul(x, w.T, out_dtype="float32"), TypeError, "a torch.dtype, not str"),
    (lambda x, w: gs.linear(x, w.to("meta")), ValueError, "weight is on meta, but x is on"),
    (lambda x, w: gs.matmul(x, w), ValueError, "(4, 8) and b of shape (6, 8) differ in K"),
    (lambda x, w: gs.matmul(x, w[0, 0]), ValueError, "dimensions, but are (4, 8) and ()"),
    (lambda x, w: gs.matmul(x, w[:, 0]), ValueError, "(4, 8) and b of shape (6,) differ in K"),
    (lambda x, w: gs.matmul(x[0], w), ValueError, "(8,) and b of shape (6, 8) differ in K"),
    (lambda x, w: gs.matmul(x.view(2, 2, 8), w.view(3, 8, 2)), ValueError, "do not broadcast"),
    (lambda x, w: gs.linear(x, w.T), ValueError, "weight (N, K), but are (4, 8) and (8, 6)"),
    (lambda x, w: gs.linear(x[0, 0], w), ValueError, "but are () and (6, 8)"),
    (lambda x, w: gs.linear(x, w, x[0]), ValueError, "bias must have the shape (6,), not (8,)"),
    (lambda x, w: gs.swiglu(x, w[:5]), ValueError, "even number of rows, but is (5, 8)"),
    (lambda x, w: gs.linear(x[:1].expand(2**31, 8), w), ValueError, "a size above 2^30"),
    (lambda x, w: gs.linear(x, w, activation="tanh"), ValueError, "'silu'], not 'tanh'"),
    (lambda x, w: gs.linear(x, w, step="19"), ValueError, f"one of {STEPS}, not '19'"),
    (lambda x, w: gs.linear(x, w, step=21), TypeError, "bfloat16, which step 21 does not take"),
    (lambda x, w: gs.matmul(x, w.T, out_dtype=torch.float, step=23), ValueError, "step 25 can"),
    (lambda x, w: gs.replace_linears(w), TypeError, "model must be an nn.Module, not Tensor"),
    (lambda x, w: gs.replace_linears(torch.nn.ReLU(), quantize=4), ValueError, "'int4'], not 4"),
    (lambda x, w: gs.quantize_int4([1.0]), TypeError, "weight must be a tensor, not list"),
    (lambda x, w: gs.quantize_int4(w.int()), TypeError, "or float32, not torch.int32"),
    (lambda x, w: gs.quantize_int4(w), ValueError, "whole groups of 128, but is (6, 8)"),
    (lambda x, w: gs.quantize_int4(w[0].repeat(16)), ValueError, "but is (128,)"),
]


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize(("mistake", "kind", "words"), MISTAKES, ids=[m[2] for m in MISTAKES])
def test_mistakes(mistake, kind, words, training, integers):
    with pytest.raises(kind, match=re.escape(words)):
        mistake(integers(4, 8), integers(6, 8, grad=training))


def test_every_step_with_a_matmul_can_be_forced():
    assert STEPS.startswith("21, 23, 24, 25, 26")


@pytest.fixture
def with_the_gpus_kernels(run):
    """Runs a program with the GPU's library of kernels, even where there is no GPU."""
    library = _library.KERNELS.with_name("libgemm_steps_gpu.so")
    if not library.exists():
        pytest.skip("no CUDA Toolkit")
    return lambda program: run(sys.executable, "-c", program, GEMM_STEPS_LIBRARY=str(library))


def test_cpu_tensors_are_quantized_but_not_multiplied(with_the_gpus_kernels, tmp_path, device):
    x, blocks = torch.randn(130, 256) ** 5, [(1, None), (1, 128), (128, 128)]
    x[0, :3], x[1] = torch.tensor([torch.inf, -torch.inf, torch.nan]), 0
    torch.save(x, path := tmp_path / "x.pt")
    done = with_the_gpus_kernels(
        f"import torch, gemm_steps as gs; x = torch.load('{path}')\n"
        f"torch.save([gs.quantize_fp8(x, block) for block in {blocks}], '{path}')\n"
        "gs.matmul(x, x.T)"
    )
    assert "ValueError: the tensors are on cpu, but must be on cuda" in done.stderr
    for block, on_host in zip(blocks, torch.load(path), strict=True):
        for got, wanted in zip(on_host, gs.quantize_fp8(x.to(device), block), strict=True):
            wanted = wanted.cpu().float()
            torch.testing.assert_close(got.float(), wanted, rtol=0, atol=0, equal_nan=True)


def test_a_gpu_without_a_kernel_is_named(integers, device):
    if _library.capability(device) == 90:
        pytest.skip("this GPU runs every step")
    a = integers(8, 8, dtype=torch.float16)
    words = r"step 26 does not run matmul in torch.float16 on \S+, of compute capability \d+\.\d"
    with pytest.raises(RuntimeError, match=words):
        gs.matmul(a, a, step=26)


def test_another_pytorch_is_refused_at_import(monkeypatch):
    built_for = re.escape(torch.__version__.partition("+")[0])
    monkeypatch.setattr(torch, "__version__", "2.99.0+cu130")
    with pytest.raises(ImportError, match=f"built for PyTorch .*{built_for}.* is PyTorch 2.99.0. "):
        _library._load_binding(_library.KERNELS.parent)


def test_a_steps_own_error_is_raised(device):
    too_tall = torch.empty(2**23, 1, device=device)  # for step 21's grid
    with pytest.raises(RuntimeError, match="step 21 failed: .*(?i:invalid)"):
        gs.matmul(too_tall, torch.empty(1, 1, device=device), step=21)
