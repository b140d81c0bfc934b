// SPDX-License-Identifier: MIT
/// @file
/// The library's kernel on Hopper for groups that cut K: a batch of products with one shape of C,
/// each with a mainloop of its own length.
///
/// A group seldom fills its stages, and the rest of a stage must be zeros, not another group's
/// rows. TMA makes up zeros only outside a tensor. So the maps show an operand as a batch of 64-row
/// matrices, one starting at each row. A box that starts above such a matrix begins with zeros.

#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <algorithm>

#include "../hopper/mainloop.cuh"
#include "../hopper/reciprocal_schedule.cuh"
#include "group_walk.cuh"
#include "include/check.cuh"
#include "include/grouped.cuh"
#include "include/hopper/layouts.cuh"
#include "include/hopper/matmul_maps.cuh"
#include "include/hopper/stage.cuh"
#include "include/hopper/store.cuh"
#include "include/launch/clusters.cuh"
#include "include/matmul/batch.cuh"
#include "include/ptx/tma_batch.cuh"
#include "job_ring.cuh"
#include "launchers.cuh"

/// @cond
namespace gemm_steps::tuned::weight_gradient {
namespace {

constexpr int kBlockM = 128;
constexpr int kBlockN = 256;
constexpr int kStages = 4;
constexpr int kGroupM = 8;  // rows of tiles that are worked through together

using Order = ReciprocalSchedule<kBlockM, kBlockN, kGroupM>;
using PipelineState = JobRing<kStages>::PipelineState;

template <typename T>
struct Shared {
  Stage<T, kBlockM, kBlockN> tiles[kStages];
  StoreBuffers<T> buffers[kConsumerWarps];
  JobRing<kStages> ring;
};

// One thread starts the copies of a stage: `zeros` rows of zeros, and then the rows from `row` on.
template <int kMulticast, typename T>
__device__ void start_loads(Stage<T, kBlockM, kBlockN>& to, const MatmulMaps& maps, BoxCorner at,
                            int row, int zeros, Mbarrier& full) {
  mbarrier_arrive_expect(full, sizeof(to));
#pragma unroll
  for (int i = 0; i < kBlockM / kPanelCols; ++i) {
    tma_load_box(&to.a[i], maps.a, {row, -zeros, at.row + i * kPanelCols}, full);
  }
#pragma unroll
  for (int first = 0; first < kBlockN / kPanelCols; first += kMulticast) {
    const int j = first + blockIdx.x % kMulticast;
    tma_load_box(&to.b[j], maps.b, {row, -zeros, at.col + j * kPanelCols}, full, kMulticast);
  }
}

template <typename T>
__device__ void produce(Shared<T>& shared, const MatmulMaps& maps, const Order& order,
                        GroupWalk walk, int* counter) {
  const int multicast = order.team.multicast;
  PipelineState state;
  for (TileQueue tiles(counter, shared.ring.drawn, multicast);; tiles.advance(0)) {
    Job job{};
    Group group{};
    if (tiles.tile() < order.tiles) {
      const BoxCorner at = order.corner(tiles.tile());
      walk.find(at.matrix, [](int) { return 1; }, group);
      job = {at, kBlockM, ceil_div(group.rows, kStageK)};
    }
    const auto by_tma = [&](int t, int stage) {
      const int first = group.rows - (job.stages - t) * kStageK;  // negative in a partial stage
      const int row = group.first_row + max(first, 0);
      const int zeros = max(-first, 0);
      Mbarrier& full = shared.ring.full[stage];
      if (multicast == 1)
        return start_loads<1>(shared.tiles[stage], maps, job.at, row, zeros, full);
      start_loads<2>(shared.tiles[stage], maps, job.at, row, zeros, full);
    };
    shared.ring.send(job, state, 0, by_tma, [](int) {});
    if (job.rows == 0) break;
  }
  let_next_kernel_start();
  if (multicast > 1) shared.ring.drain(state);
}

// Stores a warp's 16 rows, from `at` on. TMA drops what lies outside a group's C.
template <typename T>
__device__ void store(const float (&acc)[kBlockN / 8][4], StoreBuffers<T>& buffers,
                      const Matmul<T>& args, const MatmulMaps& maps, BoxCorner at) {
#pragma unroll
  for (int j = 0; j < kBlockN / kPanelCols; ++j, at.col += kPanelCols) {
    Panel<T, 16>& panel = buffers.panels[j % 2];
    buffers.lay_out(j % 2, acc, j * kPanelCols);
    if (!maps.stores_c) {
      store_panel(output_of<T>(args)[at.matrix], at.row, at.col, panel);
    } else if (threadIdx.x % 32 == 0) {
      tma_store_box(maps.c, at, &panel, /*add=*/false);
    }
  }
}

template <typename T>
__device__ void consume(Shared<T>& shared, const Matmul<T>& args, const MatmulMaps& maps,
                        int multicast, int warp) {
  PipelineState state;
  while (true) {
    const Job job = shared.ring.next_job(state);
    if (job.stages == 0) shared.ring.skip(state, multicast);
    if (job.rows == 0) break;
    float acc[1][kBlockN / 8][4] = {};
    pin_registers(flat(acc));  // keeps the zeros out of the mainloop, where they would stall wgmma
    const int last = mainloop<Layout<false, false>, T>(acc, shared.tiles, shared.ring, state,
                                                       warp / 4, job.stages, multicast);
    wgmma_wait<0>(flat(acc));
    if (job.stages > 0) shared.ring.release(last, multicast);
    store(acc[0], shared.buffers[warp], args, maps,
          {job.at.matrix, job.at.row + 16 * warp, job.at.col});
  }
  shared.buffers[warp].drain();
}

template <typename T>
__global__ void __launch_bounds__(kRingThreads, 1)
    gradient_kernel(const __grid_constant__ Matmul<T> args, const __grid_constant__ MatmulMaps maps,
                    const __grid_constant__ Order order, const int* ends, int* counter) {
  if (!kTargetHasWgmma) return;  // no other GPU is given this kernel, so its build is left empty
  extern __shared__ __align__(1024) unsigned char memory[];
  auto& shared = *reinterpret_cast<Shared<T>*>(memory);
  const int multicast = order.team.multicast;
  shared.ring.run(
      multicast, 1,
      [&](int warp) {
        if (warp == 0) produce(shared, maps, order, {ends, args.batch, args.k}, counter);
      },
      [&](int warp) { consume(shared, args, maps, multicast, warp); });
}

// The last matrices reach past the operand's end, but no box takes those rows.
template <typename T>
cudaError_t make_sliding_map(CUtensorMap& map, Matrix<const T> operand) {
  const Matrix<const T> first{operand.data, std::min(operand.rows, kStageK), operand.cols,
                              operand.ld};
  return make_batch_map(map, Batch<const T>{first, operand.ld}, operand.rows, kStageK);
}

}  // namespace

template <typename T>
cudaError_t launch(GroupedPlan plan, const Grouped<T>& args, cudaStream_t stream) {
  const Matmul<T> batch = as_batch(args);
  const double tiles = 1.0 * args.groups * ceil_div(args.m, kBlockM) * ceil_div(args.n, kBlockN);
  if (tiles > kMaxSize) return cudaErrorInvalidConfiguration;

  Operands<T> operands;
  Scratch scratch(stream, args.allocator);
  RETURN_IF_ERROR(align_operands(operands, batch, scratch, stream));
  MatmulMaps maps;
  RETURN_IF_ERROR(make_matmul_maps(maps, batch, operands, kBlockM, kBlockN));
  RETURN_IF_ERROR(make_sliding_map(maps.a, operands.a.first));
  RETURN_IF_ERROR(make_sliding_map(maps.b, operands.b.first));

  int* counter = nullptr;
  Scratch for_counter(stream, args.allocator);
  if (plan.draws_tiles) RETURN_IF_ERROR(make_counter(counter, for_counter, stream));

  const Order order(batch, {plan.multicast, 1});
  return launch_clusters<Shared<T>>(gradient_kernel<T>, whole_gpu(plan.multicast), stream, batch,
                                    maps, order, args.ends, counter);
}

template cudaError_t launch(GroupedPlan, const Grouped<__half>&, cudaStream_t);
template cudaError_t launch(GroupedPlan, const Grouped<__nv_bfloat16>&, cudaStream_t);

}  // namespace gemm_steps::tuned::weight_gradient
/// @endcond
