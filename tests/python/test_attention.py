"""gs.attention against torch's scaled_dot_product_attention in FP64."""

from functools import partial

import pytest
import torch
from torch.nn.functional import scaled_dot_product_attention

import gemm_steps as gs
from gemm_steps import _library


@pytest.fixture(params=_library.steps("attention"), ids=lambda number: number or "tuned")
def step(request):
    return request.param


@pytest.fixture
def qkv(normal):
    def make(batch=1, heads=2, key_heads=2, queries=20, keys=30, depth=64, **how):
        sizes = (heads, queries), (key_heads, keys), (key_heads, keys)
        return [normal(batch, count, length, depth, **how) for count, length in sizes]

    return make


def assert_agrees(q, k, v, step=None, **how):
    """A weight and the result are each rounded once, by half an eps of the values' average size."""
    got = gs.attention(q, k, v, step=step, **how)
    q, k, v = q.double(), k.double(), v.double()
    exact = scaled_dot_product_attention(q, k, v, enable_gqa=True, **how)
    size = scaled_dot_product_attention(q, k, v.abs(), enable_gqa=True, **how)
    assert got.shape == exact.shape
    assert ((got - exact).abs() <= 1.25 * torch.finfo(got.dtype).eps * size).all()
    return got


@pytest.mark.parametrize("is_causal", [False, True])
@pytest.mark.parametrize(
    ("dtype", "depth", "queries", "keys"),
    [(torch.bfloat16, 128, 70, 140), (torch.float16, 64, 140, 70), (torch.bfloat16, 64, 1, 33)],
)
def test_it_agrees_with_torch(step, qkv, dtype, depth, queries, keys, is_causal):
    inputs = qkv(heads=1, key_heads=1, queries=queries, keys=keys, depth=depth, dtype=dtype)
    assert assert_agrees(*inputs, step, is_causal=is_causal).dtype == dtype


@pytest.mark.parametrize("scale", [0.3, -0.3, 0, 16])
def test_a_scale(step, qkv, scale):
    assert_agrees(*qkv(), step, scale=scale)


def test_a_scale_that_is_a_tensor_of_one_element(qkv):
    tensors = qkv()
    expected = gs.attention(*tensors, scale=0.25)
    assert torch.equal(gs.attention(*tensors, scale=torch.tensor(0.25)), expected)


def test_fewer_key_heads_and_keys_for_the_whole_batch(step, qkv):
    q, k, v = qkv(batch=2, heads=4)
    assert_agrees(q, k, v, step)
    assert_agrees(q, k[:1], v[:1], step)


def test_views_are_not_copied(step, normal, operators_run):
    fused = normal(2, 20, 3, 2, 64)  # as one linear layer gives them
    q, k, v = fused.permute(2, 0, 3, 1, 4)
    k, v = k[:, :1, 3:].expand(-1, 2, -1, -1), v[:, :, 3:]
    with operators_run() as names:
        gs.attention(q, k, v, step=step)
    assert not {"aten::copy_", "aten::clone"} & set(names)
    assert names.count("aten::empty") == 1  # the output, and no workspace
    assert assert_agrees(q, k, v, step).transpose(1, 2).is_contiguous()


@pytest.mark.parametrize("scale", [2.0**127, -(2.0**127)])
def test_the_largest_scale_leaves_scores_of_0_as_they_are(step, qkv, scale):
    q, k, v = qkv()
    q.zero_()
    got = gs.attention(q, k, v, scale=scale, step=step)
    assert torch.equal(got, assert_agrees(q, k, v, step))


def test_queries_that_all_heads_share_get_a_contiguous_result(step, qkv):
    q, k, v = qkv(heads=1)
    assert assert_agrees(q.expand(-1, 4, -1, -1), k, v, step).is_contiguous()


def test_views_that_no_step_can_read_in_place(step, normal):
    odd = normal(1, 2, 20, 65)[..., 1:]
    transposed = normal(1, 2, 64, 30).mT
    repeated = normal(1, 2, 1, 64).expand(-1, -1, 30, -1)
    assert_agrees(odd, transposed, transposed, step)
    assert_agrees(transposed, repeated, transposed, step)


