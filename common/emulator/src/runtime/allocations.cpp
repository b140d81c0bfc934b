// SPDX-License-Identifier: MIT
// Allocates, sets and copies device memory.
#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "../faults.hpp"
#include "../global_memory.hpp"
#include "../machine.hpp"
#include "../stream_races.hpp"
#include "../witnesses.hpp"
#include "internal.hpp"

namespace emulator {
namespace {

constexpr std::size_t kGapBytes = std::size_t{64} << 10;  // so that an overrun hits nothing else

struct Allocation {
  std::shared_ptr<std::byte> memory;
  std::size_t bytes;
  bool is_kept = false;  // by an earlier run
};

std::map<const void*, Allocation> allocations;
std::size_t allocated_bytes = 0;
int allocation_count = 0;

constexpr int kStaleByte = 0x43;  // repeated, it is from 2 to 200 in FP8, FP16, BF16 and FP32

cudaError_t allocate_region(void** pointer, std::size_t bytes, Region::Kind kind) {
  const DeviceWork work;
  *pointer = nullptr;
  if (machine.options.stops_when_full && bytes > kDeviceBytes - allocated_bytes) {
    fail(FaultKind::kTooLarge, host_place(), "the program asks for ", bytes, " bytes beside the ",
         allocated_bytes, " that it has, and the emulator's limit is ", kDeviceBytes >> 30,
         " GiB: choose smaller sizes");
  }
  if (allocation_count++ == machine.options.failing_allocation ||
      bytes > kDeviceBytes - allocated_bytes) {
    return set_last_error(cudaErrorMemoryAllocation);
  }
  if (bytes == 0) return cudaSuccess;
  const auto memory = allocate(bytes + (2 * kGapBytes));
  *pointer = memory.get() + kGapBytes;
  // A run of a few blocks leaves the pages untouched, and so free.
  if (machine.options.only_blocks.empty() && !is_witnessed() && kind == Region::Kind::kDevice) {
    if (machine.options.stale_memory) {
      std::memset(*pointer, kStaleByte, bytes);
    } else {
      fill_unset(static_cast<std::byte*>(*pointer), bytes);
    }
  }
  if (kind == Region::Kind::kManaged) start_taking_footprints();
  allocations[*pointer] = {memory, bytes};
  add_region(text("allocation ", allocation_count), *pointer, bytes, kind);
  allocated_bytes += bytes;
  machine.result.scratch_bytes = std::max(machine.result.scratch_bytes, allocated_bytes);
  return cudaSuccess;
}

cudaError_t free_region(const void* pointer) {
  if (pointer == nullptr) return cudaSuccess;
  const DeviceWork work;
  const auto freed = allocations.extract(pointer);
  if (freed.empty()) return set_last_error(cudaErrorInvalidValue);
  allocated_bytes -= freed.mapped().bytes;
  remove_region(pointer);
  forget_footprints_in(pointer, freed.mapped().bytes);
  return cudaSuccess;
}

const void* row_of(const void* first, std::size_t row, std::size_t pitch) {
  return pointer_to(address_of(first) + (row * pitch));
}

cudaError_t set_rows(void* to, std::size_t pitch, int value, std::size_t bytes, std::size_t rows,
                     cudaStream_t stream) {
  if (bytes > pitch && rows > 1) return set_last_error(cudaErrorInvalidValue);
  return submit(stream, "a cudaMemset", [=] {
    for (std::size_t row = 0; row < rows && bytes > 0; ++row) {
      std::memset(reach_from_host(row_of(to, row, pitch), bytes, true, true, "the launcher sets"),
                  value, bytes);
    }
  });
}

cudaError_t copy_rows(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                      std::size_t bytes, std::size_t rows, cudaMemcpyKind kind,
                      cudaStream_t stream) {
  if (bytes > std::min(to_pitch, from_pitch)) return set_last_error(cudaErrorInvalidPitchValue);
  const bool to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
  const bool from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
  const cudaError_t status = submit(stream, "a cudaMemcpy", [=] {
    for (std::size_t row = 0; row < rows && bytes > 0; ++row) {
      std::byte* target = reach_from_host(row_of(to, row, to_pitch), bytes, true, to_device,
                                          "the launcher overwrites");
      std::memmove(target,
                   reach_from_host(row_of(from, row, from_pitch), bytes, false, from_device,
                                   "the launcher copies"),
                   bytes);
    }
  });
  const bool to_pageable = find_stretch(address_of(to), 1, false).region == nullptr;
  if (to_pageable && bytes > 0) finish_stream(stream);
  return status;
}

// For a copy on the default stream, at whose end the host waits.
cudaError_t then_wait(const char* function, const std::function<cudaError_t()>& copy) {
  if (const cudaError_t error = note_synchronizing(function); error != cudaSuccess) return error;
  const cudaError_t status = copy();
  finish_stream(nullptr);
  return status;
}

cudaError_t allocate_now(const char* function, void** pointer, std::size_t bytes,
                         Region::Kind kind) {
  const cudaError_t error = note_synchronizing(function);
  return error != cudaSuccess ? error : allocate_region(pointer, bytes, kind);
}

cudaError_t copy_symbol(const void* on_host, std::size_t offset, const void* other,
                        std::size_t bytes, bool to_symbol, cudaStream_t stream) {
  const Symbol symbol = find_symbol(on_host);
  if (symbol.data == nullptr) return set_last_error(cudaErrorInvalidSymbol);
  if (offset > symbol.bytes || bytes > symbol.bytes - offset)
    return set_last_error(cudaErrorInvalidValue);
  void* own = symbol.data + offset;
  return copy_rows(to_symbol ? own : const_cast<void*>(other), bytes, to_symbol ? other : own,
                   bytes, bytes, 1, cudaMemcpyDefault, stream);
}

}  // namespace

std::byte* reach_from_host(const void* first, std::size_t bytes, bool store, bool on_device,
                           const char* who) {
  const std::uintptr_t address = address_of(first);
  const Region* region = find_stretch(address, bytes, false).region;
  const bool allowed = region != nullptr && (!store || region->matrix.writable ||
                                             region->kind == Region::Kind::kConstant);
  if (!allowed && (on_device || is_device_memory(address))) {
    fail(FaultKind::kOutOfBounds, host_place(), who, " ", bytes, " bytes from ",
         describe_global(address), region != nullptr ? ", which is an input" : "");
  }
  if (region != nullptr) note_touch(address, bytes, store);
  return pointer_to(address);
}

std::size_t end_allocations() {
  std::size_t leaked = 0;
  for (auto next = allocations.begin(); next != allocations.end();) {
    auto& [pointer, allocation] = *next++;
    if (std::exchange(allocation.is_kept, true)) continue;
    leaked += allocation.bytes;
    if (!machine.options.keeps_allocations) free_region(pointer);
  }
  allocation_count = 0;
  return leaked;
}

using std::size_t;

extern "C" {

cudaError_t emulated_cudaMalloc(void** pointer, size_t bytes) {
  return allocate_now("cudaMalloc", pointer, bytes, Region::Kind::kDevice);
}

cudaError_t emulated_cudaMallocPitch(void** pointer, size_t* pitch, size_t bytes, size_t rows) {
  *pitch = round_up(bytes, 512);
  return emulated_cudaMalloc(pointer, *pitch * rows);
}

cudaError_t emulated_cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
  if (!machine.options.memory_pools) return set_last_error(cudaErrorNotSupported);
  submit(stream, "a cudaMallocAsync", [] {});
  return allocate_region(pointer, bytes, Region::Kind::kDevice);
}

cudaError_t emulated_cudaMallocManaged(void** pointer, size_t bytes, unsigned /*flags*/) {
  return allocate_now("cudaMallocManaged", pointer, bytes, Region::Kind::kManaged);
}

cudaError_t emulated_cudaHostAlloc(void** pointer, size_t bytes, unsigned /*flags*/) {
  return allocate_now("allocating pinned memory", pointer, bytes, Region::Kind::kManaged);
}

cudaError_t emulated_cudaMallocHost(void** pointer, size_t bytes) {
  return emulated_cudaHostAlloc(pointer, bytes, 0);
}
cudaError_t emulated_cudaMemPrefetchAsync() {
  return cudaSuccess;
}  // its parameters vary with the version

cudaError_t emulated_cudaHostGetDevicePointer(void** on_device, void* on_host) {
  *on_device = on_host;
  return cudaSuccess;
}

cudaError_t emulated_cudaFree(void* pointer) {
  const cudaError_t error = wait_for_device("cudaFree");
  return error != cudaSuccess ? error : free_region(pointer);
}

cudaError_t emulated_cudaFreeHost(void* pointer) { return emulated_cudaFree(pointer); }

cudaError_t emulated_cudaFreeAsync(void* pointer, cudaStream_t stream) {
  submit(stream, "a cudaFreeAsync", [] {});
  return capture_of(stream) ? cudaSuccess : free_region(pointer);  // each replay needs it
}

cudaError_t emulated_cudaMemGetInfo(size_t* free, size_t* total) {
  *free = kDeviceBytes - allocated_bytes;
  *total = kDeviceBytes;
  return cudaSuccess;
}

cudaError_t emulated_cudaMemset(void* to, int value, size_t bytes) {
  return set_rows(to, bytes, value, bytes, 1, nullptr);
}

cudaError_t emulated_cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return set_rows(to, bytes, value, bytes, 1, stream);
}

