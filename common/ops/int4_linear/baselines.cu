// SPDX-License-Identifier: MIT
// cuBLAS on weights that were widened beforehand: the layer of a model that is not quantized.
#include <memory>
#include <optional>
#include <stdexcept>

#include "common/gpu/backend.hpp"
#include "common/gpu/rotation.hpp"
#include "common/gpu/runtime.hpp"
#include "common/ops/gemm/baselines.hpp"
#include "common/ops/int4_linear/reference.hpp"

namespace harness::int4_linear {
namespace {

constexpr int kWideningBlocks = 2048;
constexpr int kWideningThreads = 256;

__global__ void widen_kernel(Weights w, Shape shape, uint16_t* to) {
  const int64_t count = int64_t{shape.n} * shape.k;
  for (int64_t i = blockIdx.x * kWideningThreads + threadIdx.x; i < count;
       i += kWideningBlocks * kWideningThreads) {
    to[i] = static_cast<uint16_t>(encode(w.scales.dtype, w.at(i / shape.k, i % shape.k)));
  }
}

size_t widened_bytes(Shape shape) { return sizeof(uint16_t) * shape.n * shape.k; }

// The widened weights are none of a call's tensors, so a Rotation does not keep them out of L2.
// This does, with as many copies as a Rotation of the same 16-bit product would have.
class Widened {
 public:
  Widened(const Problem& problem, int copies) : seed_(problem.seed), data_(problem.data) {
    for (int i = 0; i < copies; ++i) timed_.push_back(widen(problem));
    exact_ = widen(with_exact_values(problem));
  }

  // The call with the next copy in the place of its packed weights.
  Call substitute(Call call) {
    const Problem& problem = call.problem;
    if (problem.seed != seed_ || (problem.data != data_ && problem.data != Data::kIntegers)) {
      throw std::logic_error("the baseline has widened the weights of another problem");
    }
    Tensor& weights = call.tensors[kWeights];
    weights.buffer = (problem.data == data_ ? timed_[calls_++ % timed_.size()] : exact_).get();
    weights.first = 0;
    return call;
  }

 private:
  static Memory widen(const Problem& problem) {
    const std::vector<Tensor> tensors = lay_out(problem);
    Memory memory = allocate_on_gpu(widened_bytes(problem.shape));
    widen_kernel<<<kWideningBlocks, kWideningThreads>>>(
        {tensors[kWeights], tensors[kScales]}, problem.shape, static_cast<uint16_t*>(memory.get()));
    finish("widening the baseline's weights");
    return memory;
  }

  uint32_t seed_;
  Data data_;
  std::vector<Memory> timed_;
  Memory exact_;  // for the benchmark's second check
  size_t calls_ = 0;
};

// For a call whose weights have been substituted: n rows of k.
gemm::Args cublas_args(const Call& call) {
  Call plain = call;
  plain.problem.fields = {{"alpha", 1}, {"beta", 0}};
  gemm::Args product(plain);
  product.ldb = product.k;
  product.transposed[gemm::kB] = true;
  return product;
}

}  // namespace

std::vector<Baseline> baselines(const Problem& problem) {
  gemm::start_cublas();
  const int copies =
      Rotation::copies(query_device(), {.dtype = problem.dtype, .shape = problem.shape});
  // Both baselines share the copies, which are made only once one of them is wanted.
  const auto widened = std::make_shared<std::optional<Widened>>();
  const auto on_widened = [=](std::vector<Launcher> launchers) {
    if (!*widened) widened->emplace(problem, copies);
    for (Launcher& launcher : launchers) {
      launcher = [widened, launcher](const Call& call, void* stream) {
        return launcher((*widened)->substitute(call), stream);
      };
    }
    return launchers;
  };
  const Launcher usual = [](const Call& call, void* stream) {
    gemm::call_cublas(cublas_args(call), stream);
    return kLaunched;
  };
  const double bytes = (copies + 1.0) * static_cast<double>(widened_bytes(problem.shape));
  return {{"cuBLAS", Part::kBaseline, bytes, [=] { return on_widened({usual}); }},
          {"cuBLASLt_best", Part::kTuned, 0,
           [=] { return on_widened(gemm::cublaslt_suggestions(problem, cublas_args)); }}};
}

}  // namespace harness::int4_linear
