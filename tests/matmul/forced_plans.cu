// SPDX-License-Identifier: MIT
#include <algorithm>
#include <map>
#include <utility>

#include "include/tiles/divisor.cuh"
#include "library/matmul/costs.cuh"
#include "tests/matmul/forced_plans.hpp"

namespace tests::forced {
namespace {

namespace tuned = gemm_steps::tuned;
using gemm_steps::Matmul;
using tuned::Kernel;

tuned::Route forced_route;

template <typename T>
cudaError_t run_forced_route(const Matmul<T>& args, cudaStream_t stream) {
  tuned::Route route = forced_route;
  if (route.kernel == Kernel::kThin) {  // which widths it can take depends on the layout
    const auto product = tuned::thin::product_of(tuned::without_epilogue(args));
    route.plan.tile = std::min(route.plan.tile, tuned::thin::count_widths(product) - 1);
  }
  return tuned::run_route(route, args, stream);
}

template <typename T>
Choice choice_in(int m, int n, int k, bool transpose_a) {
  Matmul<T> args{m, n, k, nullptr, transpose_a ? m : k, nullptr, k};
  args.transpose_a = transpose_a;
  args.transpose_b = true;
  const auto route = tuned::choose_route(args, {132, Kernel::kHopper}, [](tuned::Route) {
                       return true;
                     }).value_or(tuned::Route{});
  const bool on_hopper = route.kernel == Kernel::kHopper;  // no other kernel here copies
  const Matmul<T> chunk = tuned::chunk_of(args, 0, tuned::chunk_depth(k, route.chunks));
  return {on_hopper && tuned::hopper_matmul::kTiles[route.plan.tile].swapped,
          route.plan.team.multicast, has_second_pass(route, args) ? slice_bytes(route, args) : 0,
          on_hopper ? static_cast<double>(workspace_bytes(chunk)) : 0};
}

}  // namespace

std::vector<Plan> plans() {
  using namespace tuned::hopper_matmul;
  std::vector<Plan> all;
  int index = 0;
  for (const Tile tile : kTiles) {
    const auto add = [&](int multicast, int splits, int slices) {
      int rows = multicast * tile.block_m;
      int cols = tile.block_n;
      if (tile.swapped) std::swap(rows, cols);
      all.push_back({index, rows, cols, can_gate(tile), !tile.swapped, multicast, splits, slices});
    };
    add(1, 1, 1);
    if (can_multicast(tile)) add(2, 1, 1);
    if (can_split(tile)) add(1, 3, 1);  // which divides few blocks' warps evenly
    if (can_slice(tile, {})) add(can_multicast(tile) ? 2 : 1, 1, 2);
    ++index;
  }
  return all;
}

std::vector<Route> routes() {
  std::vector<Route> all;
  const auto add = [&](const char* kernel, int tile, bool fp32, int rows, int cols) {
    all.push_back({kernel, tile, fp32, rows, cols, 1});
    all.push_back({kernel, tile, fp32, rows, cols, 3});
  };
  int index = 0;
  for (const auto tile : tuned::pieces::kTiles) {
    add("pieces", index++, true, tile.swapped ? 72 : 136, tile.swapped ? 136 : tile.block_n + 8);
  }
  index = 0;
  for (const auto tile : tuned::fma_tiles::kTiles)
    add("fma", index++, true, tile.block + 8, tile.block - 8);
  index = 0;
  for (const auto tile : tuned::mma_tiles::kTiles)
    add("mma", index++, false, tile.block + 8, tile.block - 8);
  for (const bool fp32 : {false, true}) {
    for (index = 0; index < static_cast<int>(std::size(tuned::thin::kWidths)); ++index) {
      add("thin", index, fp32, 1, 264);
      if (index % 2 == 0) add("thin", index, fp32, 72, 6);
    }
    all.push_back({"tiny", 0, fp32, 8, 6, 1});
  }
  return all;
}

Choice choice_for(int m, int n, int k, bool transpose_a, bool fp32) {
  return (fp32 ? choice_in<float> : choice_in<__nv_bfloat16>)(m, n, k, transpose_a);
}

auto matmul_with(Plan plan, int chunks) -> void (*)() {
  forced_route = {Kernel::kHopper, {plan.tile, {plan.multicast, plan.splits}}, plan.slices, chunks};
  return reinterpret_cast<void (*)()>(run_forced_route<__nv_bfloat16>);
}

auto step_25_with(int chunks) -> void (*)() {
  forced_route = {Kernel::kAmpere, {}, 1, chunks};
  return reinterpret_cast<void (*)()>(run_forced_route<__nv_bfloat16>);
}

auto matmul_with(const Route& route) -> void (*)() {
  const std::map<std::string, Kernel> kernels{{"pieces", Kernel::kPieces},
                                              {"fma", Kernel::kFma},
                                              {"mma", Kernel::kMma},
                                              {"thin", Kernel::kThin},
                                              {"tiny", Kernel::kTiny}};
  forced_route = {kernels.at(route.kernel), {route.tile, {}}, route.slices};
  return route.fp32 ? reinterpret_cast<void (*)()>(run_forced_route<float>)
                    : reinterpret_cast<void (*)()>(run_forced_route<__nv_bfloat16>);
}

int quotient(int x, int divisor) { return gemm_steps::Divisor(divisor).quotient(x); }

}  // namespace tests::forced
