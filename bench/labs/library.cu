// SPDX-License-Identifier: MIT
// The library lab: what each trick of the library's matmul is worth on Hopper.
//
// A trick that is a kind of plan is taken away by hiding such plans from the planner. A trick
// inside the kernel is taken away by a Config that differs from the library's in one member.
#include <functional>
#include <iterator>

#include "bench/labs/comparison.hpp"
#include "bench/labs/hopper.hpp"
#include "library/matmul/costs.cuh"
#include "library/matmul/kernel.cuh"

namespace bench::labs {
namespace {

using namespace gemm_steps;
using namespace gemm_steps::tuned::hopper_matmul;
using gemm_steps::tuned::Kernel;
using gemm_steps::tuned::Route;
using harness::Launcher;
using harness::Problem;
using Bf16 = __nv_bfloat16;

constexpr int find_tile(int block_m, int block_n) {
  int index = 0;
  while (kTiles[index].block_m != block_m || kTiles[index].block_n != block_n) ++index;
  return index;
}

constexpr int kSmall = find_tile(64, 64);
constexpr int kLarge = find_tile(128, 256);

struct NoWeightPrefetch : Config<Bf16, kSmall> {
  static constexpr int kPrefetchedStages = 0;
};

struct NoMapPrefetch : Config<Bf16, kSmall> {
  static constexpr bool kPrefetchesMaps = false;
};

struct NoShortcut : Config<Bf16, kLarge> {
  using Finisher = FusedEpilogue<Bf16, kPieces, kBlockN>;
};

// Finds its tiles as step 26 does.
struct DividingSchedule : Config<Bf16, kSmall>::Schedule {
  using Order = Schedule<64, 64, kTiles[kSmall].group_m>;
  Order order;

