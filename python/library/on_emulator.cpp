// SPDX-License-Identifier: MIT
// The backend of the tests where there is no GPU: the same steps, on tensors in host memory.
#include <cuda_runtime_api.h>

#include <mutex>
#include <string>
#include <vector>

#include "backend.hpp"
#include "emulator/emulator.hpp"

namespace binding {
namespace {

emulator::Matrix matrix_of(const Range& range) {
  const size_t count = range.elements;
  const size_t bytes = range.element_bytes;
  return {range.name, range.data, 1, count, count, bytes, range.writable};
}

// The emulator must know all memory before a run. So a request that is new is refused and noted,
// and the call is made again once the memory is there.
struct KnownScratch final : gemm_steps::Allocator {
  std::vector<void*> blocks;  // in the order of the requests
  size_t given = 0;
  size_t refused_bytes = 0;

  void* allocate(size_t bytes) override {
    if (given < blocks.size()) return blocks[given++];
    if (refused_bytes == 0) refused_bytes = std::max<size_t>(bytes, 1);
    return nullptr;
  }
};

Outcome outcome_of(const emulator::Result& result) {
  if (!result.fault && result.status == cudaSuccess) return {};
  thread_local std::string error;
  error = result.fault ? result.fault->message : result.status_name;
  return {error.c_str(), !result.fault && result.status == cudaErrorNoKernelImageForDevice};
}

Outcome launch(const Call& call) {
  static std::mutex one_thread_at_a_time;
  const std::scoped_lock lock(one_thread_at_a_time);
  std::vector<emulator::Matrix> memory;
  for (const Range& tensor : call.tensors) memory.push_back(matrix_of(tensor));
  emulator::Options options;
  options.memory_pools = false;  // so a call fails if it takes memory that is not torch's

  KnownScratch scratch;
  const auto launcher = [&] {
    return static_cast<cudaError_t>(call.entry->run(call.args, &scratch, call.stream));
  };
  while (true) {
    const emulator::Result result = emulator::run(memory, launcher, options);
    const auto bytes = static_cast<int64_t>(scratch.refused_bytes);
    if (bytes == 0) return outcome_of(result);
    void* block = call.allocator->allocate(bytes);
    if (block == nullptr) return outcome_of(result);
    memory.push_back(matrix_of({"scratch memory", block, bytes, 1, true}));
    scratch.blocks.push_back(block);
    scratch.given = scratch.refused_bytes = 0;
  }
}

int capability(int /*device*/) { return cards::emulated().capability; }

}  // namespace
}  // namespace binding

const binding::Backend* gemm_steps_backend() {
  static const binding::Backend backend{true, binding::entries(), binding::launch,
                                        binding::capability};
  return &backend;
}
