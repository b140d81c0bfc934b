// SPDX-License-Identifier: MIT
#include "queries.hpp"

#include <cuda.h>
#include <cudaTypedefs.h>

#include <map>
#include <mutex>
#include <optional>
#include <tuple>
#include <utility>

namespace {

using ContextId = unsigned long long;  // unlike a context's address, it is never used again

// What is known of one kernel in one context.
struct Known {
  std::optional<cudaFuncAttributes> attributes;
  int shared_limit = -1;
  std::map<std::tuple<unsigned, size_t, unsigned>, int> clusters;  // by threads, bytes and blocks
};

thread_local ContextId current_context = 0;
std::mutex one_at_a_time;

Known& known_of(const void* kernel) {
  static std::map<std::pair<ContextId, const void*>, Known> known;
  return known[{current_context, kernel}];
}

bool find_context() {
  static const auto get_id = [] {
    constexpr unsigned kSinceCuda12 = 12000;
    void* function = nullptr;
    cudaGetDriverEntryPointByVersion("cuCtxGetId", &function, kSinceCuda12, cudaEnableDefault);
    return reinterpret_cast<PFN_cuCtxGetId_v12000>(function);
  }();
  return get_id != nullptr && get_id(nullptr, &current_context) == CUDA_SUCCESS;
}

unsigned blocks_in_cluster(const cudaLaunchConfig_t& config) {
  for (unsigned i = 0; i < config.numAttrs; ++i) {
    if (config.attrs[i].id != cudaLaunchAttributeClusterDimension) continue;
    const auto [x, y, z] = config.attrs[i].val.clusterDim;
    return x * y * z;
  }
  return 0;
}

}  // namespace

// A thread that has launched nothing has no context yet. Any other keeps the one that it has, which
// may be a green context: cudaSetDevice would put the primary one in its place.
cudaError_t binding::use_device(int device) {
  int current = -1;
  if (find_context() && cudaGetDevice(&current) == cudaSuccess && current == device) {
    return cudaSuccess;
  }
  const cudaError_t status = cudaSetDevice(device);
  if (status != cudaSuccess) return status;
  return find_context() ? cudaSuccess : cudaErrorDeviceUninitialized;
}

extern "C" cudaError_t once_cudaFuncGetAttributes(cudaFuncAttributes* answer, const void* kernel) {
  const std::scoped_lock lock(one_at_a_time);
  std::optional<cudaFuncAttributes>& attributes = known_of(kernel).attributes;
  if (attributes) {
    *answer = *attributes;
    return cudaSuccess;
  }
  const cudaError_t status = cudaFuncGetAttributes(answer, kernel);
  if (status == cudaSuccess) attributes = *answer;
  return status;
}

// The limit only ever rises, so no thread can lower it under another's launch.
extern "C" cudaError_t once_cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute which,
                                                 int value) {
  const std::scoped_lock lock(one_at_a_time);
  Known& known = known_of(kernel);
  const bool is_limit = which == cudaFuncAttributeMaxDynamicSharedMemorySize;
  if (is_limit && value <= known.shared_limit) return cudaSuccess;
  const cudaError_t status = cudaFuncSetAttribute(kernel, which, value);
  if (status == cudaSuccess) known = {{}, is_limit ? value : known.shared_limit, {}};
  return status;
}

extern "C" cudaError_t once_cudaOccupancyMaxActiveClusters(int* answer, const void* kernel,
                                                           const cudaLaunchConfig_t* config) {
  const std::scoped_lock lock(one_at_a_time);
  auto& clusters = known_of(kernel).clusters;
  const auto [x, y, z] = config->blockDim;
  const std::tuple shape{x * y * z, config->dynamicSmemBytes, blocks_in_cluster(*config)};
  if (const auto found = clusters.find(shape); found != clusters.end()) {
    *answer = found->second;
    return cudaSuccess;
  }
  const cudaError_t status = cudaOccupancyMaxActiveClusters(answer, kernel, config);
  if (status == cudaSuccess) clusters[shape] = *answer;
  return status;
}