  DividingSchedule(const Layer& args, Team blocks)
      : ReciprocalSchedule(args, blocks), order{args.m, args.n, blocks} {}
  __device__ int cluster() const { return order.cluster(); }
  __device__ int clusters() const { return order.clusters(); }
  __device__ BoxCorner corner(int tile) const {
    const Corner at = order.corner(tile % order.tiles());
    return {tile / order.tiles(), at.row, at.col};
  }
};

struct NoReciprocals : Config<Bf16, kSmall> {
  using Schedule = DividingSchedule;
};

// A stage that is cleared as step 19 clears it: all of them, before any is loaded.
struct ClearedFirst : Stage<Bf16, 64, 64> {};

template <int kThreads, int kStages, typename Work>
__device__ void clear_stages(ClearedFirst (&stages)[kStages], Ring<kStages>& ring, const Work& work,
                             int /*per_tile*/) {
  clear_tiles_of_a<kThreads>(reinterpret_cast<Stage<Bf16, 64, 64>(&)[kStages]>(stages));
  __syncwarp();  // one lane releases the stages for all
  for (int stage = 0; stage < kStages; ++stage) ring.release(stage, work.team.multicast);
}

struct NoEarlyHandover : Config<Bf16, kSmall> {
  using Tiles = ClearedFirst;
};

using Filter = std::function<bool(Route)>;

// What the planner would choose if it knew only the routes that `keep` accepts.
template <typename T = Bf16>
Route route_among(const Lab& lab, const Problem& problem, const Filter& keep) {
  const auto route = tuned::choose_route(tuned::simplified(settings_of<T>(problem)),
                                         {lab.device.sms, Kernel::kHopper}, keep);
  if (!route) throw CannotRun("the library has no route of the kind that it compares");
  return *route;
}

// Keeps only routes of the 16-bit Hopper kernel, with no slices.
Filter hopper_with(const std::function<bool(Tile, Team)>& keep) {
  return [keep](Route route) {
    return route.kernel == Kernel::kHopper && route.slices == 1 &&
           keep(kTiles[route.plan.tile], route.plan.team);
  };
}

void show_plans(Lab& lab) {
  Table table =
      table_of_tricks("plans",
                      "Kinds of plan, in BF16 with N x K weights: the planner's choice without "
                      "such plans, and with them. The row of ping-pong has a bias and a GELU.");
  const auto add = [&](const std::string& trick, harness::Shape shape, const auto& lacks_it,
                       const std::string& epilogue = "none") {
    const Problem problem = layer_problem(shape, {"layout=nt", "epilogue=" + epilogue});
    const Route any = route_among(lab, problem, hopper_with([](Tile, Team) { return true; }));
    const Route without = route_among(lab, problem, hopper_with(lacks_it));
    table.rows.push_back(compare(lab, trick, problem, launcher_of(without), launcher_of(any)));
  };
  add("small tiles", {512, 512, 512},
      [](Tile tile, Team) { return tile.block_m >= 128 && tile.block_n >= 128; });
  add("odd widths", {1536, 1536, 1536}, [](Tile tile, Team) { return tile.block_n % 128 == 0; });
  add("cooperative", {4096, 4096, 4096}, [](Tile tile, Team) { return tile.ping_pong; });
  add(
      "ping-pong", {8192, 3072, 768}, [](Tile tile, Team) { return !tile.ping_pong; },
      "bias+gelu_tanh");
  add("split-K", {16, 4096, 14336}, [](Tile, Team team) { return team.splits == 1; });
  add("swapped", {130, 4096, 4096}, [](Tile tile, Team) { return !tile.swapped; });
  lab.show(table);
}

// The library's kernel for one tile, beside the same kernel with the Config `Without`.
template <typename Without>
Row compare_configs(const Lab& lab, const std::string& trick, harness::Shape shape) {
  const Problem problem = layer_problem(shape, {"layout=nt"});
  const Route route =
      route_among(lab, problem, hopper_with([](Tile tile, Team) {
                    return tile.block_m == Without::kBlockM && tile.block_n == Without::kBlockN;
                  }));
  const Launcher without = layer_launcher([route](const Layer& args, cudaStream_t stream) {
    return launch_tile<Without>(route.plan.team, 1, args, stream);
  });
  return compare(lab, trick, problem, without, launcher_of(route));
}

void show_kernel(Lab& lab) {
  Table table =
      table_of_tricks("kernel",
                      "Tricks inside the kernel: the same plan without each, and with it. The "
                      "tile is 64 x 64, but 128 x 256 for the shortcut.");
  table.rows = {compare_configs<NoWeightPrefetch>(lab, "weight prefetch", {16, 4096, 4096}),
                compare_configs<NoMapPrefetch>(lab, "map prefetch", {512, 512, 512}),
                compare_configs<NoReciprocals>(lab, "reciprocals", {512, 512, 512}),
                compare_configs<NoEarlyHandover>(lab, "early handover", {16, 512, 256}),
                compare_configs<NoShortcut>(lab, "shortcut", {4096, 4096, 4096})};
  lab.show(table);
}

// The planner's choice without one kernel, or without slices, and with all routes.
template <typename T>
Row compare_routes(const Lab& lab, const std::string& trick, harness::Shape shape,
                   const std::vector<std::string>& fields, const Filter& lacks_it) {
  Problem problem = layer_problem(shape, fields);
  if (std::is_same_v<T, float>) problem.dtype = harness::DType::kFp32;
  const Route any = route_among<T>(lab, problem, [](Route) { return true; });
  return compare(lab, trick, problem, launcher_of<T>(route_among<T>(lab, problem, lacks_it)),
                 launcher_of<T>(any));
}

void show_routes(Lab& lab) {
  Table table =
      table_of_tricks("routes",
                      "Other routes: the planner's choice without each, and with it. The rows "
                      "of mma and tiny are batches, of 4,096 and 65,536 products.");
  const auto whole = [](Route route) { return route.slices == 1; };
  const auto no = [](Kernel kernel) {
    return [kernel](Route route) { return route.kernel != kernel; };
  };
  table.rows = {
      compare_routes<Bf16>(lab, "slices, BF16", {64, 64, 262144}, {"layout=tn"}, whole),
      compare_routes<float>(lab, "slices, FP32", {64, 64, 262144}, {"layout=tn"}, whole),
      compare_routes<float>(lab, "pieces, FP32", {4096, 4096, 4096}, {"layout=nt"},
                            no(Kernel::kPieces)),
      compare_routes<float>(lab, "thin, FP32", {1, 14336, 4096}, {"layout=nt"}, no(Kernel::kThin)),
      compare_routes<Bf16>(lab, "mma, BF16", {49, 49, 30}, {"layout=nt", "batch=4096"},
                           no(Kernel::kMma)),
      compare_routes<Bf16>(lab, "tiny, BF16", {4, 4, 4}, {"batch=65536"}, no(Kernel::kTiny))};
  lab.show(table);
}

}  // namespace

const char* lab_name() { return "library"; }

void run(Lab& lab) {
  require_hopper(lab);
  show_plans(lab);
  show_kernel(lab);
  show_routes(lab);
}

}  // namespace bench::labs
