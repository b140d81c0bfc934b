// SPDX-License-Identifier: MIT
/// @file
/// Step 31: share out the work along K, so that every SM has the same amount.
///
/// Tiles that do not fill a last wave leave SMs idle, and a C of one tile leaves all but one idle.
/// Stream-K lines up the K tiles of that last wave, and cuts the line into equal runs, one for each
/// block. Those blocks leave partial sums in scratch memory, and a second kernel adds them up in a
/// fixed order. No block waits for another, and every call gives the same bits.
///
/// Needs compute capability 8.0. Compile: `nvcc -O3 -arch=native -c 31_stream_k.cu`

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <type_traits>

#include "include/ampere/operand.cuh"
#include "include/ampere/warp_tile.cuh"
#include "include/check.cuh"
#include "include/fragments.cuh"
#include "include/launch/dependent.cuh"
#include "include/launch/device.cuh"
#include "include/launch/with_tile.cuh"
#include "include/matmul.cuh"
#include "include/matmul/activations.cuh"
#include "include/matmul/batch.cuh"
#include "include/matmul/fp32_fragments.cuh"
#include "include/matrix.cuh"
#include "include/ptx/cp_async.cuh"
#include "include/ptx/overlap.cuh"
#include "include/ptx/target.cuh"
#include "include/scratch.cuh"
#include "include/tiles/schedule.cuh"

namespace gemm_steps::stream_k {
namespace {

// clang-format off

// The tiles to choose from. Each costs a kernel.
constexpr WarpTiling kTiles[] = {
    // For large products.
    {.block_m = 128, .block_n = 256, .block_k = 32, .warp_m = 64, .warp_n = 64,
     .slices = 1, .stages = 4, .bursts = 1, .speed = 100, .ends = 280},
    // For a C that those would cut into too few tiles. An SM holds two blocks of the second.
    {.block_m = 192, .block_n = 128, .block_k = 32, .warp_m = 48, .warp_n = 64,
     .slices = 1, .stages = 4, .bursts = 2, .speed = 84, .ends = 230},
    {.block_m = 96, .block_n = 128, .block_k = 32, .warp_m = 48, .warp_n = 64,
     .slices = 1, .stages = 4, .bursts = 1, .speed = 70, .ends = 96},
    // For a small or narrow C.
    {.block_m = 64, .block_n = 64, .block_k = 64, .warp_m = 32, .warp_n = 32,
     .slices = 1, .stages = 4, .bursts = 2, .speed = 47, .ends = 110},
    // For a few rows, where memory is the limit.
    {.block_m = 16, .block_n = 64, .block_k = 128, .warp_m = 16, .warp_n = 32,
     .slices = 2, .stages = 4, .bursts = 3, .speed = 24, .ends = 230},
    {.block_m = 16, .block_n = 32, .block_k = 128, .warp_m = 16, .warp_n = 32,
     .slices = 4, .stages = 4, .bursts = 2, .speed = 13, .ends = 190},
    // For a batch of tiny matrices: an SM holds twenty of these blocks.
    {.block_m = 16, .block_n = 32, .block_k = 32, .warp_m = 16, .warp_n = 32,
     .slices = 1, .stages = 2, .bursts = 1, .speed = 25, .ends = 180},
};

// The fix-up kernel cuts a tile into small ones of this size, so that many SMs add it up.
constexpr std::array<WarpTiling, 1> kFixUpTile = {{
    {.block_m = 16, .block_n = 32, .block_k = 16, .warp_m = 16, .warp_n = 32,
     .slices = 1, .stages = 2, .bursts = 0, .speed = 0, .ends = 0}}};
// clang-format on

constexpr int kGroupM = 16;      // rows of tiles that are worked through together
constexpr int kFixUpWarps = 16;  // at most, for one small tile

// The K tiles of one tile of C from `begin` up to, and not including, `end`.
struct Piece {
  int tile;
  int begin;
  int end;
};

// Who computes what. The first blocks take a whole tile of C each, as before. The last blocks, the
// sharers, take the other tiles together. Each of those is cut along K into as many parts as there
// are sharers, and all the parts form one line. So an equal run of it has `shared_tiles` parts.
struct Shares {
  int whole_tiles;
  int shared_tiles;
  int sharers;            // more than the shared tiles, or 0 if there are none
  int k_tiles;            // in each tile of C
  void* slots = nullptr;  // for the partial sums

