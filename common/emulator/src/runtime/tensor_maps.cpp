// SPDX-License-Identifier: MIT
// The one function of the driver's that a GEMM needs.
#include <cuda.h>

#include <cstring>

#include "../instructions/tensor_map.hpp"
#include "../kernel.hpp"
#include "../machine.hpp"
#include "internal.hpp"

namespace emulator {

static_assert(sizeof(TensorMap) <= sizeof(CUtensorMap));

// Refuses what the driver refuses, and what is not modelled: skipped elements, interleaving, and
// swizzled rows that are shorter than their span.
extern "C" CUresult emulated_cuTensorMapEncodeTiled(
    CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank, void* data, const cuuint64_t* size,
    const cuuint64_t* strides, const cuuint32_t* box, const cuuint32_t* element_strides,
    CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
    CUtensorMapL2promotion /*promotion*/, CUtensorMapFloatOOBfill fill) {
  constexpr std::array kTypes{Type{8},        Type{16}, Type{32}, Type{32, true}, Type{64},
                              Type{64, true}, kF16,     kF32,     kF64,           kBf16,
                              kF32,           kF32,     kF32};
  const auto from_1_to = [](cuuint64_t value, cuuint64_t most) {
    return value >= 1 && value <= most;
  };
  const auto refuse = [](const auto&... why) {
    machine.result.tensor_map_failure = text("cuTensorMapEncodeTiled refused ", why...);
    return CUDA_ERROR_INVALID_VALUE;
  };
  if (address_of(data) % 16 != 0) return refuse("an address that is not aligned to 16 bytes");
  if (!from_1_to(rank, TensorMap::kMaxRank) || type >= kTypes.size() ||
      interleave != CU_TENSOR_MAP_INTERLEAVE_NONE || swizzle > CU_TENSOR_MAP_SWIZZLE_128B) {
    return refuse("the rank, the type, the interleaving or the swizzle");
  }
  TensorMap encoded{TensorMap::kEncoded,
                    ~std::uint64_t{0},
                    address_of(data),
                    {},
                    {},
                    {},
                    static_cast<std::uint8_t>(rank),
                    static_cast<std::uint8_t>(16U << swizzle),
                    fill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
                    kTypes.at(type)};
  for (unsigned axis = 0; axis < rank; ++axis) {
    if (!from_1_to(size[axis], cuuint64_t{1} << 32)) return refuse("a size of ", size[axis]);
    if (!from_1_to(box[axis], 256)) return refuse("a box side of ", box[axis], ", not 1 to 256");
    if (element_strides[axis] != 1) return refuse("an element stride, which is not modelled");
    if (axis > 0 && (strides[axis - 1] % 16 != 0 || strides[axis - 1] >= cuuint64_t{1} << 40)) {
      return refuse("a stride of ", strides[axis - 1], " bytes, not a multiple of 16 under 2^40");
    }
    encoded.size[axis] = static_cast<std::int64_t>(size[axis]);
    encoded.box[axis] = static_cast<std::uint16_t>(box[axis]);
    if (axis > 0) encoded.strides[axis - 1] = static_cast<std::int64_t>(strides[axis - 1]);
  }
  const unsigned row_bytes = box[0] * encoded.type.bytes();
  if (row_bytes % 16 != 0 ||
      (swizzle != CU_TENSOR_MAP_SWIZZLE_NONE && row_bytes != encoded.swizzle_span)) {
    return refuse("a box with rows of ", row_bytes,
                  " bytes: they must be a multiple of 16, and as long as any swizzle");
  }
  std::memcpy(map, &encoded, sizeof(encoded));
  return CUDA_SUCCESS;
}

void* encode_tiled_function() { return reinterpret_cast<void*>(&emulated_cuTensorMapEncodeTiled); }

}  // namespace emulator
