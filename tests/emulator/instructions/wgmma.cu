// SPDX-License-Identifier: MIT
// wgmma, with each swizzle, transpose and type, and with A in shared memory or in registers.
#include "fragments.cuh"
#include "include/ptx/tma.cuh"
#include "include/ptx/wgmma.cuh"

namespace probes {
namespace {

// The fields of a descriptor.
struct Layout {
  const char* name;
  uint64_t swizzle;
  uint32_t start;
  uint32_t leading_offset;
  uint32_t stride_offset;
};

[[maybe_unused]] __device__ const Layout kLayouts[] = {
    {"no swizzle", 0, 16, 128, 256},
    {"no swizzle, far apart", 0, 0, 2048, 1024},
    {"32-byte swizzle", 3, 0, 512, 256},
    {"64-byte swizzle", 2, 0, 2048, 512},
    {"128-byte swizzle", 1, 0, 4096, 1024},
    {"64-byte swizzle, further along K", 2, 32, 16, 512},
    {"128-byte swizzle, further along K", 1, 96, 16, 1024},
};

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
using enum Elements;

constexpr int kLayoutsToTranspose = 5;
constexpr int kWords = 8192;
constexpr int kFirstWordOfB = 1024;

__device__ uint64_t describe(const uint32_t* tile, const Layout& layout) {
  const uint64_t start = (gemm_steps::shared_address(tile) + layout.start) & 0x3ffff;
  return start / 16 | uint64_t{layout.leading_offset / 16} << 16 |
         uint64_t{layout.stride_offset / 16} << 32 | layout.swizzle << 62;
}

__device__ void fill(uint32_t* tiles, Elements elements) {
  __syncthreads();
#pragma unroll 1
  for (int i = threadIdx.x; i < kWords; i += blockDim.x) tiles[i] = small_word(elements, i);
  gemm_steps::tma_fence();
  __syncthreads();
}

// After the sums come the descriptors of A and B, and A's registers.
#define NARROW "{%0, %1, %2, %3}"
#define WIDE "{" GEMM_STEPS_NAMES_128 "}"
#define SHARED_A "%64, %65"
#define REGISTER_A "{%66, %67, %68, %69}, %65"
#define WGMMA(form, inputs, sum_registers, source_of_a, options)                             \
  {                                                                                          \
    using Sums = float[16][4];                                                               \
    auto words = small_words<64>(kFp32, 'C');                                                \
    Sums& sums = reinterpret_cast<Sums&>(words);                                             \
    const auto a = small_words<4>(inputs, 'A');                                              \
    asm volatile(                                                                            \
        "wgmma.fence.sync.aligned;\n"                                                        \
        "wgmma.mma_async.sync.aligned." form " " sum_registers ", " source_of_a ", " options \
        ";\n"                                                                                \
        "wgmma.commit_group.sync.aligned;\n"                                                 \
        "wgmma.wait_group.sync.aligned 0;"                                                   \
        : GEMM_STEPS_SUMS_128                                                                \
        : "l"(describe(tiles, layout)), "l"(describe(tiles + kFirstWordOfB, layout)),        \
          "r"(a.at[0]), "r"(a.at[1]), "r"(a.at[2]), "r"(a.at[3])                             \
        : "memory");                                                                         \
    answer(sheet, form " " #source_of_a " " options, words);                                 \
  }
#endif

// The options are: add to the sums; the signs of A and B; whether A, if shared, and B are MN-major.
FAMILY(wgmma_layouts, 128, kNoOperands) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  __shared__ alignas(1024) uint32_t tiles[kWords];
  fill(tiles, kFp16);
#pragma unroll 1
  for (const Layout& layout : kLayouts) {
    sheet.topic = layout.name;
    WGMMA("m64n128k16.f32.f16.f16", kFp16, WIDE, SHARED_A, "1, 1, 1, 0, 0");
    if (&layout >= kLayouts + kLayoutsToTranspose) continue;
    WGMMA("m64n128k16.f32.f16.f16", kFp16, WIDE, SHARED_A, "1, 1, 1, 1, 0");
    WGMMA("m64n128k16.f32.f16.f16", kFp16, WIDE, REGISTER_A, "1, 1, 1, 1");
  }
#endif
}

FAMILY(wgmma_types, 128, kNoOperands) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  __shared__ alignas(1024) uint32_t tiles[kWords];
  const Layout& layout = kLayouts[kLayoutsToTranspose - 1];
  fill(tiles, kBf16);
  WGMMA("m64n8k16.f32.bf16.bf16", kBf16, NARROW, SHARED_A, "1, -1, 1, 0, 0");
  WGMMA("m64n8k16.f32.bf16.bf16", kBf16, NARROW, SHARED_A, "0, 1, 1, 1, 1");
  WGMMA("m64n8k16.f32.bf16.bf16", kBf16, NARROW, REGISTER_A, "1, 1, -1, 0");
  fill(tiles, kUnroundedTf32);
  WGMMA("m64n8k8.f32.tf32.tf32", kUnroundedTf32, NARROW, SHARED_A, "1, 1, 1");
  WGMMA("m64n8k8.f32.tf32.tf32", kUnroundedTf32, NARROW, REGISTER_A, "1, 1, 1");
  fill(tiles, kE4m3);
  WGMMA("m64n8k32.f32.e4m3.e4m3", kE4m3, NARROW, SHARED_A, "1, 1, 1");
  WGMMA("m64n8k32.f32.e4m3.e4m3", kE4m3, NARROW, REGISTER_A, "1, 1, 1");

