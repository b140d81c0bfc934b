"""gs.quantize_fp8 and gs.fp8_linear."""

import math

import pytest
import torch

import gemm_steps as gs
from gemm_steps import _library

E4M3 = torch.float8_e4m3fn
ROWS, BLOCKS = ((1, None), (1, None)), ((1, 128), (128, 128))
SCALINGS = pytest.mark.parametrize("blocks", [ROWS, BLOCKS], ids=["rows", "blocks"])
ANY_BLOCK = pytest.mark.parametrize("block", [(1, None), *BLOCKS])


@pytest.fixture
def hopper(device):
    if _library.capability(device) != 90:
        pytest.skip("this GPU does not run step 27")


@pytest.fixture
def layer(hopper, normal):
    """Makes the four arguments. Every block has a size of its own, so a wrong scale shows."""

    def uneven(*shape):
        factors = 1 + torch.arange(math.prod(shape)).view(shape) // 100 % 7
        values = normal(*shape)
        return values * factors.to(values)

    def make(x_shape, n, blocks):
        x, weight = uneven(*x_shape), uneven(n, x_shape[-1])
        return [*gs.quantize_fp8(x, blocks[0]), *gs.quantize_fp8(weight, blocks[1])]

    return make


def restored(values, scales, block):
    """What the values stand for, in FP64."""
    scales = scales.double().repeat_interleave(block[1] or values.shape[-1], -1)
    if block[0] > 1:
        scales = scales.repeat_interleave(block[0], 0)[: len(values)]
    return values.double() * scales


def exact_product(arguments, blocks):
    return restored(*arguments[:2], blocks[0]) @ restored(*arguments[2:], blocks[1]).T


@ANY_BLOCK
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32])
def test_quantizing_rounds_to_nearest_and_uses_the_whole_range(block, dtype, normal):
    x = normal(130, 256, dtype=dtype, grad=True)
    values, scales = gs.quantize_fp8(x, block)
    assert values.dtype == E4M3 and not values.requires_grad and not scales.requires_grad
    height, width = block[0], block[1] or 256
    tiles = [band.split(width, 1) for band in x.detach().float().split(height)]
    largest = torch.tensor([[tile.abs().max() for tile in band] for band in tiles])
    torch.testing.assert_close(scales.cpu(), largest / 448)
    # Half a step of E4M3: 2^-4 of a normal number, or 2^-10 among the subnormal ones.
    bound = (x.double().abs() / 16).clamp(min=scales.max().item() / 1024) * (1 + 1e-6)
    assert ((restored(values, scales, block) - x).abs() <= bound).all()


@ANY_BLOCK
def test_quantizing_saturates_and_keeps_nan_to_itself(block, device):
    x = torch.ones(2, 128, device=device)
    x[0, :4] = torch.tensor([math.inf, -math.inf, math.nan, 2])
    x[1, :2] = torch.tensor([-2, 0])
    values, scales = gs.quantize_fp8(x, block)
    expected = (x * 224).clamp(-448, 448)
    torch.testing.assert_close(values.float(), expected, rtol=0, atol=0, equal_nan=True)
    torch.testing.assert_close(scales, torch.full_like(scales, 2 / 448))


@ANY_BLOCK
@pytest.mark.parametrize("size", [0.0, 1e-44, 1e-37, 3e38])
def test_quantizing_survives_zeros_and_extremes(block, size, device):
    x = torch.full((2, 128), size, device=device)
    values, scales = gs.quantize_fp8(x, block)
    assert (scales > 0).all()
    torch.testing.assert_close(restored(values, scales, block), x.double(), rtol=1 / 16, atol=1e-43)