cudaError_t emulated_cudaMemset2D(void* to, size_t pitch, int value, size_t bytes, size_t rows) {
  return set_rows(to, pitch, value, bytes, rows, nullptr);
}

cudaError_t emulated_cudaMemset2DAsync(void* to, size_t pitch, int value, size_t bytes, size_t rows,
                                       cudaStream_t stream) {
  return set_rows(to, pitch, value, bytes, rows, stream);
}

cudaError_t emulated_cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return then_wait("cudaMemcpy",
                   [&] { return copy_rows(to, bytes, from, bytes, bytes, 1, kind, nullptr); });
}

cudaError_t emulated_cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                                     cudaStream_t stream) {
  return copy_rows(to, bytes, from, bytes, bytes, 1, kind, stream);
}

cudaError_t emulated_cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                                  size_t bytes, size_t rows, cudaMemcpyKind kind) {
  return then_wait("cudaMemcpy2D", [&] {
    return copy_rows(to, to_pitch, from, from_pitch, bytes, rows, kind, nullptr);
  });
}

cudaError_t emulated_cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from,
                                       size_t from_pitch, size_t bytes, size_t rows,
                                       cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_rows(to, to_pitch, from, from_pitch, bytes, rows, kind, stream);
}

cudaError_t emulated_cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes,
                                        size_t offset, cudaMemcpyKind /*kind*/) {
  return then_wait("cudaMemcpyToSymbol",
                   [&] { return copy_symbol(symbol, offset, from, bytes, true, nullptr); });
}

cudaError_t emulated_cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes,
                                             size_t offset, cudaMemcpyKind /*kind*/,
                                             cudaStream_t stream) {
  return copy_symbol(symbol, offset, from, bytes, true, stream);
}

cudaError_t emulated_cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                          cudaMemcpyKind /*kind*/) {
  return then_wait("cudaMemcpyFromSymbol",
                   [&] { return copy_symbol(symbol, offset, to, bytes, false, nullptr); });
}

cudaError_t emulated_cudaGetSymbolAddress(void** pointer, const void* symbol) {
  *pointer = find_symbol(symbol).data;
  return *pointer != nullptr ? cudaSuccess : set_last_error(cudaErrorInvalidSymbol);
}

}  // extern "C"
}  // namespace emulator