  fill(tiles, kFp16);
  auto sums = small_words<4>(kFp16, 'C');
  asm volatile(
      "wgmma.fence.sync.aligned;\n"
      "wgmma.mma_async.sync.aligned.m64n16k16.f16.f16.f16 " NARROW
      ", %4, %5, 1, 1, 1, 0, 0;\n"
      "wgmma.commit_group.sync.aligned;\n"
      "wgmma.wait_group.sync.aligned 0;"
      : "+r"(sums.at[0]), "+r"(sums.at[1]), "+r"(sums.at[2]), "+r"(sums.at[3])
      : "l"(describe(tiles, layout)), "l"(describe(tiles + kFirstWordOfB, layout))
      : "memory");
  answer(sheet, "m64n16k16.f16.f16.f16", sums);
#endif
}

// Seeded FP8 operands: the bits in `random` vary, and those in `set` are 1. The old sums likewise.
struct Fp8Values {
  const char* name;
  uint32_t random;
  uint32_t set;
  uint32_t random_in_sums;
  uint32_t set_in_sums;
  int zeros = 0;  // of every 8 pairs of elements
};

[[maybe_unused]] __device__ const Fp8Values kFp8Values[] = {
    {"any exponent", 0xfb, 0, 0x87ffffff, 0x40000000},
    {"alike, from zero", 0x8f, 0x30, 0x80000000, 0},
    {"positive, onto large sums", 0x0f, 0x30, 0x03ffffff, 0x44000000},
    {"subnormal", 0x8f, 0, 0x87ffffff, 0x38000000},
    {"zeros beside large values", 0xfb, 0, 0x87ffffff, 0x38000000, 6},
    {"zeros, onto tiny sums", 0, 0, 0x81ffffff, 0},
    {"NaN and infinity", 0xff, 0, 0xffffffff, 0, 3},
};

// The sums of FP8 products are cut short, in a way that PTX leaves open.
FAMILY(wgmma_fp8_sums, 128, kNoOperands) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  __shared__ alignas(1024) uint16_t tiles[2 * kWords];
  const auto* words = reinterpret_cast<const uint32_t*>(tiles);
  const Layout& layout = kLayouts[0];
#pragma unroll 1
  for (const Fp8Values& values : kFp8Values) {
    sheet.topic = values.name;
    __syncthreads();
#pragma unroll 1
    for (int i = threadIdx.x; i < 2 * kWords; i += blockDim.x) {
      const bool zero = static_cast<int>(seeded(i) >> 24 & 7) < values.zeros;
      tiles[i] = zero ? 0 : (seeded(i) >> 8 & values.random * 0x101) | values.set * 0x101;
    }
    gemm_steps::tma_fence();
    __syncthreads();
#define WGMMA_FP8(types)                                                                    \
  {                                                                                         \
    Several<uint32_t, 64> bits;                                                             \
    for (int i = 0; i < 64; ++i) {                                                          \
      bits.at[i] =                                                                          \
          (seeded(64 * threadIdx.x + i) * 17 & values.random_in_sums) | values.set_in_sums; \
    }                                                                                       \
    float sums[16][4];                                                                      \
    memcpy(sums, &bits, sizeof(sums));                                                      \
    asm volatile(                                                                           \
        "wgmma.fence.sync.aligned;\n"                                                       \
        "wgmma.mma_async.sync.aligned.m64n128k32.f32." types " " WIDE ", " SHARED_A         \
        ", 1, 1, 1;\n"                                                                      \
        "wgmma.commit_group.sync.aligned;\n"                                                \
        "wgmma.wait_group.sync.aligned 0;"                                                  \
        : GEMM_STEPS_SUMS_128                                                               \
        : "l"(describe(words, layout)), "l"(describe(words + kFirstWordOfB, layout))        \
        : "memory");                                                                        \
    for (int i = 0; i < 64; ++i) bits.at[i] = with_one_nan(sums[i / 4][i % 4]);             \
    answer(sheet, types, bits);                                                             \
  }
    WGMMA_FP8("e4m3.e4m3");
    WGMMA_FP8("e5m2.e4m3");
  }
#endif
}

}  // namespace
}  // namespace probes