def assert_plain_formula(x, block):
    """The kernel has the bits of the formula in torch's element-wise operators, but for NaN's."""
    height, width = block[0], block[1] or x.shape[-1]
    sizes = x.float().abs().nan_to_num(0, 0).unflatten(-1, (-1, width)).amax(-1)
    if height > 1:
        sizes = torch.stack([band.amax(0) for band in sizes.split(height)])
    scales = torch.where(sizes > 0, (sizes * (1 / 448)).clamp(min=2.0**-126), 1.0)
    each = restored(torch.ones_like(x), scales, block).float()
    values = (x.float() / each).clamp(-448, 448).to(E4M3)
    got, got_scales = gs.quantize_fp8(x, block)
    assert torch.equal(got_scales, scales) and got.is_contiguous()
    assert torch.equal(got.float().isnan(), x.isnan())
    assert torch.equal(got.view(torch.uint8)[~x.isnan()], values.view(torch.uint8)[~x.isnan()])


@ANY_BLOCK
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32])
def test_quantizing_has_the_bits_of_the_formula(block, dtype, device):
    rows, cols = (4099, 4096) if device.type == "cuda" else (131, 256)
    powers = (
        torch.linspace(-140, 125, rows) if dtype != torch.half else torch.linspace(-24, 13, rows)
    )
    x = (torch.randn(rows, cols) * 2 ** powers[:, None]).to(device, dtype)
    x[::3, :4] = torch.tensor([math.inf, -math.inf, math.nan, -0.0])
    assert_plain_formula(x, block)


@pytest.mark.parametrize("k", [1, 35, 136, 1001, 16392, 33001])
def test_quantizing_rows_of_any_length(k, normal):
    x = normal(3, k)
    x[0, 0] = x[1, -1] = 9  # in the first round, and in the last
    assert_plain_formula(x, (1, None))


@ANY_BLOCK
def test_quantizing_is_one_kernel_that_reads_rows_where_they_lie(block, normal, operators_run):
    wide = normal(5, 272)
    for x in wide[:, 8:264], wide[:, 3:259], wide[::2, :128]:
        assert_plain_formula(x, block)
        with operators_run() as names:
            gs.quantize_fp8(x, block)
        assert not {"aten::copy_", "aten::amax"} & set(names)
    assert_plain_formula(wide[:, :256:2], block)


@ANY_BLOCK
def test_the_quantizer_passes_opcheck(block, normal):
    tests = "test_faketensor", "test_autograd_registration", "test_aot_dispatch_dynamic"
    operator = torch.ops.gemm_steps.quantize_fp8.default
    torch.library.opcheck(operator, (normal(4, 256), *block), test_utils=tests)


@SCALINGS
@pytest.mark.parametrize(("x_shape", "n"), [((70, 256), 136), ((2, 3, 128), 130), ((384,), 1)])
def test_a_layer(x_shape, n, blocks, layer, assert_rounded, operators_run):
    arguments = layer(x_shape, n, blocks)
    with operators_run() as names:
        got = gs.fp8_linear(*arguments)
    assert got.dtype == torch.bfloat16
    assert_rounded(got, exact_product(arguments, blocks))
    assert not [name for name in names if "mm" in name.removeprefix("gemm") or "copy" in name]


def test_rows_take_any_k(layer, assert_rounded):
    arguments = layer((5, 35), 9, ROWS)
    assert_rounded(gs.fp8_linear(*arguments), exact_product(arguments, ROWS))


@SCALINGS
def test_any_strides(blocks, layer):
    arguments = layer((5, 256), 136, blocks)
    expected = gs.fp8_linear(*arguments)
    for index, tensor in enumerate(arguments):
        wider = tensor.new_empty(len(tensor), tensor.shape[1] + 3)
        for other in tensor.T.contiguous().T, wider[:, 1:-2].copy_(tensor):
            changed = [*arguments[:index], other, *arguments[index + 1 :]]
            assert torch.equal(gs.fp8_linear(*changed), expected)


def test_one_scale_for_a_whole_tensor(layer, assert_rounded):
    x, x_scale, weight, weight_scale = layer((5, 64), 24, ROWS)
    arguments = [x, x_scale[:1].expand(5, 1), weight, weight_scale[:1].expand(24, 1)]
    assert_rounded(gs.fp8_linear(*arguments), exact_product(arguments, ROWS))


