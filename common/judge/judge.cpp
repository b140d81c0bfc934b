// SPDX-License-Identifier: MIT
#include "common/judge/judge.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <span>

#include "common/console/table.hpp"

namespace harness {
namespace {

constexpr int kLargestOnSites = 8192;  // the judging sites' tasks stop here

std::string title_of(size_t kind, const Operation& operation) {
  constexpr std::array<const char*, kKinds> kTitles{
      "whole tiles", "edges",     "",        "strides",     "alignment",
      "long loops",  "precision", "layouts", "batches",     "epilogues",
      "far offsets", "arguments", "streams", "every kernel"};
  if (static_cast<Kind>(kind) != Kind::kFields) return kTitles.at(kind);
  std::vector<std::string> names;
  for (const Field& field : operation.fields) {
    if (!field.optional) names.push_back(field.name);
  }
  return listed(names);
}

bool is_held_to(const Step& kernel, const Case& test) {
  if (!kernel.is_tried_on(test.problem)) return false;
  if (kernel.form == nullptr) return true;
  const auto [m, n, k] = test.problem.shape;
  return is_promised(kernel, test.problem) && !test.spoil && test.kind != Kind::kStreams &&
         (test.kind != Kind::kFields || kernel.form->takes_fields) &&
         std::max({m, n, k}) <= kLargestOnSites;
}

// A case without the features that the kernel has not shown that it has, so that it can only fail
// for a new reason. A shape cannot be taken away, so then there is no such case.
std::optional<Case> unmasked(Case test, Judgement& so_far) {
  const auto lacks = [&](Kind kind) {
    return kind != test.kind && (kind > test.kind || !so_far.of(kind).failure.empty());
  };
  Problem& problem = test.problem;
  const Kind shape = is_whole_tiles(problem.shape) ? Kind::kWholeTiles : Kind::kEdges;
  if (test.kind > Kind::kEdges && lacks(shape)) return std::nullopt;
  if (test.size == Size::kSparse && lacks(Kind::kStrides)) return std::nullopt;
  if (lacks(Kind::kFields)) {
    if (!problem.options().empty()) return std::nullopt;
    problem.fields.clear();
    problem.nan_in_output = false;
  }
  for (const Kind kind : {Kind::kLayouts, Kind::kBatches, Kind::kEpilogues}) {
    if (kind < test.kind && lacks(kind) && !problem.options().empty()) return std::nullopt;
  }
  if (lacks(Kind::kStrides)) problem.padding = {};
  if (lacks(Kind::kAlignment)) problem.offset = {};
  if (so_far.needs_integers && test.kind == Kind::kLongLoops) return std::nullopt;
  if (so_far.needs_integers) problem.data = Data::kIntegers;
  // The sites start C with numbers whenever there is a beta.
  const Form* form = so_far.kernel->form;
  if (form != nullptr && form->takes_fields) problem.nan_in_output = false;
  return test;
}

// A kernel that is wrong from the start may have been written for another layout.
std::optional<WhatIf> find_meaning(const Case& test, const Examine& examine) {
  const Problem& failed = test.problem;
  if (failed.operation().meanings.empty() || !failed.options().empty()) return std::nullopt;
  const Problem cube{.op = failed.op,
                     .dtype = failed.dtype,
                     .shape = {kWholeTile.m, kWholeTile.m, kWholeTile.m},
                     .data = Data::kIntegers,  // so that lost precision does not hide it
                     .nan_in_output = false};
  const std::string meaning = examine({.problem = cube, .asks_meaning = true}).meaning;
  return meaning.empty() ? std::nullopt : std::optional(WhatIf{failed, meaning});
}

// The first like problem that the kernel gets right.
std::optional<WhatIf> find_cure(const Step& kernel, const Case& test, const Finding& finding,
                                const Examine& examine) {
  if (!finding.worth_varying) return std::nullopt;
  if (test.kind == Kind::kWholeTiles) {
    if (auto meant = find_meaning(test, examine)) return meant;
  }
  for (const WhatIf& what_if : kernel.operation().what_ifs(test.problem)) {
    if (!is_promised(kernel, what_if.problem)) continue;
    const Finding varied = examine({.problem = what_if.problem,
                                    .size = test.size,
                                    .stale_memory = test.stale_memory,
                                    .emulated_sms = test.emulated_sms,
                                    .only_blocks = test.only_blocks});
    if (varied.fault.empty() && !varied.too_large) return what_if;
  }
  return std::nullopt;
}

std::string explained(const Finding& finding, const std::optional<WhatIf>& cure) {
  return finding.fault + (cure ? paragraph("  ", cure->verdict) : "");
}

// Lost precision shows in nearly every case, and would hide all other faults. Small integers hide
// it instead. A race on a GPU may spare them by luck, but it does not fail twice in the same way.
void blame(Judgement& judgement, const Case& test, const Finding& finding, const Examine& examine) {
  const std::optional<WhatIf> cure = find_cure(*judgement.kernel, test, finding, examine);
  const bool imprecise = test.kind < Kind::kValues && cure &&
                         cure->problem.data != test.problem.data &&
                         examine(test).fault == finding.fault;
  Score& score = judgement.of(imprecise ? Kind::kValues : test.kind);
  score.purpose = test.purpose;
  score.failure = explained(finding, cure);
  if (!imprecise) return;
  score.failure += paragraph("  ",
                             "So the other kinds were tried on small integers. Long loops wait, "
                             "since a long sum may round even those.");
  judgement.needs_integers = true;
  ++judgement.of(test.kind).passed;
}

void count(Judgement& judgement, const Case& test, const Finding& finding, const Examine& examine) {
  Score& score = judgement.of(test.kind);
  if (!finding.skipped.empty() && !test.problem.options().empty()) {
    ++score.refused;
  } else if (finding.too_large) {
    if (test.size != Size::kFewSms) ++score.too_large;
  } else if (finding.fault.empty()) {
    ++score.passed;
  } else {
    blame(judgement, test, finding, examine);
  }
  Score& streams = judgement.of(Kind::kStreams);
  if (judgement.kernel->form == nullptr && streams.failure.empty() &&
      !finding.stream_misuse.empty()) {
    streams.purpose = "a stream that the caller made";
    streams.failure = finding.stream_misuse;
  }
}

std::string result_of(const Score& score) {
  if (!score.failure.empty()) return "FAIL";
  if (score.passed == 0) return score.masked > 0 ? "not tried: mend the above first" : "not tried";
  return "pass: " + counted(score.passed, "case") +
         (score.masked == 0 ? "" : fmt::format("; {} more wait on the above", score.masked));
}

}  // namespace

std::vector<std::string> Judgement::failed_kinds() const {
  std::vector<std::string> titles;
  for (size_t kind = 0; kind < kKinds; ++kind) {
    if (!scores.at(kind).failure.empty()) titles.push_back(title_of(kind, kernel->operation()));
  }
  return titles;
}

bool is_promised(const Step& kernel, const Problem& problem) {
  const auto [m, n, k] = problem.shape;
  return kernel.form == nullptr || (problem.is_packed() && std::min({m, n, k}) > 0 &&
                                    (kernel.form->takes_fields || !problem.has_fields()));
}

std::string diagnose(const Step& kernel, const Case& test, const Finding& finding,
                     const Examine& examine) {
  Case alone = test;
  alone.kind = Kind::kWholeTiles;  // nothing is known to be right
  return explained(finding, find_cure(kernel, alone, finding, examine));
}

Judgement judge(const Step& kernel, DType dtype, const Examine& examine, const Seek& seek) {
  Judgement judgement{&kernel, dtype};
  for (const Case& written : cases_for(kernel.operation(), dtype)) {
    Score& score = judgement.of(written.kind);
    if (!is_held_to(kernel, written) || !score.failure.empty()) continue;
    const std::optional<Case> test = unmasked(written, judgement);
    if (!test) {
      if (written.size != Size::kFewSms) ++score.masked;
      continue;
    }
    const Finding finding = examine(*test);
    // A refusal counts as one only from the start. Later on, it is a failure like any other.
    const Score& first = judgement.of(Kind::kWholeTiles);
    if (!finding.skipped.empty() && first.passed == 0 && first.failure.empty()) {
      return {&kernel, dtype, finding.skipped};
    }
    count(judgement, *test, finding, examine);
  }
  if (!seek) return judgement;

  // These cases cross every feature, so they wait for all that bears on a result.
  const auto results = std::span(judgement.scores).first(static_cast<size_t>(Kind::kFarOffsets));
  if (std::ranges::any_of(results, [](const Score& score) { return !score.failure.empty(); })) {
    ++judgement.of(Kind::kSought).masked;
    return judgement;
  }
  for (const Case& test : seek()) {
    count(judgement, test, examine(test), examine);
    if (!judgement.of(Kind::kSought).failure.empty()) break;
  }
  return judgement;
}

std::vector<Case> first_cases(const Step& kernel, DType dtype) {
  std::vector<Case> cases;
  judge(kernel, dtype, [&](const Case& test) {
    // These come last, and are left out once any other case has misused a stream.
    if (test.kind != Kind::kStreams) cases.push_back(test);
    return Finding{};
  });
  return cases;
}

std::string describe(const Judgement& judgement) {
  const std::string type = to_string(judgement.dtype);
  if (!judgement.skipped.empty()) return fmt::format("{}: skipped: {}.\n", type, judgement.skipped);

  Table table("<<", {type, "result"});
  std::vector<std::string> titles;
  std::string failures;
  Score total;
  for (size_t kind = 0; kind < kKinds; ++kind) {
    const Score& score = judgement.scores.at(kind);
    total.refused += score.refused;
    if (score.passed + score.masked + score.too_large == 0 && score.failure.empty()) continue;
    const std::string title = title_of(kind, judgement.kernel->operation());
    table.add({title, result_of(score)});
    if (score.passed > 0) titles.push_back(title);
    total.passed += score.passed;
    total.too_large += score.too_large;
    if (score.failure.empty()) continue;
    failures +=
        fmt::format("\n{} FAILS on {}, with {}.\n{}", type, title, score.purpose, score.failure);
  }
  if (!failures.empty()) return table.str() + failures;
  const std::string refusals =
      total.refused == 0
          ? ""
          : fmt::format(" It refuses {} more, whose fields it does not take.", total.refused);
  const bool has_list = std::ranges::any_of(
      titles, [](const std::string& x) { return x.find(',') != std::string::npos; });
  const std::string kinds = fmt::to_string(fmt::join(titles, has_list ? "; " : ", "));
  return fmt::format("{}: all {} cases pass{}.\n", type, total.passed,
                     total.too_large == 0
                         ? ""
                         : fmt::format("; {} more are too large to run here", total.too_large)) +
         paragraph("      ", fmt::format("They try {}.", kinds) + refusals);
}

}  // namespace harness
