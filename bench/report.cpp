// SPDX-License-Identifier: MIT
#include "bench/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "common/console/table.hpp"
#include "common/gpu/statistics.hpp"

namespace bench {
namespace {

using harness::paragraph;
using harness::Part;
using harness::Table;

constexpr int kBarWidth = 12;
constexpr const char* kWrong = "WRONG, so not timed";

std::string figure(double value, int decimals, const char* unit = "") {
  return value == 0 ? "-" : fmt::format("{:.{}f}{}", value, decimals, unit);
}

std::string milliseconds(const Row& row) {
  const double ms = row.seconds * 1e3;
  if (ms >= 100) return figure(ms, 1);
  return figure(ms, ms >= 1 ? 3 : 4);
}

std::string check_of(const Row& row) { return fmt::format("ok {:.1e}", row.error); }
std::string spread_of(const Row& row) { return fmt::format("{:.1f}%", 100 * row.spread); }

// Such as "4096x64x512", or "16 of 4096x64x512 nt" where a list's problems differ in those fields.
std::string label_of(const Group& group, const std::vector<Group>& groups) {
  const harness::Problem& problem = group.problem;
  std::string label = to_string(problem.shape);
  for (const auto& [name, value] : problem.fields) {
    const auto agrees = [&, &field = name](const Group& other) {
      return other.problem.text(field) == problem.text(field);
    };
    if (std::ranges::all_of(groups, agrees)) continue;
    if (!std::holds_alternative<int>(value)) {
      label += " " + problem.text(name);
    } else if (!problem.is_usual(name)) {
      label.insert(0, problem.text(name) + " of ");
    }
  }
  return label;
}

// One paragraph for each peak that the rows use, with the clock that was seen under their load.
std::string peaks_of(const std::vector<const Row*>& rows, const Ceilings& ceilings) {
  std::vector<harness::Peak> peaks;
  for (const Row* row : rows) {
    if (row->seconds > 0 && std::ranges::count(peaks, row->peak) == 0) peaks.push_back(row->peak);
  }
  std::string text;
  for (const harness::Peak peak : peaks) {
    std::vector<double> clocks;
    std::string names;
    for (const Row* row : rows) {
      if (row->peak != peak) continue;
      if (row->clock_mhz > 0) clocks.push_back(row->clock_mhz);
      if (row->graph) names += (names.empty() ? "" : ", ") + row->name;
    }
    std::string line = peak == peaks.front() ? "" : "for " + names + ", ";
    line += ceilings.describe(peak);
    if (!clocks.empty()) {
      const auto [low, high] = std::ranges::minmax(clocks);
      line += fmt::format("; under load {:.0f} to {:.0f} MHz", low, high);
    }
    const harness::Device& gpu = ceilings.device;
    if (peak == harness::Peak{harness::Unit::kTensor} && gpu.capability == 90 && gpu.sms == 132 &&
        gpu.clock_mhz == 1980) {
      line += ". The datasheet's 989 TFLOPS is that product at 1830 MHz.";
    }
    text += paragraph("Peak      ", line);
  }
  return text;
}

// One way to set a step against the library.
struct Against {
  const char* title;
  double Figures::* ratio;
  bool graph = true;
};
constexpr Against kDefault{"Ratio to cuBLAS", &Figures::ratio_to_cublas};
constexpr Against kBest{"Ratio to the best", &Figures::ratio_to_best};
constexpr Against kUngraphed{"Without a graph", &Figures::ratio_to_cublas, false};

// Of a step's ratios. Without a graph, only the shapes at which it takes scratch memory have one.
std::string summary(const std::vector<Group>& groups, const std::string& name, Against against,
                    const Ceilings& ceilings) {
  std::vector<double> ratios;
  std::pair<double, std::string> worst{HUGE_VAL, ""};
  double logs = 0;
  for (const Group& group : groups) {
    for (const Row& row : group.rows) {
      if (row.name != name || row.graph != against.graph) continue;
      const double ratio = figures_of(row, group, ceilings).*against.ratio;
      if (ratio == 0) continue;
      ratios.push_back(ratio);
      worst = std::min(worst, {ratio, to_string(group.problem.shape)});
      logs += std::log(ratio);
    }
  }
  if (ratios.empty()) return "";
  return paragraph(
      "",
      fmt::format("{}, {} shapes: geometric mean {:.3f}; median {:.3f}; worst {:.3f}, at {}",
                  against.title, ratios.size(), std::exp(logs / static_cast<double>(ratios.size())),
                  harness::median(ratios), worst.first, worst.second));
}

// A heading, a table and a summary for each step, or for the baseline if it is alone.
std::string for_each_step(const std::vector<Group>& groups, const Ceilings& ceilings,
                          const std::function<std::string(const std::string&)>& table_of) {
  std::string text;
  const Group& first = groups.front();
  for (const Row& step : first.rows) {
    if (&step != &first.named(step.name) || (!step.is_step() && &step != first.rows.data()))
      continue;
    text +=
        fmt::format("\n{}, {}\n", marked(step.name, step.caveat), to_string(first.problem.dtype));
    if (!step.skipped.empty()) {
      text += paragraph("Skipped   ", step.skipped);
      continue;
    }
    std::vector<const Row*> rows;
    rows.reserve(groups.size());
    for (const Group& group : groups) rows.push_back(&group.named(step.name));
    text += peaks_of(rows, ceilings) + table_of(step.name);
    for (const Against against : {kDefault, kBest, kUngraphed}) {
      text += summary(groups, step.name, against, ceilings);
    }
    text += footnote(step.caveat);
  }
  return text;
}

std::string grid_cell(const Group& group, const std::string& name, Against against,
                      const Ceilings& ceilings) {
  const Row& row = group.named(name);
  if (row.wrong) return "WRONG";
  const Figures figures = figures_of(row, group, ceilings);
  return figure(figures.*against.ratio, 2) +
         (figures.memory_bound ? fmt::format(" ({:.0f}%)", figures.percent_of_bandwidth) : "");
}

}  // namespace

std::string marked(const std::string& name, const std::string& caveat) {
  return caveat.empty() ? name : name + " (!)";
}

std::string footnote(const std::string& caveat) {
  return caveat.empty() ? "" : paragraph("(!)       ", caveat);
}

std::string ladder_report(const Group& group, const Ceilings& ceilings) {
  std::vector<const Row*> rows;
  double fastest = HUGE_VAL;
  for (const Row& row : group.rows) {
    rows.push_back(&row);
    if (row.seconds > 0) fastest = std::min(fastest, row.seconds);
  }
  Table table("<<>>>>>><", {to_string(group.problem.dtype), "check", "ms", "GFLOPS", "% peak",
                            "cuBLAS", "gain", "spread", ""});
  std::string notes;
  for (const Row& row : group.rows) {
    const Figures figures = figures_of(row, group, ceilings);
    if (!row.skipped.empty()) table.add({row.name, "skipped: " + row.skipped});
    if (row.wrong) table.add({row.name, kWrong});
    if (row.seconds == 0) continue;
    const bool first = &row == &group.named(row.name);
    if (first) notes += footnote(row.caveat);
    table.add({first ? marked(row.name, row.caveat) : "  without a graph",
               first ? check_of(row) : "", milliseconds(row), figure(figures.gflops, 0),
               figure(figures.percent_of_peak, 1), figure(figures.ratio_to_cublas, 3),
               figure(figures.gain, 2, "x"), spread_of(row),
               harness::bar(fastest / row.seconds, kBarWidth)});
  }
  return "\n" + peaks_of(rows, ceilings) + table.str() + notes;
}

std::string sweep_report(const std::vector<Group>& groups, const Ceilings& ceilings) {
  return for_each_step(groups, ceilings, [&](const std::string& name) {
    Table table("<<>>>>>>>", {"M x N x K", "check", "ms", "GFLOPS", "% peak", "spread",
                              "cuBLAS GFLOPS", "ratio", "to best"});
    for (const Group& group : groups) {
      const Row& row = group.named(name);
      const Figures figures = figures_of(row, group, ceilings);
      if (row.wrong) table.add({label_of(group, groups), kWrong});
      if (row.seconds == 0) continue;
      const double of_baseline =
          figures.ratio_to_cublas == 0 ? 0 : figures.gflops / figures.ratio_to_cublas;
      table.add({label_of(group, groups), check_of(row), milliseconds(row),
                 figure(figures.gflops, 0), figure(figures.percent_of_peak, 1), spread_of(row),
                 figure(of_baseline, 0), figure(figures.ratio_to_cublas, 3),
                 figure(figures.ratio_to_best, 3)});
    }
    return table.str();
  });
}

std::string grid_report(const harness::Suite& suite, const std::vector<Group>& groups,
                        const Ceilings& ceilings) {
  return for_each_step(groups, ceilings, [&](const std::string& name) {
    std::string text;
    for (const Against against : {kDefault, kBest}) {
      const auto is_tuned = [](const Group& group) { return group.find(Part::kTuned) != nullptr; };
      if (against.ratio == kBest.ratio && std::ranges::none_of(groups, is_tuned)) continue;
      std::vector<std::string> titles = suite.titles;
      titles.front() = against.title;
      Table table(std::string(titles.size(), '<'), titles);
      auto group = groups.begin();  // in the order of the suite's shapes
      for (std::vector<std::string> cells : suite.labels) {
        while (cells.size() < titles.size()) {
          cells.push_back(grid_cell(*group++, name, against, ceilings));
        }
        table.add(cells);
      }
      text += table.str() + "\n";
    }
    return text +
           fmt::format(
               "(%) marks the shapes that memory bounds, with the share of its {:.0f} GB/s.\n",
               ceilings.device.bytes_per_second / 1e9);
  });
}

}  // namespace bench
