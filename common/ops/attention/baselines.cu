// SPDX-License-Identifier: MIT
// cuBLAS's two batched products, with a softmax kernel between them. The scores stay in FP32:
// rounded to 16 bits, they would fail the check.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <cfloat>
#include <utility>

#include "common/gpu/runtime.hpp"
#include "common/ops/attention/attention.hpp"
#include "common/ops/gemm/baselines.hpp"

namespace harness::attention {
namespace {

constexpr int64_t kMostScores = 1 << 28;  // in memory at a time, unless one row is longer
constexpr int kBands = 8;                 // of queries: each skips the keys that a mask hides
constexpr int kVectors = 8;               // of four scores, that a thread holds at a time
constexpr int kMostThreads = 512;
constexpr float kGain = 1 << 15;  // on the weights, to keep small ones within FP16's range

int64_t padded(int keys) { return std::max((keys + int64_t{7}) / 8 * 8, int64_t{8}); }

// The scores of some queries of several heads, and their weights.
struct Band {
  float* scores;
  void* weights;
  int queries;  // of each head
  int keys;     // that the last of them sees
  int ld;
  int first_seen;  // by the first query; each later one sees one more, within 0 to `keys`
};

template <typename Combine>
__device__ float over_block(float x, float (&partial)[32], Combine combine) {
  for (int lanes = 16; lanes > 0; lanes /= 2) x = combine(x, __shfl_xor_sync(~0U, x, lanes));
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = x;
  __syncthreads();
  x = partial[0];
  for (unsigned warp = 1; warp < blockDim.x / 32; ++warp) x = combine(x, partial[warp]);
  return x;
}

// A block takes a row. One of up to 16,384 scores stays in registers, and so is read only once.
template <typename T>
__global__ void __launch_bounds__(kMostThreads) softmax_kernel(Band band) {
  __shared__ float partial[2][32];
  const int64_t start = int64_t{blockIdx.x} * band.ld;
  const int seen = min(band.keys, band.first_seen + static_cast<int>(blockIdx.x % band.queries));
  const int piece = static_cast<int>(4 * kVectors * blockDim.x);
  const int last = (band.keys - 1) / piece * piece;
  const auto col_of = [](int first, int i) {
    return first + 4 * static_cast<int>(i * blockDim.x + threadIdx.x);
  };
  float x[4 * kVectors];
  const auto load = [&](int first) {
#pragma unroll
    for (int i = 0; i < kVectors; ++i) {
      const int col = col_of(first, i);
      float4 four{};
      if (col < seen) four = *reinterpret_cast<const float4*>(band.scores + start + col);
      const float each[4] = {four.x, four.y, four.z, four.w};
      for (int j = 0; j < 4; ++j) x[4 * i + j] = col + j < seen ? each[j] : -INFINITY;
    }
  };

  float top = -FLT_MAX;
  float sum = 0;
  for (int first = 0; first <= last; first += piece) {
    load(first);
    const float before = top;
    for (const float score : x) top = fmaxf(top, score);
    sum *= __expf(before - top);
    for (const float score : x) sum += __expf(score - top);
  }
  const float max = over_block(top, partial[0], [](float a, float b) { return fmaxf(a, b); });
  sum = over_block(sum * __expf(top - max), partial[1], [](float a, float b) { return a + b; });

  struct alignas(8) Four {
    T values[4];
  };
  const float share = seen > 0 ? kGain / sum : 0;
  for (int first = last; first >= 0; first -= piece) {
    if (first != last) load(first);
#pragma unroll
    for (int i = 0; i < kVectors; ++i) {
      Four four;
      for (int j = 0; j < 4; ++j) four.values[j] = __expf(x[4 * i + j] - max) * share;
      const int col = col_of(first, i);
      if (col < band.keys) static_cast<Four*>(band.weights)[(start + col) / 4] = four;
    }
  }
}

// Some heads, evenly spaced, each with its own K and V. Their queries start at `query0`.
void attend(const Args& x, int query0, Band band, gemm::Args product, void* stream) {
  band.first_seen = x.causal ? query0 + 1 : x.keys;
  if (x.causal_from_end) band.first_seen = x.keys - x.queries + query0 + 1;
  band.keys = std::clamp(band.first_seen + band.queries - 1, 0, x.keys);
  band.ld = static_cast<int>(padded(band.keys));
  const int64_t of_head = int64_t{band.queries} * band.ld;
  product.batch = x.heads;
  product.m = band.queries;

  if (band.keys > 0) {
    gemm::Args first = product;
    first.n = band.keys;
    first.k = x.depth;
    first.alpha = scale_of(x);
    first.a = x.q.data + int64_t{query0} * x.q.row_stride;
    first.lda = x.q.row_stride;
    first.b = x.k.data;
    first.ldb = x.k.row_stride;
    first.transposed[gemm::kB] = true;
    first.c = band.scores;
    first.ldc = band.ld;
    first.c_dtype = DType::kFp32;
    first.strides = {x.q.head_stride, x.k.head_stride, of_head};
    gemm::call_cublas(first, stream);

    const int threads = std::min((band.keys - 1) / (32 * 4 * kVectors) * 32 + 32, kMostThreads);
    const auto kernel =
        product.dtype == DType::kFp16 ? softmax_kernel<__half> : softmax_kernel<__nv_bfloat16>;
    kernel<<<x.heads * band.queries, threads, 0, static_cast<cudaStream_t>(stream)>>>(band);
  }
  product.n = x.depth;
  product.k = band.keys;
  product.alpha = 1 / kGain;
  product.a = band.weights;
  product.lda = band.ld;
  product.b = x.v.data;
  product.ldb = x.v.row_stride;
  product.c = x.out.data + int64_t{query0} * x.out.row_stride;
  product.ldc = x.out.row_stride;
  product.strides = {of_head, x.v.head_stride, x.out.head_stride};
  gemm::call_cublas(product, stream);
}

// `count` heads of one sequence that share no keys: from `first` on, a group apart.
Args some_heads(Args x, int sequence, int first, int count) {
  const int group = x.heads / key_heads_of(x);
  const auto move = [&](auto& tensor, int head, int step) {
    tensor.data += sequence * tensor.batch_stride + head * tensor.head_stride;
    tensor.head_stride *= step;
  };
  move(x.q, first, group);
  move(x.out, first, group);
  move(x.k, first / group, 1);
  move(x.v, first / group, 1);
  x.heads = count;
  return x;
}

// Every head, in as few batches as `room` scores allow. Unlike a step, it knows the lengths.
void attend_all(const Call& call, int64_t room, Band band, void* stream) {
  Args x = args_of(call);
  x.key_heads = key_heads_of(x);
  const int group = x.heads / x.key_heads;
  if (static_cast<Order>(call.problem.whole("order")) == Order::kStacked &&
      x.key_lengths == nullptr) {
    x.heads *= x.batch;  // each sequence's heads follow on from the last one's
    x.key_heads *= std::exchange(x.batch, 1);
  }
  const int64_t wanted =
      x.causal || x.causal_from_end ? std::max(x.queries / kBands, 128) : x.queries;
  const auto rows = static_cast<int>(std::min({wanted, int64_t{x.queries}, room / padded(x.keys)}));
  if (rows == 0) return;
  const auto heads = static_cast<int>(room / (rows * padded(x.keys)));

  const Lengths lengths = Mask(call.problem).lengths;
  Call plain = call;
  plain.problem.fields = {{"alpha", 1}, {"beta", 0}};
  const gemm::Args product(plain);
  for (int turn = 0; turn < x.batch * group; ++turn) {
    for (int key_head = 0; key_head < x.key_heads; key_head += heads) {
      Args part = some_heads(x, turn / group, key_head * group + turn % group,
                             std::min(heads, x.key_heads - key_head));
      part.keys = lengths.of(turn / group);
      for (int query0 = 0; query0 < x.queries; query0 += rows) {
        band.queries = std::min(rows, x.queries - query0);
        attend(part, query0, band, product, stream);
      }
    }
  }
}

}  // namespace

std::vector<Baseline> baselines(const Problem& problem) {
  gemm::start_cublas();
  const int64_t row = padded(problem.shape.n);
  const double all = 1.0 * problem.whole("batch") * problem.whole("heads") * problem.shape.m *
                     static_cast<double>(row);
  const int64_t room = std::max(static_cast<int64_t>(std::min(all, double{kMostScores})), row);
  const size_t bytes = room * (sizeof(float) + sizeof(uint16_t));
  const auto candidates = [=] {
    const Launcher launcher = [room, memory = allocate_on_gpu(bytes)](const Call& call,
                                                                      void* stream) {
      auto* scores = static_cast<float*>(memory.get());
      attend_all(call, room, {scores, scores + room, 0, 0, 0, 0}, stream);
      return cudaGetLastError();
    };
    return std::vector{launcher};
  };
  return {{"cuBLAS", Part::kBaseline, static_cast<double>(bytes), candidates}};
}

}  // namespace harness::attention
