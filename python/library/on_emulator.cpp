// SPDX-License-Identifier: MIT
// The backend of the tests where there is no GPU: the same steps, on tensors in host memory.
#include <mutex>
#include <string>

#include "call.hpp"
#include "emulator/emulator.hpp"

namespace binding {
namespace {

thread_local std::string last_error;

size_t bytes_of(int64_t type) { return type == kFp32 ? 4 : 2; }

emulator::Matrix range(const char* name, const void* data, size_t count, size_t element_bytes,
                       bool writable = false) {
  return {name, data, 1, data == nullptr ? 0 : count, count, element_bytes, writable};
}

// The elements from an operand's first to its last.
size_t span(int64_t rows, int64_t cols, int64_t ld, bool transposed, int64_t last_matrix) {
  return last_matrix + (transposed ? (cols - 1) * ld + rows : (rows - 1) * ld + cols);
}

// All that a call may touch.
std::vector<emulator::Matrix> memory_of(const Call& x) {
  const int64_t b_cols = x.gated != 0 ? 2 * x.n : x.n;
  const size_t a = span(x.m, x.k, x.lda, x.transpose_a != 0, (x.batch - 1) * x.stride_a);
  const size_t b = span(x.k, b_cols, x.ldb, x.transpose_b != 0, (x.batch - 1) * x.stride_b);
  return {range("A", x.a, a, bytes_of(x.type)), range("B", x.b, b, bytes_of(x.type)),
          range("the bias", x.bias, b_cols, bytes_of(x.type)),
          range("C", x.c, x.batch * x.m * x.n, bytes_of(x.output_type), true),
          range("the workspace", x.workspace, x.workspace_bytes, 1, true)};
}

}  // namespace

int64_t launch(const Call& call, const std::function<cudaError_t()>& launcher) {
  static std::mutex one_thread_at_a_time;
  const std::scoped_lock lock(one_thread_at_a_time);
  emulator::Options options;
  options.memory_pools = false;  // so a step fails if it takes memory that is not torch's
  const emulator::Result result = emulator::run(memory_of(call), launcher, options);
  last_error = result.fault ? result.fault->message : result.status_name;
  return result.fault || result.status != cudaSuccess ? kFailed : 0;
}

}  // namespace binding

const char* gemm_steps_error() { return binding::last_error.c_str(); }

int gemm_steps_emulated_capability() { return emulator::built_capability(); }