  // The K tile at which a part starts: part * k_tiles / sharers, with no overflow.
  __device__ int start(int part) const {
    return k_tiles / sharers * part + k_tiles % sharers * part / sharers;
  }
  // A run is shorter than a tile, so it has a second piece only if it passes a tile's end.
  __device__ int pieces(int sharer) const {
    return sharer * shared_tiles % sharers + shared_tiles > sharers ? 2 : 1;
  }
  __device__ Piece piece(int sharer, int index) const {
    const int tile = sharer * shared_tiles / sharers + index;
    const int part = sharer * shared_tiles - tile * sharers;  // negative in a second piece
    return {whole_tiles + tile, start(max(part, 0)), start(min(part + shared_tiles, sharers))};
  }
  // Whose run holds a part of a shared tile.
  __device__ int sharer_of(int shared_tile, int part) const {
    return (shared_tile * sharers + part) / shared_tiles;
  }
};

// Where a tile lies.
struct Place {
  int product;
  Corner corner;
};

template <typename C, typename T>
__device__ Place place_of(int tile, const Matmul<T>& args) {
  // A gated tile is half as wide in C as in B, so the schedule counts the columns of B.
  const int gate = args.gated ? 2 : 1;
  const Schedule<C::kBlockM, C::kBlockN, kGroupM> schedule{args.m, gate * args.n, {1, 1}};
  const Corner corner = schedule.corner(tile % schedule.tiles());
  return {tile / schedule.tiles(), {corner.row, corner.col / gate}};
}

// A tile of partial sums in scratch memory. It keeps the form of the accumulators: fragments of
// 16 x 8, with four values for each lane. So a warp moves 512 neighbouring bytes at a time.
template <typename C>
using Slot = float4[C::kBlockM / 16][C::kBlockN / 8][32];

// The slot of one sharer for one shared tile. From each such pair to the next along the line, at
// least one of the two numbers grows, so no two pairs have the same sum.
template <typename C>
__device__ Slot<C>& slot_of(const Shares& shares, int sharer, int shared_tile) {
  return static_cast<Slot<C>*>(shares.slots)[sharer + shared_tile];
}

// A warp saves its sums. A C with fewer `rows` than a tile leaves some lanes with none.
template <typename C>
__device__ void save_partial_sums(Slot<C>& slot, const typename C::Accumulators& acc, int rows) {
  constexpr int kHalf = C::kWarpN / 16;  // fragments
  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int i = 0; i < C::kWarpM / 16; ++i) {
    if (C::warp_row() + 16 * i + lane / 4 >= rows) continue;
#pragma unroll
    for (int j = 0; j < 2 * kHalf; ++j) {
      const int across = (C::warp_col() + j / kHalf * C::kBlockN) / 16 + j % kHalf;
      const float* sum = acc[i][j];
      slot[C::warp_row() / 16 + i][across][lane] = {sum[0], sum[1], sum[2], sum[3]};
    }
  }
}

// The part of an operand from `first` to `first + depth` along K. The mainloop's copies run ahead,
// and beyond this part they read nothing.
template <typename T>
__device__ Matrix<T> along_k(Matrix<T> stored, bool k_major, int first, int depth) {
  if (k_major)
    return {&stored.at(0, first), stored.rows, min(stored.cols - first, depth), stored.ld};
  return {&stored.at(first, 0), min(stored.rows - first, depth), stored.cols, stored.ld};
}

// The mainloop, for one layout. The left half of B's tile starts at `corner.col` of `stored_left`,
// and the right half at `right_col` of `stored_right`.
template <typename C, bool kTransposeA, bool kTransposeB, typename T>
__device__ void multiply(typename C::Accumulators& acc, void* memory, Matrix<const T> stored_a,
                         Matrix<const T> stored_left, Matrix<const T> stored_right, Corner corner,
                         int right_col, int depth) {
  using A = Operand<C, C::kBlockM, !kTransposeA>;
  using B = Operand<C, C::kBlockN / 2, kTransposeB>;
  struct Tiles {
    typename A::Tile a;
    typename B::Tile b[2];
  };
  auto* tiles = static_cast<Tiles*>(memory);
  A a(stored_a, corner.row);
  B b[2] = {{stored_left, corner.col}, {stored_right, right_col}};
  const auto start_loads = [&](Tiles& to, int burst, int bursts) {
    b[0].start_copy(to.b[0], burst, bursts);
    b[1].start_copy(to.b[1], burst, bursts);
    a.start_copy(to.a, burst, bursts);
    if (burst + 1 == bursts) cp_async_commit();  // one group for each stage
  };

  constexpr int kBursts = C::bursts(kTransposeA, kTransposeB);
  typename C::Fragments frags = {};  // the products run one step behind the reads
  wait_for_earlier_kernels();  // the addresses have been worked out while those were finishing
#pragma unroll
  for (int stage = 0; stage < C::kStages - 1; ++stage) start_loads(tiles[stage], 0, 1);
  for (int left = depth, current = 0, previous = C::kStages - 1; left > 0; left -= C::kBlockK) {
    cp_async_wait<C::kStages - 2>();  // this thread's part of the current tiles has landed
    __syncthreads();                  // so has everyone's, and nobody still reads the previous ones
#pragma unroll
    for (int step = 0; step < C::kSteps; ++step) {
      const int k = 16 * (step * C::kSlices + C::slice());
      typename C::Fragments next;
#pragma unroll
      for (int i = 0; i < C::kWarpM / 16; ++i) {
        A::template load<true>(next.a[i], tiles[current].a, C::warp_row() + 16 * i, k);
      }
#pragma unroll
      for (int j = 0; j < C::kWarpN / 16; ++j) {
        const int half = 16 * j / (C::kWarpN / 2);
        const int col = C::warp_col() / 2 + 16 * j % (C::kWarpN / 2);
        B::template load<false>(next.b[j], tiles[current].b[half], col, k);
      }
      if (step < kBursts) start_loads(tiles[previous], step, kBursts);
      multiply_fragments<C>(acc, frags);
      frags = next;
    }
    previous = current;
    current = current + 1 == C::kStages ? 0 : current + 1;
  }
  multiply_fragments<C>(acc, frags);
}

// acc = activation(alpha * acc + bias), for a warp's sums. Its left fragments start at column `col`
// of C. If the layer is gated, they are multiplied by the right ones, which are then of no more
// use.
template <typename C, typename T>
__device__ void finish(typename C::Accumulators& acc, const Matmul<T>& args, int col) {
  constexpr int kHalf = C::kWarpN / 16;  // fragments
  static_assert(C::kWarpN % 32 == 0, "each half must be whole pieces of 16 columns");
  const auto for_each_pair = [&](auto action) {
#pragma unroll
    for (int i = 0; i < C::kWarpM / 16; ++i) {
#pragma unroll
      for (int v = 0; v < 4 * kHalf; ++v) {
        const int offset = v / 4 * 8 + threadIdx.x % 4 * 2 + v % 2;  // from `col`
        action(acc[i][v / 4][v % 4], acc[i][kHalf + v / 4][v % 4], col + offset);
      }
    }
  };

  if (args.alpha != 1) {
    for_each_pair([&](float& left, float& right, int) { left *= args.alpha, right *= args.alpha; });
  }
  if (args.bias != nullptr) {
    // A column past the edge takes the last one's bias. Its result is never stored.
    const T* right_bias = args.bias + (args.gated ? args.n : 0);
    const int shift = args.gated ? 0 : C::kBlockN / 2;
    for_each_pair([&](float& left, float& right, int column) {
      left += static_cast<float>(args.bias[min(column, args.n - 1)]);
      right += static_cast<float>(right_bias[min(column + shift, args.n - 1)]);
    });
  }
  // The tests stay outside the loops, so that each loop is straight arithmetic.
  const auto activate = [&](auto f) {
    for_each_pair([&](float& left, float&, int) { left = f(left); });
    if (!args.gated) for_each_pair([&](float&, float& right, int) { right = f(right); });
  };
  if (args.activation == Activation::kRelu) activate([](float x) { return relu(x); });
  if (args.activation == Activation::kGelu) activate([](float x) { return gelu(x); });
  if (args.activation == Activation::kGeluTanh) activate([](float x) { return gelu_tanh(x); });
  if (args.activation == Activation::kSilu) activate([](float x) { return silu(x); });
  if (args.gated) for_each_pair([](float& gate, float& up, int) { gate *= up; });
}

// The block writes acc + beta * C to the corner of `c`, which is no wider than its tile.
template <typename C, typename Out>
__device__ void store_halves(typename C::Output& out, typename C::Accumulators& acc, float beta,
                             Matrix<Out> c) {
  if (C::slice() == 0) {
#pragma unroll
    for (int i = 0; i < 2 * C::kWarpM / 16; ++i) {
      auto& half = reinterpret_cast<float (&)[2][C::kWarpN / 16][4]>(acc[i / 2])[i % 2];
      const int row = C::warp_row() + i / 2 * 16;
      const int col = (C::warp_col() + i % 2 * C::kBlockN) / 2;
      if constexpr (std::is_same_v<Out, float>) {
        store_fp32_fragments(half, beta, c, row, col);  // four lanes already fill a sector
      } else {
        scale_fragments<false>(half, 1.0f, beta, c, row, col);
        lay_out(out.c, half, row, col);
      }
    }
  }
  if constexpr (!std::is_same_v<Out, float>) {
    __syncthreads();  // the tile of C is complete
    store_tile<C::kThreads, /*kStopsEarly=*/true>(c, out.c);
  }
}

// Step 25's epilogue, for a tile whose sums are complete.
template <typename C, typename T>
__device__ void write_tile(typename C::Output& out, typename C::Accumulators& acc,
                           const Matmul<T>& args, Place place) {
  const int product = place.product;
  const Corner corner = place.corner;
  if (C::slice() == 0) finish<C>(acc, args, corner.col + C::warp_col() / 2);
  const auto store = [&](auto c) {
    c.cols = min(c.cols, args.gated ? C::kBlockN / 2 : C::kBlockN);
    store_halves<C>(out, acc, args.beta, c);
  };
  if (args.fp32_output) {
    store(output_of<float>(args)[product].window(corner.row, corner.col));
  } else {
    store(output_of<T>(args)[product].window(corner.row, corner.col));
  }
}

// Works through a block's pieces, and returns the last one's place. The sums of a whole tile stay
// in `acc`. Those of a sharer go to its slots.
template <typename C, bool kTransposeA, bool kTransposeB, typename T>
__device__ Place multiply_pieces(typename C::Accumulators& acc, void* memory, const Matmul<T>& args,
                                 const Operands<T>& operands, const Shares& shares) {
  const int block = blockIdx.x;
  const int sharer = block - shares.whole_tiles;  // negative for a whole tile
  for (int index = 0;; ++index) {
    const Piece piece = sharer < 0 ? Piece{block, 0, shares.k_tiles} : shares.piece(sharer, index);
    const Place place = place_of<C>(piece.tile, args);
    const int first = piece.begin * C::kBlockK;
    const int depth = piece.end * C::kBlockK - first;
    const Matrix<const T> a = along_k(operands.a[place.product], !kTransposeA, first, depth);
    const Matrix<const T> left = along_k(operands.b[place.product], kTransposeB, first, depth);
    const Matrix<const T> right = along_k(operands.up[place.product], kTransposeB, first, depth);
    const int right_col = place.corner.col + (args.gated ? 0 : C::kBlockN / 2);
    memset(acc, 0, sizeof(acc));
    multiply<C, kTransposeA, kTransposeB>(acc, memory, a, left, right, place.corner, right_col,
                                          depth);

    cp_async_wait<0>();  // the last copies bring only zeros, but would land on the tile of C
    __syncthreads();     // nobody still reads or fills a stage
    static_cast<typename C::Output*>(memory)->handover.add_up(acc, C::slice());
    if (sharer < 0) return place;

    Slot<C>& slot = slot_of<C>(shares, sharer, piece.tile - shares.whole_tiles);
    if (C::slice() == 0) save_partial_sums<C>(slot, acc, args.m);
    if (index + 1 == shares.pieces(sharer)) return place;
    __syncthreads();  // the slices' sums have been read, so the next copies may land on them
  }
}

template <typename C, typename T>
__global__ void __launch_bounds__(C::kThreads)
    matmul_kernel(Matmul<T> args, Operands<T> operands, Shares shares) {
  extern __shared__ __align__(1024) unsigned char memory[];
  const bool is_sharer = blockIdx.x >= shares.whole_tiles;
  if (shares.sharers > 0) let_next_kernel_start();  // the fix-up kernel can set itself up

  // The layout is tested once, so each mainloop has only its own instructions.
  typename C::Accumulators acc;
  Place place;
  if (!args.transpose_a && !args.transpose_b) {
    place = multiply_pieces<C, false, false>(acc, memory, args, operands, shares);
  } else if (!args.transpose_a) {
    place = multiply_pieces<C, false, true>(acc, memory, args, operands, shares);
  } else if (!args.transpose_b) {
    place = multiply_pieces<C, true, false>(acc, memory, args, operands, shares);
  } else {
    place = multiply_pieces<C, true, true>(acc, memory, args, operands, shares);
  }
  let_next_kernel_start();
  if (is_sharer) return;  // the fix-up kernel finishes a shared tile
  write_tile<C>(*reinterpret_cast<typename C::Output*>(memory), acc, args, place);
}

__device__ void add(float (&sum)[4], float4 part) {
  sum[0] += part.x;
  sum[1] += part.y;
  sum[2] += part.z;
  sum[3] += part.w;
}

// All that the fix-up needs of a tiling. Tilings with the same sides share one kernel.
template <int kRows, int kCols>
struct Sides {
  static constexpr int kBlockM = kRows;
  static constexpr int kBlockN = kCols;
};

// A block adds up one small tile of shared tile blockIdx.x, and finishes it. Its warps take the
// tile's sharers in turn, and the first warp then collects their sums.
template <typename C, typename T>
__global__ void __launch_bounds__(32 * kFixUpWarps) fix_up_kernel(Matmul<T> args, Shares shares) {
  using Small = WarpConfig<T, kFixUpTile, 0>;
  __shared__ typename Small::Output out;
  extern __shared__ float4 collected[][4][32];  // for each warp, fragment and lane
  const int lane = threadIdx.x;
  const int tile = blockIdx.x;
  const int down = blockIdx.y / (C::kBlockN / 32);
  const int across = blockIdx.y % (C::kBlockN / 32);
  const int first = shares.sharer_of(tile, 0);
  const int last = shares.sharer_of(tile, shares.sharers - 1);
  // Each half of a small tile is two fragments. A gate's partners lie half a large tile away.
  const int left = across * (args.gated ? 2 : 4);
  const int right = left + (args.gated ? C::kBlockN / 16 : 2);
  Place place = place_of<C>(shares.whole_tiles + tile, args);
  place.corner.row += 16 * down;
  place.corner.col += 8 * left;
  wait_for_earlier_kernels();
  let_next_kernel_start();
  if (place.corner.row >= args.m || place.corner.col >= args.n) return;

  typename Small::Accumulators acc = {};
  if (place.corner.row + lane / 4 < args.m) {
#pragma unroll 4
    for (int sharer = first + threadIdx.y; sharer <= last; sharer += blockDim.y) {
      const auto& fragments = slot_of<C>(shares, sharer, tile)[down];
#pragma unroll
      for (int j = 0; j < 4; ++j) add(acc[0][j], fragments[(j < 2 ? left : right) + j % 2][lane]);
    }
  }
#pragma unroll
  for (int j = 0; j < 4; ++j) {
    const float* sum = acc[0][j];
    collected[threadIdx.y][j][lane] = {sum[0], sum[1], sum[2], sum[3]};
  }
  __syncthreads();  // every warp has handed over
  if (threadIdx.y > 0) return;
  for (int warp = 1; warp < blockDim.y; ++warp) {
#pragma unroll
    for (int j = 0; j < 4; ++j) add(acc[0][j], collected[warp][j][lane]);
  }
  write_tile<Small>(out, acc, args, place);
}

template <typename C, typename T>
cudaError_t launch_tile(const Matmul<T>& args, const Operands<T>& operands, Shares shares,
                        cudaStream_t stream) {
  RETURN_IF_ERROR(cudaFuncSetAttribute(matmul_kernel<C, T>,
                                       cudaFuncAttributeMaxDynamicSharedMemorySize, C::kBytes));
  Scratch scratch(stream, args.allocator);
  if (shares.sharers > 0) {
    Slot<C>* slots = nullptr;
    RETURN_IF_ERROR(scratch.allocate(slots, shares.sharers + shares.shared_tiles - 1));
    shares.slots = slots;
  }
  RETURN_IF_ERROR(launch_dependent(matmul_kernel<C, T>, shares.whole_tiles + shares.sharers,
                                   C::kThreads, C::kBytes, stream, args, operands, shares));
  if (shares.sharers == 0) return cudaSuccess;

  // A warp has the loads of four slots in flight at once, so a few slots need only one warp.
  const int slots_per_tile = ceil_div(shares.sharers, shares.shared_tiles);
  const int warps = slots_per_tile <= 4 ? 1 : slots_per_tile <= 32 ? 4 : kFixUpWarps;
  const int small_tiles = ceil_div(std::min(args.m, C::kBlockM), 16) * (C::kBlockN / 32);
  const dim3 grid(shares.shared_tiles, small_tiles);
  return launch_dependent(fix_up_kernel<Sides<C::kBlockM, C::kBlockN>, T>, grid, dim3(32, warps),
                          warps * sizeof(float4[4][32]), stream, args, shares);
}

// The nanoseconds until the busiest SM finishes. But for DRAM's rate, these constants and the
// tiles' were fitted to an H200, on seeds 1 and 2 of the suite `wide`.
template <typename T>
double predict(const WarpTiling& tile, const Shares& shares, const Matmul<T>& args, int sm_count) {
  constexpr double kMultiplyAdds = 2560;  // of an SM in a nanosecond, at a `speed` of 100
  constexpr double kLatency = 480;        // of a stage's copies; the stages in flight share it
  constexpr double kOutOfStep = 1.12;     // the least that runs lose at unequal places along K
  constexpr double kDramBytes = 30;       // for an SM in a nanosecond
  constexpr double kFixUp = 2400;         // for the second kernel, however little it adds up
  constexpr double kSlotBytes = 68;       // of partial sums, for an SM in a nanosecond

  const auto time = [&](int blocks, int k_tiles, int pieces) {
    if (blocks == 0) return 0.0;
    const double depth = 1.0 * k_tiles * tile.block_k + pieces * tile.ends;
    const double work = depth * tile.block_m * tile.block_n * ceil_div(blocks, sm_count);
    return work / (kMultiplyAdds * tile.speed / 100) + k_tiles * kLatency / (tile.stages - 1);
  };
  const double whole = time(shares.whole_tiles, shares.k_tiles, 1);
  if (shares.sharers == 0) return whole;

  const int rows = std::min(args.m, tile.block_m);
  const int run =
      static_cast<int>(std::ceil(1.0 * shares.k_tiles * shares.shared_tiles / shares.sharers));
  const bool in_step = shares.sharers % shares.shared_tiles == 0;  // no run passes a tile's end
  double runs = time(shares.sharers, run, in_step ? 1 : 2);
  if (!in_step) {
    // What a tile has in common with its neighbours may have left L2 before they come to read it.
    const int common = (args.n > tile.block_n ? rows : 0) +
                       (args.m > tile.block_m ? std::min(args.n, tile.block_n) : 0);
    const double bytes = 2.0 * shares.shared_tiles * common * args.k;
    runs = std::max(kOutOfStep * runs, bytes / (kDramBytes * sm_count));
  }
  const int slots = shares.sharers + (in_step ? 0 : shares.shared_tiles);
  const double bytes = 4.0 * slots * rows * tile.block_n;
  return whole + runs + kFixUp + bytes / (kSlotBytes * sm_count);
}

struct Plan {
  int tile = -1;  // an index into kTiles, or -1 if every tiling has too many tiles to count
  Shares shares{};
};

// Tries each tiling with whole tiles only, and with its last wave shared out.
template <typename T>
Plan choose_plan(const Matmul<T>& args, int sm_count) {
  Plan best;
  double least = HUGE_VAL;
  for (int index = 0; index < static_cast<int>(std::size(kTiles)); ++index) {
    const WarpTiling& tile = kTiles[index];
    const double count = 1.0 * args.batch * ceil_div(args.m, tile.block_m) *
                         ceil_div(args.n, tile.block_n >> args.gated);
    if (count > kMaxSize) continue;
    const int tiles = static_cast<int>(count);
    const int k_tiles = ceil_div(args.k, tile.block_k);
    const auto consider = [&](int shared_tiles, int sharers) {
      const Shares shares{tiles - shared_tiles, shared_tiles, sharers, k_tiles};
      const double time = predict(tile, shares, args, sm_count);
      if (time >= least) return;
      least = time;
      best = {index, shares};
    };

    consider(0, 0);
    const int most_per_sm = tile.block_m * tile.block_n > 128 * 128 ? 1 : 2;
    for (int wave = sm_count; wave <= most_per_sm * sm_count; wave += sm_count) {
      const int left = tiles % wave;
      const int sharers = static_cast<int>(std::min<int64_t>(wave, int64_t{left} * k_tiles));
      if (sharers > left) consider(left, sharers);
      if (left > 0 && sharers >= 2 * left) consider(left, sharers / left * left);  // in step
    }
  }
  return best;
}

template <typename T>
cudaError_t launch(const Matmul<T>& args, cudaStream_t stream) {
  if (!valid_arguments(args)) return cudaErrorInvalidValue;
  if (args.activation == Activation::kCustom) return cudaErrorNotSupported;
  if (args.m == 0 || args.n == 0 || args.batch == 0) return cudaSuccess;
  RETURN_IF_ERROR(require_target(80));

  int sm_count = 0;
  RETURN_IF_ERROR(count_sms(sm_count));
  const Plan plan = choose_plan(args, sm_count);
  if (plan.tile < 0) return cudaErrorInvalidConfiguration;

  Operands<T> operands;
  Scratch scratch(stream, args.allocator);
  RETURN_IF_ERROR(align_operands(operands, args, scratch, stream));
  return with_tile<std::size(kTiles)>(plan.tile, [&](auto index) {
    return launch_tile<WarpConfig<T, kTiles, index>>(args, operands, plan.shares, stream);
  });
}

}  // namespace

/// C = activation(alpha * A * B + bias) + beta * C. See include/matmul.cuh.
cudaError_t matmul(const Matmul<__half>& args, cudaStream_t stream = nullptr) {
  return launch(args, stream);
}

/// The same in BF16.
cudaError_t matmul(const Matmul<__nv_bfloat16>& args, cudaStream_t stream = nullptr) {
  return launch(args, stream);
}

}  // namespace gemm_steps::stream_k
