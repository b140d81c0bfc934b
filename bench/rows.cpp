// SPDX-License-Identifier: MIT
#include "bench/rows.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bench {
namespace {

double override_of(const Ceilings& ceilings, harness::Peak peak) {
  if (peak.unit == harness::Unit::kTf32) return ceilings.tensor_override / 2 / peak.products;
  if (peak.unit == harness::Unit::kFp8) return ceilings.tensor_override * 2 / peak.products;
  const bool fma = peak.unit == harness::Unit::kFma;
  return (fma ? ceilings.fma_override : ceilings.tensor_override) / peak.products;
}

}  // namespace

const Row& Group::named(const std::string& name) const {
  return *std::ranges::find(rows, name, &Row::name);
}

const Row* Group::find(harness::Part part, bool graph) const {
  for (const Row& row : rows) {
    if (row.part == part && row.graph == graph) return &row;
  }
  return nullptr;
}

double Ceilings::flops(harness::Peak peak) const {
  const double given = override_of(*this, peak);
  return given > 0 ? given : peak_flops(device, peak);
}

std::string Ceilings::describe(harness::Peak peak) const {
  const double given = override_of(*this, peak);
  return given > 0 ? fmt::format("{}: {:.1f} TFLOPS, as given", to_string(peak), given / 1e12)
                   : describe_peak(device, peak);
}

Figures figures_of(const Row& row, const Group& group, const Ceilings& ceilings) {
  if (row.seconds == 0) return {};
  const double flops = flops_of(group.problem);
  Figures figures{.gflops = flops / row.seconds / 1e9};

  const double peak = ceilings.flops(row.peak);
  const double bandwidth = ceilings.device.bytes_per_second;
  const double memory_seconds = bandwidth > 0 ? least_bytes_of(group.problem) / bandwidth : 0;
  figures.percent_of_bandwidth = 100 * memory_seconds / row.seconds;
  if (peak > 0) {
    figures.percent_of_peak = 100 * flops / peak / row.seconds;
    figures.memory_bound = memory_seconds > flops / peak;
  }
  const bool tuned = group.find(harness::Part::kTuned, row.graph) != nullptr;
  for (const Row& other : group.rows) {
    if (other.graph != row.graph || other.seconds == 0) continue;
    const double ratio = other.seconds / row.seconds;
    if (other.part == harness::Part::kBaseline) figures.ratio_to_cublas = ratio;
    if (tuned && !other.is_step() &&
        (figures.ratio_to_best == 0 || ratio < figures.ratio_to_best)) {
      figures.ratio_to_best = ratio;
    }
    if (row.graph && other.name.starts_with(row.parent + "_")) figures.gain = ratio;
  }
  return figures;
}

}  // namespace bench
