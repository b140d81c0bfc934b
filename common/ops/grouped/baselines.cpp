// SPDX-License-Identifier: MIT
// A call of cuBLAS for each group. The host is given the groups' sizes for nothing, although a real
// caller would have to wait for the GPU to learn them, and could not replay a graph with others.
#include "common/ops/gemm/baselines.hpp"

#include <cublas_v2.h>

#include <algorithm>
#include <memory>

#include "common/gpu/runtime.hpp"
#include "common/ops/grouped/reference.hpp"

namespace harness::grouped {
namespace {

using gemm::check_cublas;

constexpr int kMostStreams = 8;

// A stream with a handle of its own, since calls that overlap cannot share a workspace.
struct Queue {
  Queue() {
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
    check_cublas(cublasCreate(&handle));
    check_cublas(cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
    check_cublas(cublasSetStream(handle, stream.get()));
    check_cublas(cublasSetWorkspace(handle, workspace.get(), gemm::kWorkspaceBytes));
  }

  // What is queued on `to` from now on waits for what `from` holds so far.
  void hand_over(cudaStream_t from, cudaStream_t to) const {
    check(cudaEventRecord(event, from), "recording an event");
    check(cudaStreamWaitEvent(to, event), "waiting for an event");
  }

  Owned<cudaStream_t> stream = make_stream();
  std::shared_ptr<void> workspace = allocate_on_gpu(gemm::kWorkspaceBytes);
  cudaEvent_t event = nullptr;
  cublasHandle_t handle = nullptr;
};

const std::vector<Queue>& queues() {
  static const auto* const all = new std::vector<Queue>(kMostStreams);  // CUDA may go first
  return *all;
}

void* address_in(const Tensor& tensor, Position at) {
  return static_cast<uint16_t*>(tensor.data()) + at.row * tensor.ld + at.col;
}

void multiply(const Queue& queue, const Product& p, const Tensor& c) {
  void* const to = address_in(c, p.in_c);
  if (p.size.k == 0) {
    check(cudaMemset2DAsync(to, c.ld * sizeof(uint16_t), 0, p.size.n * sizeof(uint16_t), p.size.m,
                            queue.stream.get()),
          "clearing rows of C");
    return;
  }
  // cuBLAS is column-major, so it sees every matrix transposed, and computes C' = B' * A'.
  const float one = 1;
  const float zero = 0;
  const cudaDataType type = gemm::cuda_type(c.dtype);
  const auto op = [](bool transposed) { return transposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
  const auto narrow = [](int64_t size) { return static_cast<int>(size); };
  check_cublas(cublasGemmEx(queue.handle, op(p.transpose_b), op(p.transpose_a), narrow(p.size.n),
                            narrow(p.size.m), narrow(p.size.k), &one, address_in(p.b, p.in_b), type,
                            narrow(p.b.ld), address_in(p.a, p.in_a), type, narrow(p.a.ld), &zero,
                            to, type, narrow(c.ld), CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}

// Each group goes to the stream that has had the least work so far.
Launcher loop_on(int streams) {
  return [streams](const Call& call, void* stream) {
    auto* const callers = static_cast<cudaStream_t>(stream);
    const std::span<const Queue> used(queues().data(), streams);
    const std::vector<Rows> groups = groups_of(call);
    const auto products = std::ssize(groups) - (cuts_k(call.problem) ? 1 : 0);
    std::vector<int64_t> work(streams);
    for (const Queue& queue : used) queue.hand_over(callers, queue.stream.get());
    for (int group = 0; group < products; ++group) {
      const Product product(call, {}, group, groups[group]);
      if (product.size.m == 0 || product.size.n == 0) continue;
      constexpr int kRowsOfACall = 128;  // what it costs to move a group's own matrix, in rows
      const auto least = std::ranges::min_element(work);
      *least += groups[group].count + kRowsOfACall;
      multiply(used[least - work.begin()], product, call.output());
    }
    for (const Queue& queue : used) queue.hand_over(queue.stream.get(), callers);
    return kLaunched;
  };
}

}  // namespace

std::vector<Baseline> baselines(const Problem& /*problem*/) {
  queues();  // now, and not while a graph is captured
  return {{"cuBLAS", Part::kBaseline, 0,
           [] { return std::vector{loop_on(kMostStreams), loop_on(2), loop_on(1)}; }},
          {"cuBLAS_one_stream", Part::kRival, 0, [] { return std::vector{loop_on(1)}; }}};
}

}  // namespace harness::grouped