def assert_agrees_on_a_cache(got, q, k, v, lengths, causal_from_end):
    queries = q.shape[2]
    for index, length in enumerate(lengths):
        mask = torch.ones(queries, length, dtype=torch.bool, device=q.device)
        mask = mask.tril(length - queries) if causal_from_end else mask
        one = q[index].double(), k[index, :, :length].double(), v[index, :, :length].double()
        attend = partial(scaled_dot_product_attention, attn_mask=mask, enable_gqa=True)
        exact, size = attend(*one), attend(*one[:2], one[2].abs())  # 0 where no key is seen
        assert ((got[index] - exact).abs() <= 1.25 * torch.finfo(got.dtype).eps * size).all()


@pytest.mark.parametrize("causal_from_end", [False, True])
@pytest.mark.parametrize(("dtype", "queries"), [(torch.int32, 1), (torch.int64, 5)])
def test_a_cache_with_a_length_for_each_sequence(dtype, queries, causal_from_end, qkv, device):
    q, k, v = qkv(batch=4, heads=4, queries=queries, keys=70)
    given, lengths = [67, 3, -1, torch.iinfo(dtype).max - 7], [67, 3, 0, 70]
    for index, length in enumerate(lengths):
        k[index, :, length:] = v[index, :, length:] = torch.nan
    strided = torch.tensor(given, dtype=dtype, device=device).repeat_interleave(2)[::2]
    got = gs.attention(q, k, v, key_lengths=strided, causal_from_end=causal_from_end)
    assert_agrees_on_a_cache(got, q, k, v, lengths, causal_from_end)


def test_a_mask_that_is_aligned_with_the_end(qkv):
    q, k, v = qkv(queries=20, keys=90)
    assert_agrees_on_a_cache(gs.attention(q, k, v, causal_from_end=True), q, k, v, [90], True)


@pytest.mark.usefixtures("gpu")
def test_a_cuda_graph_replays_it_with_other_lengths(qkv, device):
    q, k, v = qkv(batch=2, heads=8, queries=1, keys=5000, depth=128)
    lengths, graph = torch.tensor([10, 20], device=device), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        out = gs.attention(q, k, v, key_lengths=lengths)
    lengths.copy_(torch.tensor([4999, 700]))
    graph.replay()
    assert_agrees_on_a_cache(out, q, k, v, [4999, 700], False)


def with_lengths(q, k, v, lengths, **how):
    return gs.attention(q, k, v, key_lengths=torch.tensor(lengths, device=q.device), **how)


@pytest.mark.parametrize("empty", ["batch", "heads", "queries", "keys"])
def test_an_empty_size(qkv, empty):
    q, k, v = qkv(**{empty: 0})
    assert torch.equal(gs.attention(q, k, v), torch.zeros_like(q))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda *x: gs.attention(*(t[..., :32] for t in x)), ValueError, "must be 64 or 128"),
        (lambda q, k, v: gs.attention(q.repeat(1, 1, 1, 2), k, v), ValueError, "but k has 64"),
        (lambda q, k, v: gs.attention(q[0], k, v), ValueError, r"q must be \[batch, heads"),
        (lambda q, k, v: gs.attention(q, k, v[:, :, 1:]), ValueError, "k of shape .* differ"),
        (lambda q, k, v: gs.attention(q[:, :1], k, v), ValueError, "must divide the 1 heads"),
        (lambda q, k, v: gs.attention(q[:0], *[k.expand(3, 2, 30, 64)] * 2), ValueError, "batch"),
        (lambda q, k, v: gs.attention(q.float(), k, v), TypeError, "bfloat16 or float16"),
        (lambda q, k, v: gs.attention(q, k, v.half()), TypeError, "v is torch.float16"),
        (lambda q, k, v: gs.attention(q, None, v), TypeError, "k must be a tensor"),
        (lambda q, k, v: gs.attention(q, k, v.to("meta")), ValueError, "v is on meta"),
        (lambda *x: gs.attention(*x, scale=float("nan")), ValueError, "scale must be finite"),
        (lambda *x: gs.attention(*x, scale=-3e38), ValueError, r"within 2\^127"),
        (lambda *x: gs.attention(*x, scale="1"), TypeError, "scale must be a number"),
        (lambda *x: gs.attention(*x, is_causal=None), TypeError, "is_causal must be a bool"),
        (lambda *x: gs.attention(*x, causal_from_end=1), TypeError, "causal_from_end must be a b"),
        (lambda *x: gs.attention(*x, key_lengths=[3]), TypeError, "key_lengths must be a tensor"),
        (lambda *x: with_lengths(*x, [3.0]), TypeError, "int32 or int64, not torch.float32"),
        (lambda *x: with_lengths(*x, [3, 3]), ValueError, r"the shape \(1,\), not \(2,\)"),
        (lambda *x: with_lengths(*x, [3], step=29), ValueError, "step 29 takes neither"),
        (lambda *x: gs.attention(*x, step=26), ValueError, "one of 29, 30"),
    ],
)
def test_errors_name_the_cause(qkv, call, error, words):
    with pytest.raises(error, match=words):
        call(*qkv())