@SCALINGS
@pytest.mark.parametrize(("m", "n", "k"), [(0, 8, 128), (3, 0, 128), (3, 8, 0), (3, 8, 128)])
def test_empty_tensors_and_zeros(m, n, k, blocks, hopper, device):
    x, weight = torch.zeros(m, k, device=device), torch.ones(n, k, device=device)
    got = gs.fp8_linear(*gs.quantize_fp8(x, blocks[0]), *gs.quantize_fp8(weight, blocks[1]))
    assert torch.equal(got, torch.zeros(m, n, dtype=torch.bfloat16, device=device))


@pytest.mark.parametrize(
    ("index", "spoil", "error", "words"),
    [
        (0, lambda x: x.bfloat16(), TypeError, "x must be torch.float8_e4m3fn"),
        (2, lambda w: w.to(torch.float8_e5m2), TypeError, "weight must be torch.float8_e4m3fn"),
        (3, lambda s: s.bfloat16(), TypeError, "weight_scale must be torch.float32"),
        (1, lambda s: 1.0, TypeError, "x_scale must be a tensor"),
        (1, lambda s: s[:, :1], ValueError, r"\(4, 2\) and \(2, 2\) for blocks, not \(4, 1\)"),
        (3, lambda s: s.flatten(), ValueError, r"\(4, 1\) and \(136, 1\) for rows"),
        (2, lambda w: w.T, ValueError, r"weight \(N, K\)"),
        (3, lambda s: s.to("meta"), ValueError, "weight_scale is on meta"),
        (1, lambda s: s.requires_grad_(), RuntimeError, "x_scale requires a gradient"),
    ],
)
def test_a_bad_argument_is_named(index, spoil, error, words, layer):
    arguments = layer((4, 256), 136, BLOCKS)
    arguments[index] = spoil(arguments[index])
    with pytest.raises(error, match=words):
        gs.fp8_linear(*arguments)


def test_blocks_need_a_whole_k(layer, normal):
    x, x_scale, weight, weight_scale = layer((4, 256), 8, BLOCKS)
    with pytest.raises(ValueError, match="multiple of 128, not 200"):
        gs.fp8_linear(x[:, :200], x_scale, weight[:, :200], weight_scale)
    with pytest.raises(ValueError, match="multiple of 128, not 200"):
        gs.quantize_fp8(normal(4, 200), (1, 128))


def test_what_cannot_be_quantized(normal):
    with pytest.raises(ValueError, match="block must be"):
        gs.quantize_fp8(normal(4, 128), (64, 64))
    with pytest.raises(ValueError, match=r"x must be \(N, K\)"):
        gs.quantize_fp8(normal(2, 4, 128), (128, 128))
    with pytest.raises(TypeError, match=r"not torch\.int32"):
        gs.quantize_fp8(normal(4, 128).int(), (1, None))


@SCALINGS
def test_the_operator_passes_opcheck(blocks, layer):
    # The test of the schema compares its inputs with operators that FP8 lacks.
    tests = "test_faketensor", "test_autograd_registration", "test_aot_dispatch_dynamic"
    operator = torch.ops.gemm_steps.fp8_linear.default
    torch.library.opcheck(operator, layer((4, 256), 8, blocks), test_utils=tests)


@SCALINGS
def test_a_compiled_layer_is_one_graph(blocks, layer, normal):
    weights = layer((4, 256), 8, blocks)[2:]

    def forward(x):
        return gs.fp8_linear(*gs.quantize_fp8(x, blocks[0]), *weights)

    compiled = torch.compile(forward, fullgraph=True, dynamic=True, backend="aot_eager")
    for x in normal(4, 256), normal(7, 256):
        assert torch.equal(compiled(x), forward(x))


@SCALINGS
def test_a_layer_of_real_size_in_a_cuda_graph(blocks, gpu, layer, normal, assert_rounded):
    x, weights = normal(1000, 7168), layer((1, 7168), 2112, blocks)[2:]
    gs.fp8_linear(*gs.quantize_fp8(x, blocks[0]), *weights)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        got = gs.fp8_linear(*gs.quantize_fp8(x, blocks[0]), *weights)
    x.copy_(normal(1000, 7168))
    graph.replay()
    assert_rounded(got, exact_product([*gs.quantize_fp8(x, blocks[0]), *weights], blocks))
