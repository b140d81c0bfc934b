// SPDX-License-Identifier: MIT
#include "common/explain/analysis.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <future>

#include "common/backend/device.hpp"
#include "common/console/table.hpp"
#include "common/explain/limiter.hpp"
#include "common/explain/source_lines.hpp"
#include "common/model/accuracy.hpp"

namespace explain {
namespace {

using harness::paragraph;
using harness::rounded;
using model::Cause;

constexpr double kLeastShare = 0.02;  // of a cause or a line that is worth a mention

std::vector<Finding> find_causes(const model::Model& model, const model::Prediction& prediction) {
  const model::ByCause seconds = prediction.by_cause();
  std::vector<Finding> findings;
  std::vector<std::future<double>> gains;
  for (int i = 0; i < model::kCauses; ++i) {
    const auto cause = static_cast<Cause>(i);
    if (seconds[cause] < kLeastShare * prediction.seconds) continue;
    findings.push_back({cause, seconds[cause]});
    // A replay is a little chaotic, so one without a cause may come out a shade slower.
    gains.push_back(std::async(std::launch::async, [&, cause] {
      if (cause == Cause::kProducts) return 0.0;
      return std::max(1.0, prediction.seconds / model.predict(cause).seconds);
    }));
  }
  for (size_t i = 0; i < findings.size(); ++i) findings[i].gain = gains[i].get();
  std::ranges::stable_sort(findings, std::greater{}, &Finding::seconds);
  return findings;
}

std::vector<model::Share> lines_of(const model::Prediction& prediction, Cause cause) {
  std::vector<model::Share> lines = prediction.shares;
  std::erase_if(lines, [&](const model::Share& share) {
    return share.cause != cause || share.where.line == 0;
  });
  return lines;
}

// The two costliest lines of a cause, as far as they fit.
std::string list_lines(const model::Prediction& prediction, Cause cause) {
  std::string text;
  std::string file;
  int listed = 0;
  for (const model::Share& share : lines_of(prediction, cause)) {
    const double part = share.seconds / prediction.seconds;
    if (listed == 2 || (listed == 1 && part < kLeastShare)) break;
    const std::string line =
        share.where.file == file ? fmt::format(":{}", share.where.line) : name_of(share.where);
    const std::string entry =
        fmt::format("{}{} ({:.0f}%)", listed > 0 ? ", " : "", line, 100 * part);
    if (listed++ == 0 || text.size() + entry.size() < 50) text += entry;
    file = share.where.file;
  }
  return text;
}

std::string describe_cuts(const model::Kernel& kernel, const harness::Problem& problem) {
  std::vector<std::string> shapes;
  shapes.reserve(kernel.cuts.size());
  for (const model::Cut& cut : kernel.cuts) shapes.push_back(to_string(cut.shape));
  if (kernel.cuts.front().shape == problem.shape) return "whole";
  return fmt::format("at {}, and extended", harness::listed(shapes));
}

}  // namespace

Analysis::Analysis(const Question& asked, const cards::Card& card, double measured_seconds)
    : question(asked),
      model(*asked.step, asked.problem, card),
      prediction(model.predict()),
      findings(find_causes(model, prediction)),
      peak_tflops(1e-12 * (asked.peak_flops > 0 ? asked.peak_flops
                                                : peak_flops(harness::device_of(card),
                                                             asked.step->peak(asked.problem.dtype,
                                                                              card.capability)))),
      measured(measured_seconds) {}

model::ByPath Analysis::busy() const {
  model::ByPath shares = prediction.busy;
  for (double& share : shares) {
    if (measured > 0) share = std::min(1.0, share * prediction.seconds / measured);
  }
  return shares;
}

std::string describe_prediction(const Analysis& analysis) {
  const model::Prediction& prediction = analysis.prediction;
  const double tflops = analysis.tflops(prediction.seconds);
  const cards::Card& card = analysis.model.card();
  std::string text =
      fmt::format("{} ms, or {} TFLOPS", rounded(prediction.seconds * 1e3), rounded(tflops));
  if (analysis.peak_tflops > 0) {
    text += fmt::format(", which is {:.1f}% of the peak", 100 * tflops / analysis.peak_tflops);
  }
  if (analysis.measured > 0) {
    text += fmt::format(". That is {:.2f} times the measured speed.",
                        analysis.measured / prediction.seconds);
  } else {
    const auto [low, high] = model::expected_range(card, tflops);
    text += fmt::format(". Expect {} to {} TFLOPS. {}", rounded(low), rounded(high),
                        model::caveat_for(card));
  }
  const model::Kernel& kernel = analysis.longest();
  return paragraph("Predicted ", text) +
         paragraph("Traced    ",
                   fmt::format("One block of {} on the emulator, {}.", kernel.launch.kernel,
                               describe_cuts(kernel, analysis.question.problem)));
}

std::string describe_causes(const Analysis& analysis) {
  const model::Prediction& prediction = analysis.prediction;
  harness::Table table("<>><", {"predicted cause", "time", "without it", "mostly at"});
  double rest = prediction.seconds;
  for (const auto& [cause, seconds, gain] : analysis.findings) {
    table.add({std::string(words_for(cause).name),
               fmt::format("{:.0f}%", 100 * seconds / prediction.seconds),
               gain > 0 ? fmt::format("{:.2f}x", gain) : "", list_lines(prediction, cause)});
    rest -= seconds;
  }
  if (const double percent = 100 * rest / prediction.seconds; percent >= 0.5) {
    table.add({"the rest", fmt::format("{:.0f}%", percent), "", ""});
  }

  // Without shared memory there would be no bank conflicts either, so a cause counts for no more
  // than its own share. And nobody can do anything about the clock.
  const auto saving = [&](const Finding& it) {
    if (it.gain == 0 || it.cause == Cause::kClock) return 0.0;
    return std::min(it.seconds / prediction.seconds, 1 - 1 / it.gain);
  };
  const Finding& costliest = *std::ranges::max_element(analysis.findings, {}, saving);
  std::string text = "Nothing but the products takes much time.";
  if (saving(costliest) >= kLeastShare) {
    const std::vector<model::Share> lines = lines_of(prediction, costliest.cause);
    text = fmt::format("{}{}: without that, the call would be {:.2f} times as fast. {}",
                       words_for(costliest.cause).name,
                       lines.empty() ? "" : ", at " + name_of(lines.front().where), costliest.gain,
                       words_for(costliest.cause).remedy);
  }
  return table.str() + "\n" + paragraph("Costliest ", text);
}

std::string describe_paths(const Analysis& analysis) {
  using model::Path;
  const model::ByPath busy = analysis.busy();
  harness::Table table("<><<", {"path", "busy", "", ""});
  for (size_t i = 0; i < busy.size(); ++i) {
    const auto path = static_cast<Path>(i);
    if (path < Path::kIssue && busy[i] < 0.005) continue;
    const double bytes = path == Path::kL2     ? analysis.prediction.bytes_from_l2
                         : path == Path::kDram ? analysis.prediction.dram_bytes
                                               : 0;
    table.add({std::string(model::kPathNames[i]), fmt::format("{:.0f}%", 100 * busy[i]),
               harness::bar(busy[i], 25),
               bytes > 0 ? fmt::format("{} GB {}", rounded(bytes / 1e9),
                                       path == Path::kL2 ? "loaded" : "read and written")
                         : ""});
  }
  return table.str() + "\n" +
         paragraph("Verdict   ",
                   name_limiter(busy) + (analysis.measured > 0
                                             ? " The work is the model's, and the time is measured."
                                             : " That is predicted too."));
}

}  // namespace explain