@pytest.mark.parametrize("which", range(3))
def test_a_gradient_is_refused_only_where_one_is_needed(qkv, which):
    inputs = qkv()
    inputs[which].requires_grad_()
    with pytest.raises(RuntimeError, match=f"^{'qkv'[which]} requires a gradient"):
        gs.attention(*inputs)
    with torch.no_grad():
        assert_agrees(*inputs)


def test_autocast(qkv, device):
    inputs = qkv(dtype=torch.float32)
    with torch.autocast(device.type, dtype=torch.float16):
        got = gs.attention(*inputs)
    assert torch.equal(got, gs.attention(*(each.half() for each in inputs)))


def test_opcheck(qkv, normal):
    q, k, v = qkv()
    for query in q, normal(1, 20, 2, 64).transpose(1, 2):
        arguments = query, k, v, True, 0.2, None, None, False
        report = torch.library.opcheck(torch.ops.gemm_steps.attention.default, arguments)
        assert set(report.values()) == {"SUCCESS"}


def test_torch_compile_with_lengths_that_change(normal, device):
    def block(fused):
        q, k, v = fused.permute(2, 0, 3, 1, 4)
        return gs.attention(q, k, v, is_causal=True, scale=0.2).transpose(1, 2).flatten(2)

    torch.compiler.reset()
    backend = "inductor" if device.type == "cuda" else "aot_eager"
    compiled = torch.compile(block, fullgraph=True, dynamic=True, backend=backend)
    for length in 20, 37:
        fused = normal(1, length, 3, 2, 64)
        assert torch.equal(compiled(fused), block(fused))


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("is_causal", [False, True])
@pytest.mark.parametrize(("depth", "queries", "keys"), [(128, 2048, 2048), (64, 1500, 2100)])
def test_a_real_size(step, qkv, depth, queries, keys, is_causal):
    assert_agrees(*qkv(3, 12, 4, queries, keys, depth), step, is_causal=is_causal)


@pytest.mark.usefixtures("gpu")
def test_memory_is_the_output_alone(step, qkv):
    q, k, v = qkv(queries=16384, keys=16384)
    before = torch.cuda.memory_allocated()
    torch.cuda.reset_peak_memory_stats()
    out = gs.attention(q, k, v, step=step)
    assert torch.cuda.max_memory_allocated() - before == out.nbytes


@pytest.mark.usefixtures("gpu")
def test_a_cuda_graph_replays_it_on_new_values(step, qkv, normal):
    _, k, v = qkv()
    q = normal(1, 2, 20, 65)[..., 1:]  # so that the call needs a workspace too
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        out = gs.attention(q, k, v, step=step)
    q.neg_()
    graph.replay()
    assert torch.equal(out, gs.attention(q, k, v, step=step))
