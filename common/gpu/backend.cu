// SPDX-License-Identifier: MIT
#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/gpu/backend.hpp"
#include "common/gpu/runtime.hpp"
#include "common/verify/verdict.hpp"

namespace harness {
namespace {

constexpr int kThreads = 256;
constexpr int kMaxBlocks = 1024;

__device__ Worker this_worker() {
  return {int64_t{blockIdx.x} * kThreads + threadIdx.x, int64_t{gridDim.x} * kThreads};
}

int blocks_for(const Tensor& tensor) {
  return static_cast<int>(std::min<int64_t>(tensor.used_slots() / (16 * kThreads) + 1, kMaxBlocks));
}

__global__ void fill_kernel(Tensor tensor) { tensor.fill(this_worker()); }

// Leaves one tally for each block. They are merged in a fixed order, so the sums repeat exactly.
__global__ void __launch_bounds__(kThreads) compare_kernel(Comparison comparison, Tally* tallies) {
  alignas(Tally) __shared__ char storage[kThreads * sizeof(Tally)];
  auto* shared = reinterpret_cast<Tally*>(storage);
  shared[threadIdx.x] = comparison.run(this_worker());
  for (unsigned half = kThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) shared[threadIdx.x].merge(shared[threadIdx.x + half]);
  }
  if (threadIdx.x == 0) tallies[blockIdx.x] = shared[0];
}

// A tensor's `words` are in the host's memory, so a kernel gets this, which has a copy of them.
struct Portable {
  explicit Portable(const Tensor& original) : tensor(original) {
    if (tensor.words == nullptr) return;
    const size_t bytes = tensor.cols * sizeof(int);
    words = allocate_on_gpu(bytes);
    check(cudaMemcpy(words.get(), tensor.words, bytes, cudaMemcpyDefault), "copying words");
    tensor.words = static_cast<const int*>(words.get());
  }

  Tensor tensor;
  Memory words;
};

class GpuBackend : public Backend {
 public:
  [[nodiscard]] Target target() const override { return Target::kGpu; }
  [[nodiscard]] int capability() const override {
    return device_.stands_in_for != nullptr ? device_.stands_in_for->capability
                                            : device_.capability;
  }

  [[nodiscard]] double free_bytes() const override {
    size_t free = 0;
    size_t total = 0;
    check(cudaDeviceGraphMemTrim(0), "releasing the memory of old graphs");
    check(cudaMemGetInfo(&free, &total), "asking for the free memory");
    return static_cast<double>(free);
  }

  Memory allocate(size_t bytes) override { return allocate_on_gpu(bytes); }

  void fill(const Tensor& tensor) override {
    const Portable portable(tensor);
    fill_kernel<<<blocks_for(tensor), kThreads>>>(portable.tensor);
    finish("filling a tensor");
  }

  Tally compare(const Comparison& comparison) override {
    const char* const doing = "checking a result";
    std::vector<Tally> parts(blocks_for(comparison.tensor));
    check(cudaMemset(map_.get(), 0, sizeof(ErrorMap)), doing);
    const Portable portable(comparison.tensor);
    compare_kernel<<<parts.size(), kThreads>>>(
        {portable.tensor, comparison.reference, static_cast<bool*>(map_.get())},
        static_cast<Tally*>(tallies_.get()));
    check(cudaGetLastError(), doing);
    check(cudaMemcpy(parts.data(), tallies_.get(), parts.size() * sizeof(Tally), cudaMemcpyDefault),
          doing);
    Tally total;
    for (const Tally& part : parts) total.merge(part);
    if (total.wrong != 0) {
      check(cudaMemcpy(comparison.map, map_.get(), sizeof(ErrorMap), cudaMemcpyDefault), doing);
    }
    return total;
  }

  Outcome run(const Launcher& launcher, const Call& call) override {
    const auto status = static_cast<cudaError_t>(launcher(call, stream_.get()));
    const cudaError_t unreported = cudaGetLastError();
    if (const cudaError_t fault = cudaDeviceSynchronize(); fault != cudaSuccess) {
      return {
          .problem = "a kernel stopped with " + to_string(fault) + "; BACKEND=cpu names the line",
          .fatal = true,
          .bad_address = fault == cudaErrorIllegalAddress || fault == cudaErrorMisalignedAddress};
    }
    if (status != cudaSuccess) {
      return {.status = status,
              .problem = "it returned " + to_string(status),
              .without_pools = !device_.has_memory_pools};
    }
    if (unreported == cudaSuccess) return {};
    return {.problem = "a call failed, and it did not report that: " + to_string(unreported)};
  }

  // While a stream is captured, CUDA refuses to wait for it, or to use the default stream.
  std::string stream_misuse(const Launcher& launcher, const Call& call) override {
    try {
      capture(stream_.get(), [&] { launcher(call, stream_.get()); });
      return "";
    } catch (const std::runtime_error&) {
      cudaGetLastError();
      finish("waiting for work on another stream");
      return "a graph cannot capture it: it uses another stream than the given one, or "
             "synchronizes, as cudaMalloc and cudaFree do; BACKEND=cpu says which";
    }
  }

 private:
  Device device_ = query_device();
  // It takes turns with the default stream, so a kernel that strays there still gets its result.
  Owned<cudaStream_t> stream_ = make_stream(cudaStreamDefault);
  Memory tallies_ = allocate_on_gpu(kMaxBlocks * sizeof(Tally));
  Memory map_ = allocate_on_gpu(sizeof(ErrorMap));
};

// Why the GPU cannot run this build; empty if it can.
std::string device_fault() {
  const Device device = query_device();
  if (device.capability < 75) return "the " + device.name + " is older than compute capability 7.5";
  cudaFuncAttributes attributes{};
  const cudaError_t load = cudaFuncGetAttributes(&attributes, fill_kernel);
  if (load == cudaSuccess) return "";
  return "the " + device.name + " cannot run this build: " + to_string(load) +
         "; was it built with another ARCH?";
}

}  // namespace

std::unique_ptr<Backend> open_gpu(bool has_card) {
  int count = 0;
  int driver = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  cudaDriverGetVersion(&driver);
  // Whoever hides every GPU expects to find none.
  const bool hidden = std::getenv("CUDA_VISIBLE_DEVICES") != nullptr && status == cudaErrorNoDevice;
  std::string fault = driver_fault(status, driver, has_card && !hidden);
  if (status == cudaSuccess) fault = device_fault();
  if (!fault.empty()) {
    throw std::runtime_error(fault + " (BACKEND=cpu, or --backend cpu, runs on the emulator)");
  }
  return status == cudaSuccess ? std::make_unique<GpuBackend>() : nullptr;
}

}  // namespace harness
