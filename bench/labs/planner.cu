// SPDX-License-Identifier: MIT
// The planner lab: fits the constants of the three kernels' estimates again, on this GPU.
//
// It times the plausible plans for each of a seeded sample of shapes. It fits the constants to
// three quarters of the shapes, and reports on the others how much time the planner's choices lose.
#include <random>
#include <ranges>

#include "bench/labs/fit.hpp"
#include "bench/labs/hopper.hpp"
#include "bench/labs/model_shapes.hpp"
#include "common/console/table.hpp"
#include "common/gpu/rotation.hpp"
#include "common/ops/fp8/fp8.hpp"
#include "common/ops/matmul/wide.hpp"
#include "library/fp8/plans.cuh"
#include "library/matmul/costs.cuh"
#include "steps/19_split_k.cu"  // NOLINT(bugprone-suspicious-include): its estimate is its own

namespace bench::labs {
namespace {

using namespace gemm_steps;
using harness::Problem;

constexpr size_t kMostPlans = 10;  // those with the lowest estimates are timed,
constexpr double kPlausible = 2;   // unless an estimate is so many times the lowest
constexpr double kMostFlop = 1.5e11;

// One plan for one problem, not yet timed.
struct Entrant {
  std::function<double()> estimate;
  harness::Launcher launcher;
};

// A kernel that has a planner.
struct Kernel {
  std::string key;
  std::string file;  // that has its struct Fitted
  std::vector<Constant> constants;
  std::vector<Problem> problems;
  std::function<std::vector<Entrant>(const Problem&)> entrants;
};

// Each size is uniform in its logarithm. M is a number of tokens, and N and K are a layer's.
template <typename MakeProblem>
std::vector<Problem> sample_layers(MakeProblem make_problem) {
  std::mt19937 random(19);  // NOLINT(bugprone-random-generator-seed): the lab must repeat
  const auto size = [&](double least, double most, int multiple) {
    const double fraction = static_cast<double>(random()) / std::mt19937::max();
    return multiple * static_cast<int>(least * std::pow(most / least, fraction) / multiple);
  };
  std::vector<Problem> problems;
  while (problems.size() < 54) {
    const harness::Shape shape{size(8, 8192, 1), size(1024, 16384, 128), size(512, 16384, 128)};
    if (2.0 * shape.m * shape.n * shape.k > kMostFlop) continue;
    problems.push_back(make_problem(shape, problems.size()));
  }
  return problems;
}

// Models' shapes, and the suite `wide` in BF16 and FP32 by turns. The shipped constants never saw
// the last seed.
std::vector<Problem> sample_products() {
  std::vector<Problem> problems;
  for (const uint32_t seed : {1, 2, 3}) {
    const harness::Suite suite = harness::matmul::wide(seed);
    for (size_t i = 0; i < suite.shapes.size(); ++i) {
      const bool fp32 = i % 2 == 1;
      Problem problem = layer_problem(suite.shapes[i], {});
      problem.dtype = fp32 ? harness::DType::kFp32 : harness::DType::kBf16;
      problem.fields = suite.fields[i];
      if (harness::find_operation("matmul").flops(problem) * (fp32 ? 6 : 1) <= kMostFlop)
        problems.push_back(problem);
    }
    for (const auto& [shape, fields] : model_shapes(seed))
      problems.push_back(layer_problem(shape, fields));
  }
  return problems;
}

// Each of a table's tiles with each team. `estimate` and `launcher` take the plan first.
template <typename Estimate, typename MakeLauncher>
auto each_plan(int tile_count, Estimate estimate, MakeLauncher launcher) {
  return [=](const Problem& problem) {
    std::vector<Entrant> entrants;
    for (int tile = 0; tile < tile_count; ++tile) {
      for (const Team team : kTeams) {
        const Plan plan{tile, team};
        entrants.push_back({[=] { return estimate(plan, problem); }, launcher(plan)});
      }
    }
    return entrants;
  };
}

Contest time_plans(const Lab& lab, const Kernel& kernel, const Problem& problem) {
  std::vector<Entrant> entrants = kernel.entrants(problem);
  std::ranges::stable_sort(entrants, {}, [](const Entrant& entrant) { return entrant.estimate(); });
  const harness::Rotation rotation(lab.gpu, lab.device, problem);
  Contest contest;
  for (const Entrant& entrant : entrants | std::views::take(kMostPlans)) {
    if (entrant.estimate() > kPlausible * entrants.front().estimate()) break;
    harness::Timer timer = rotation.timer(entrant.launcher, {.burst_share = 0.1});
    contest.push_back({entrant.estimate, timer.measure().seconds});
  }
  return contest;
}

// The mean and the worst loss, in percent. The mean is geometric.
std::vector<double> losses_of(std::span<const Contest> contests) {
  double logs = 0;
  double worst = 1;
  for (const Contest& contest : contests) {
    logs += std::log(loss_of(contest));
    worst = std::max(worst, loss_of(contest));
  }
  return {100 * std::expm1(logs / static_cast<double>(contests.size())), 100 * (worst - 1)};
}

// Shows a kernel's constants before and after, and returns its losses.
Row fit_again(Lab& lab, const Kernel& kernel) {
  std::vector<Contest> contests;
  for (const Problem& problem : kernel.problems) {
    harness::show_progress("Timing " + kernel.key + ", " + to_string(problem.shape));
    contests.push_back(time_plans(lab, kernel, problem));
  }
  const auto tests = std::span<const Contest>(contests).last(contests.size() / 4);

  Table table{kernel.key,
              "The struct Fitted in " + std::string(kernel.file) + ".",
              "constant",
              {{"shipped", "shipped", 3}, {"fitted", "fitted here", 3}}};
  for (const auto& [name, value] : kernel.constants) table.rows.push_back({name, {*value}});
  Row losses{kernel.key, losses_of(tests)};
  fit(kernel.constants, std::span<const Contest>(contests).first(contests.size() - tests.size()));
  for (size_t i = 0; i < table.rows.size(); ++i) {
    table.rows[i].values.push_back(*kernel.constants[i].value);
  }
  lab.show(table);
  for (const double loss : losses_of(tests)) losses.values.push_back(loss);
  return losses;
}

Kernel step_19(split_k::Fitted& fitted, int sms) {
  using namespace split_k;
  return {"step_19",
          "steps/19_split_k.cu",
          {{"l2_bytes_per_clock", &fitted.l2_bytes_per_clock},
           {"dram_bytes_per_clock", &fitted.dram_bytes_per_clock},
           {"clocks_per_stage", &fitted.clocks_per_stage},
           {"clocks_per_split", &fitted.clocks_per_split}},
          sample_layers([](harness::Shape shape, size_t) { return layer_problem(shape, {}); }),
          each_plan(
              std::size(kTiles),
              [&fitted, sms](Plan plan, const Problem& problem) {
                const auto [m, n, k] = problem.shape;
                if (!is_candidate(kTiles[plan.tile], plan.team, m, n, sms)) return kNever;
                return estimate_clocks(kTiles[plan.tile], plan.team, m, n, k, sms, fitted);
              },
              [](Plan plan) {
                return layer_launcher([plan](const Layer& x, cudaStream_t stream) {
                  using T = __nv_bfloat16;
                  return launch_plan<T>(plan, x.alpha, {x.a, x.m, x.k, x.lda},
                                        {x.b, x.k, x.n, x.ldb}, x.beta,
                                        {static_cast<T*>(x.c), x.m, x.n, x.ldc}, stream);
                });
              })};
}

void add_constant(std::vector<Constant>& constants, const std::string& name, double& value) {
  constants.push_back({name, &value});
}

template <size_t kCount>
void add_constant(std::vector<Constant>& constants, const std::string& name,
                  double (&values)[kCount]) {
  for (size_t i = 0; i < kCount; ++i)
    constants.push_back({name + "[" + std::to_string(i) + "]", &values[i]});
}

// Adds the member of `fitted` with this name to `constants`.
#define ADD(name) add_constant(constants, #name, fitted.name)

template <typename T>
std::vector<Entrant> routes_of(const Problem& problem, const tuned::Fitted& fitted, int sms) {
  const tuned::Card card{sms, tuned::Kernel::kHopper};
  const Matmul<T> settings = tuned::simplified(settings_of<T>(problem));
  std::vector<Entrant> entrants;
  tuned::for_each_route(settings, card, [&](tuned::Route route) {
    entrants.push_back({[=, &fitted] { return estimate_clocks(route, settings, card, fitted); },
                        launcher_of<T>(route)});
  });
  return entrants;
}

Kernel library_matmul(tuned::Fitted& fitted, int sms) {
  std::vector<Constant> constants;
  ADD(dram_bytes_per_clock);
  ADD(most_bytes_per_clock);
  ADD(dram_sharpness);
  ADD(second_launch);
  ADD(slice_bytes_per_clock);
  ADD(per_slice);
  ADD(hopper_launch);
  ADD(hopper_sharpness);
  ADD(hopper_dram_sharpness);
  ADD(hopper_multiply_power);
  ADD(hopper_load_power);
  ADD(hopper_piece);
  ADD(hopper_lone_consumer);
  ADD(hopper_lone_epilogue);
  ADD(hopper_turn);
  ADD(hopper_l2_share);
  ADD(hopper_straddling);
  ADD(hopper_crowding);
  ADD(hopper_same_lines);
  ADD(hopper_overhang);
  ADD(hopper_dram_bytes_per_clock);
  ADD(hopper_l2_bytes);
  ADD(hopper_drift);
  ADD(hopper_rows_loaded);
  ADD(hopper_rows_stored);
  ADD(hopper_split_waste);
  ADD(hopper_tile);
  ADD(hopper_head_start);
  ADD(hopper_warp_rows);
  ADD(hopper_partial_panel);
  ADD(hopper_output);
  ADD(hopper_activation);
  ADD(hopper_erf_or_gate);
  ADD(hopper_transposing);
  ADD(hopper_unaligned_output);
  ADD(hopper_fp32_output);
  ADD(hopper_partial_sum);
  ADD(hopper_multicast);
  ADD(hopper_split);
  ADD(copy_launch);
  ADD(copy_bytes_per_clock);
  ADD(piling);
  ADD(mma_launch);
  ADD(mma_stage);
  ADD(mma_alone);
  ADD(mma_end);
  ADD(mma_narrow);
  ADD(pieces_launch);
  ADD(pieces_stage);
  ADD(pieces_end);
  ADD(pieces_output);
  ADD(pieces_narrow);
  ADD(pieces_narrow_output);
  ADD(fma_launch);
  ADD(fma_stage);
  ADD(fma_alone);
  ADD(fma_end);
  ADD(fma_narrow);
  ADD(thin_launch);
  ADD(thin_wait);
  ADD(thin_product);
  ADD(thin_line);
  ADD(thin_end);
  ADD(thin_shifted);
  ADD(thin_dram_bytes_per_clock);
  ADD(thin_short_rows);
  ADD(thin_sliced);
  ADD(tiny_launch);
  ADD(tiny_wait);
  ADD(tiny_step);
  ADD(tiny_line);
  ADD(tiny_end);
  if (constants.size() * sizeof(double) != sizeof(fitted))
    throw std::logic_error("a constant of the library is not listed");
  return {"matmul", "library/matmul/fitted.cuh", constants, sample_products(),
          [&fitted, sms](const Problem& problem) {
            return problem.dtype == harness::DType::kFp32
                       ? routes_of<float>(problem, fitted, sms)
                       : routes_of<__nv_bfloat16>(problem, fitted, sms);
          }};
}

Kernel library_fp8(tuned::hopper_fp8::Fitted& fitted, int sms) {
  using namespace tuned::hopper_fp8;
  std::vector<Constant> constants;
  ADD(clocks_with_rows);
  ADD(clocks_with_blocks);
  ADD(l2_bytes_per_clock);
  ADD(dram_bytes_per_clock);
  ADD(clocks_per_output);
  ADD(clocks_per_partial_sum);
  ADD(clocks_per_split);
  ADD(not_hidden);
  return {"fp8", "library/fp8/plans.cuh", constants,
          sample_layers([](harness::Shape shape, size_t index) {
            Problem problem{.op = "fp8", .dtype = harness::DType::kFp8, .shape = shape};
            set_fields(problem, {index % 2 == 0 ? "scales=rows" : "scales=blocks"});
            return problem;
          }),
          each_plan(
              std::size(kTiles),
              [&fitted, sms](Plan plan, const Problem& problem) {
                ScaledMatmul args{problem.shape.m, problem.shape.n, problem.shape.k};
                if (problem.whole("scales") != 0) args.scaling = Scaling::kBlocks;
                return estimate_clocks(plan, args, sms, fitted);
              },
              [](Plan plan) {
                return [plan](const harness::Call& call, void* stream) -> int {
                  return run_plan(plan, harness::fp8::args_of(call),
                                  static_cast<cudaStream_t>(stream));
                };
              })};
}

}  // namespace

const char* lab_name() { return "planner"; }

void run(Lab& lab) {
  require_hopper(lab);
  split_k::Fitted of_step_19;
  tuned::Fitted of_matmul;
  tuned::hopper_fp8::Fitted of_fp8;
  const int sms = lab.device.sms;
  lab.show(
      {"loss",
       "How much longer the planner's choice takes than the fastest plan, in percent, on "
       "shapes that no fit has seen. Copy a kernel's constants to its file if they lose less "
       "than the shipped ones.",
       "kernel",
       {{"mean_shipped", "shipped: mean", 1},
        {"worst_shipped", "worst", 1},
        {"mean_fitted", "fitted here: mean", 1},
        {"worst_fitted", "worst", 1}},
       {fit_again(lab, step_19(of_step_19, sms)), fit_again(lab, library_matmul(of_matmul, sms)),
        fit_again(lab, library_fp8(of_fp8, sms))}});
}

}  // namespace bench::labs
