// SPDX-License-Identifier: MIT
#include "common/explain/explain.hpp"

#include <fmt/format.h>

#include <optional>
#include <set>

#include "common/backend/emulator_backend.hpp"
#include "common/console/errors.hpp"
#include "common/console/table.hpp"
#include "common/explain/analysis.hpp"
#include "common/explain/findings.hpp"
#include "common/explain/json.hpp"
#include "common/explain/on_gpu.hpp"
#include "common/explain/source_lines.hpp"
#include "common/verify/workload.hpp"

namespace explain {
namespace {

using harness::paragraph;

// Each kernel once, although it may be launched with several grids.
std::string describe_kernels(const model::Model& model) {
  std::string text;
  std::set<std::string> seen;
  for (const model::Kernel& kernel : model.kernels()) {
    if (!seen.insert(kernel.launch.symbol).second) continue;
    text += "\n" + describe(kernel_of(kernel, model.card()), model::sm_of(model.card()));
  }
  return text;
}

Answer report(const Analysis& analysis) {
  fmt::print("{}\n{}\n{}\n", describe_prediction(analysis), list_source_lines(analysis.longest()),
             key_to_source_lines());
  fmt::print("{}\n{}\n{}", describe_code(analysis), describe_causes(analysis),
             describe_paths(analysis));
  return {harness::kSuccess, as_json(analysis)};
}

Answer answer_on_emulator(const Question& question) {
  const harness::Problem small = harness::small_version_of(question.problem);
  if (flops_of(small) / 2 > question.emulator_limit) {
    throw harness::UsageError(fmt::format(
        "too much to emulate: the check at {} is past the limit; raise it with LIMIT= (--limit)",
        to_string(small.shape)));
  }
  harness::EmulatorBackend emulator;
  emulator.suit(*question.step);
  const harness::Verdict verdict = check_result(*question.step, emulator, small);
  fmt::print("{}, {}\n\n{}", question.step->name, to_string(question.problem), warn_of(verdict));
  if (verdict.passed()) {
    fmt::print("Checked   The result is right at {}.\n", to_string(verdict.problem.shape));
    for (const std::string& warning : verdict.outcome.warnings) {
      fmt::print("{}", paragraph("WARNING   ", warning));
    }
  }
  const Analysis analysis(question, cards::emulated());
  fmt::print("{}\n", describe_kernels(analysis.model));
  return report(analysis);
}

#if HARNESS_HAS_CUDA
Answer answer_on_gpu(const Question& question, harness::Backend& gpu) {
  const harness::Problem& problem = question.problem;
  const harness::Verdict verdict = check_result(*question.step, gpu, problem);
  if (!verdict.outcome.problem.empty()) {
    fmt::print(stderr, "{} fails {}", question.step->name, describe(verdict));
    return {harness::kFailure};
  }
  const Measurement measured = measure(question, gpu);
  fmt::print("{}, {}, on {}\n", question.step->name, to_string(problem), measured.device.title());
  if (!verdict.passed()) fmt::print("\n{}", warn_of(verdict));

  // What was measured is of use even if the model can say nothing.
  const cards::Card card = harness::card_of(measured.device);
  std::optional<Analysis> analysis;
  std::string why_not = "this program was not built for the emulator";
  try {
    // In a rehearsal the time is another card's.
    const double seconds = measured.device.stands_in_for == nullptr ? measured.seconds : 0;
    if (question.step->has(harness::Target::kEmulator, problem.dtype)) {
      analysis.emplace(question, card, seconds);
    }
  } catch (const std::runtime_error& error) {
    why_not = error.what();
  }
  for (const Kernel& kernel : measured.kernels)
    fmt::print("\n{}", describe(kernel, model::sm_of(card)));
  if (measured.kernels.empty() && analysis) fmt::print("{}", describe_kernels(analysis->model));
  fmt::print("\nMeasured  {} ms, or {} TFLOPS, with the SMs at {:.0f} MHz. The result {}.\n",
             harness::rounded(measured.seconds * 1e3),
             harness::rounded(flops_of(problem) / measured.seconds / 1e12), measured.clock_mhz,
             verdict.passed() ? "is right" : "differs");
  if (HARNESS_DEBUG_BUILD != 0) {
    fmt::print(
        "WARNING   this is a debug or -G build, so its time says nothing about the kernel\n");
  }
  if (analysis) return report(*analysis);
  fmt::print("{}", paragraph("Predicted ", "Nothing: " + why_not));
  return {harness::kSuccess};
}
#endif

}  // namespace

Answer answer(const Question& question, harness::Backend& backend) {
  if (const std::string why = question.step->lacks(question.problem); !why.empty()) {
    throw harness::UsageError(question.step->name + " " + why);
  }
  const std::string obstacle =
      question.step->obstacle(backend.capability(), question.problem.dtype);
  if (!obstacle.empty()) {
    fmt::print(stderr, "{} {}; BACKEND=cpu GPU={} runs it on the emulator\n", question.step->name,
               obstacle, question.step->card_for_it());
    return {harness::kCannotRun};
  }
#if HARNESS_HAS_CUDA
  if (backend.target() == harness::Target::kGpu) return answer_on_gpu(question, backend);
#endif
  model::require_room(cards::emulated(), question.problem);
  return answer_on_emulator(question);
}

}  // namespace explain
