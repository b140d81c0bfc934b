// SPDX-License-Identifier: MIT
#include "common/verify/cases.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <random>
#include <tuple>

#include "common/backend/emulator_backend.hpp"
#include "common/console/table.hpp"
#include "common/verify/some_blocks.hpp"
#include "common/verify/workload.hpp"

namespace harness {
namespace {

constexpr int kNewBuffers = 18;  // more than a small cache of descriptors holds

std::string about(const Problem& problem, const std::string& sentence) {
  return sentence.empty() ? "" : to_string(problem) + ":\n" + paragraph("  ", sentence);
}

Finding finding_of(const Verdict& verdict) {
  const std::vector<std::string> options = verdict.problem.options();
  const bool refuses = verdict.outcome.status == kNotSupported && !options.empty();
  return {.fault = verdict.passed() ? "" : describe(verdict),
          .stream_misuse = about(verdict.problem, verdict.outcome.stream_misuse),
          .skipped =
              refuses ? "it refuses this " + listed(options, "or") : why_refused(verdict.outcome),
          .warnings = fmt::to_string(fmt::join(verdict.outcome.warnings, "\n")),
          .worth_varying =
              verdict.output.wrong + verdict.output.strays != 0 || verdict.outcome.bad_address,
          .fits_fp16_sums = verdict.fits_fp16_sums(),
          .fatal = verdict.outcome.fatal};
}

Finding check_refusal(Workload& workload, const Launcher& launcher, const Case& test) {
  const Verdict verdict = workload.check([&](Call call, void* stream) {
    test.spoil(call);
    return launcher(call, stream);
  });
  const Outcome& outcome = verdict.outcome;
  if (outcome.status != kInvalidValue) {
    const std::string instead = outcome.problem.empty() ? "it succeeded" : outcome.problem;
    return {.fault = paragraph("  ", "it should return cudaErrorInvalidValue, but " + instead),
            .fatal = outcome.fatal};
  }
  if (workload.output_is_untouched()) return {};
  return {"  it returned the right error, but changed its output\n"};
}

// Following the values that nothing set is slow, so that is done only for a wrong result.
Verdict traced_to_its_cause(Backend& backend, Workload& workload, const Launcher& launcher,
                            const Verdict& verdict) {
  auto* emulated = dynamic_cast<EmulatorBackend*>(&backend);
  if (emulated == nullptr || verdict.output.wrong == 0) return verdict;
  emulated->options.follows_unset = true;
  const Verdict followed = workload.check(launcher);
  emulated->options.follows_unset = false;
  const auto& fault = emulated->last_run.fault;
  return fault && fault->kind == emulator::FaultKind::kUnset ? followed : verdict;
}

Finding check_meanings(Workload& workload, const Launcher& launcher) {
  const Verdict verdict = workload.check(launcher);
  if (verdict.output.wrong == 0) return {.fatal = verdict.outcome.fatal};
  for (const Meaning& meaning : verdict.problem.operation().meanings) {
    if (workload.output_fits(meaning.transposed)) return {.meaning = meaning.verdict};
  }
  return {};
}

// All the buffers stay allocated, so that no address comes twice before the first does again.
Finding check_new_buffers(Backend& backend, Workload& first, const Launcher& launcher) {
  std::deque<Workload> others;
  Problem problem = first.call().problem;
  Verdict verdict;
  for (int call = 2; call <= kNewBuffers + 2; ++call) {
    ++problem.seed;
    verdict =
        (call > kNewBuffers + 1 ? first : others.emplace_back(backend, problem)).check(launcher);
    if (verdict.passed()) continue;
    return {
        .fault = describe(verdict) +
                 paragraph("  ", fmt::format("That was call {} with this shape, and those before "
                                             "it were right. Does the launcher keep a pointer?",
                                             call)),
        .fatal = verdict.outcome.fatal};
  }
  return finding_of(verdict);
}

Finding check_result(Backend& backend, Workload& workload, const Launcher& launcher,
                     const Case& test) {
  const Verdict first = workload.check(launcher);
  if (test.may_refuse && first.outcome.status != kLaunched && workload.output_is_untouched()) {
    return {};
  }
  const bool asks_of_streams = test.kind == Kind::kStreams && first.fits_fp16_sums();
  if (!first.passed() && !asks_of_streams)
    return finding_of(traced_to_its_cause(backend, workload, launcher, first));
  for (int call = 2; call <= test.repeats; ++call) {
    const Verdict again = workload.check(launcher);
    if (!again.passed()) return finding_of(again);
    if (again.output.fingerprint != first.output.fingerprint) {
      return {about(test.problem, fmt::format("call {} gave other bits than call 1", call))};
    }
  }
  if (test.new_buffers) return check_new_buffers(backend, workload, launcher);
  if (test.kind != Kind::kStreams) return finding_of(first);
  return {.stream_misuse = about(test.problem, backend.stream_misuse(launcher, workload.call()))};
}

}  // namespace

std::string why_refused(const Outcome& outcome) {
  if (outcome.status == kNoKernelImage) {
    return "this GPU, or the ARCH that it was built for, lacks its instructions";
  }
  return outcome.status == kNotSupported && outcome.without_pools
             ? "this GPU has no memory pools for its scratch memory"
             : "";
}

std::vector<Case> cases_for(const Operation& operation, DType dtype) {
  std::vector<Case> cases = operation.cases(dtype);
  for (Case& test : cases) {
    test.problem.op = operation.name;
    test.problem.dtype = dtype;
  }
  // A fault is shown on few SMs only if no ordinary case shows it.
  std::ranges::stable_sort(cases, {}, [](const Case& test) {
    return std::tuple(test.kind, test.size == Size::kFewSms, flops_of(test.problem));
  });
  return cases;
}

std::vector<Case> random_cases(std::vector<Case> known, uint32_t seed, int count) {
  std::mt19937 random(seed);
  const auto below = [&](size_t limit) { return static_cast<int>(random() % limit); };
  std::erase_if(known, [](const Case& test) { return test.size != Size::kSmall; });
  std::vector<Case> cases;
  for (int i = 0; i < count; ++i) {
    // Every other case keeps to multiples of 8, or the aligned paths would hardly ever be taken.
    const int unit = i % 2 == 0 ? 1 : 8;
    const auto size = [&] { return unit * (1 + below(280 / unit)); };
    Problem problem{.op = known.front().problem.op,
                    .dtype = known.front().problem.dtype,
                    .shape = {1 + below(280), size(), size()},
                    .fields = known[below(known.size())].problem.fields,
                    .seed = static_cast<uint32_t>(random())};
    for (int& padding : problem.padding) padding = unit * below(4);
    for (int& offset : problem.offset) offset = unit * below(4);
    cases.push_back({Kind::kAlignment, "a random problem", within_limits(problem)});
  }
  return cases;
}

bool can_afford(const Backend& backend, const Case& test) {
  if (backend.target() == Target::kEmulator) {
    return test.size < Size::kMedium || !test.only_blocks.empty() || test.size == Size::kSparse;
  }
  if (test.size == Size::kFewSms) return false;
  // A step may want a packed copy of each tensor, or several pieces of each.
  return Workload::bytes_for(test.problem) + 2 * least_bytes_of(test.problem) <
         backend.free_bytes();
}

Finding examine(Backend& backend, const Launcher& launcher, const Case& test) {
  EmulatorBackend altered;
  Backend* machine = &backend;
  auto* emulated = dynamic_cast<EmulatorBackend*>(machine);
  if (emulated != nullptr && (test.emulated_sms > 0 || test.stale_memory)) {
    altered.options = emulated->options;
    altered.options.stale_memory = test.stale_memory;
    if (test.emulated_sms > 0) altered.options.card.sms = test.emulated_sms;
    machine = &altered;
  }
  if (!test.only_blocks.empty()) {
    const auto verdict = check_some_blocks(dynamic_cast<EmulatorBackend&>(*machine), launcher,
                                           test.problem, test.only_blocks);
    return verdict ? finding_of(*verdict) : Finding{.too_large = true};
  }
  Workload workload(*machine, test.problem);
  if (test.asks_meaning) return check_meanings(workload, launcher);
  return test.spoil ? check_refusal(workload, launcher, test)
                    : check_result(*machine, workload, launcher, test);
}

std::string find_fault(Backend& backend, const Launcher& launcher, const Case& test) {
  const Finding finding = examine(backend, launcher, test);
  return finding.fault + finding.stream_misuse;
}

std::string why_skipped(Backend& backend, const Step& step, DType dtype) {
  if (!step.has(backend.target(), dtype)) return "has no " + to_string(dtype) + " version";
  std::string obstacle = step.obstacle(backend.capability(), dtype);
  // A reader's file may fail on a tiny problem in any other way too.
  if (!obstacle.empty() || step.is_a_readers()) return obstacle;
  const Operands tiny(backend, within_limits({.op = step.op, .dtype = dtype, .shape = {8, 8, 8}}));
  const Outcome outcome = backend.run(step.launcher(backend.target(), dtype), tiny);
  if (outcome.fatal) {
    throw std::runtime_error(step.name + " on " + to_string(tiny.problem) + ": " + outcome.problem);
  }
  return why_refused(outcome);
}

}  // namespace harness
