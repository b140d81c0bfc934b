// SPDX-License-Identifier: MIT
#include "common/goals/observation.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <stdexcept>

#include "common/backend/emulator_backend.hpp"
#include "common/explain/mainloop.hpp"
#include "common/verify/workload.hpp"

namespace goals {
namespace {

using emulator::Instruction;
using emulator::LineCounts;
using emulator::Site;
using emulator::Space;

constexpr harness::Shape kLargeShape{8192, 16384, 64};  // many waves of blocks, whatever the tile
constexpr int kFirstBlocks = 64;
constexpr int kSampleStride = 16;  // of rows and columns: no tile is smaller
constexpr size_t kTracedRequests = 1 << 15;
constexpr int kChunkBytes = 16;

auto loads_of(Space space) {
  return [space](const Site& site) { return site.space == space && !site.store; };
}

auto stores_to(Space space) {
  return [space](const Site& site) { return site.space == space && site.store; };
}

auto wide_loads_of(Space space) {
  return [space](const Site& site) { return loads_of(space)(site) && site.width == 16; };
}

double wavefronts(const LineCounts& line) {
  return static_cast<double>(line.counts.shared_wavefronts);
}

// The first blocks of a large problem. The inputs are positive and C starts as zeros, in pages
// that cost nothing until they are touched. So what the blocks wrote is what is no longer zero.
struct LargeRun {
  LargeRun(const harness::Step& kernel, const cards::Card& card, const harness::Problem& like,
           harness::Shape shape, int blocks)
      : call(backend, {.op = kernel.op,
                       .dtype = like.dtype,
                       .shape = shape,
                       .fields = like.fields,
                       .data = harness::Data::kPositive}) {
    backend.suit(kernel);
    backend.options.card = card;
    for (const harness::Tensor& tensor : call.tensors) {
      if (blocks > 0 && tensor.role == harness::Role::kInput) backend.fill(tensor);
    }
    std::vector<std::uint64_t>& chosen = backend.options.only_blocks;
    chosen.assign(blocks + 1, emulator::kNoBlock);  // never an empty list
    std::iota(chosen.begin(), chosen.begin() + blocks, 0);
    const std::string problem =
        backend.run(kernel.launcher(backend.target(), like.dtype), call).problem;
    if (!problem.empty()) throw std::runtime_error(to_string(call.problem) + ": " + problem);
  }

  harness::EmulatorBackend backend;
  harness::Unfilled call;
};

double bytes_in(const harness::Tensor& tensor) {
  return static_cast<double>(tensor.rows * tensor.cols) * bytes_of(tensor.dtype);
}

}  // namespace

Observation::Observation(const harness::Step& kernel, harness::DType dtype, const Setting& setting)
    : kernel_(kernel) {
  if (setting.sms != 0) card_.sms = setting.sms;
  Timeline timeline;
  harness::EmulatorBackend backend;
  backend.suit(kernel);
  backend.options.card = card_;
  backend.options.count = true;
  backend.options.trace_limit = kTracedRequests;
  backend.options.seconds_per_block = 60;
  backend.options.observe = [&](const emulator::Executed& each) { timeline.add(each); };
  const harness::Problem problem{.op = kernel.op,
                                 .dtype = dtype,
                                 .shape = setting.shape,
                                 .fields = setting.fields,
                                 .nan_in_output = false};
  verdict_ = harness::Workload(backend, problem).check(kernel.launcher(backend.target(), dtype));
  run_ = std::move(backend.last_run);
  activity_ = timeline.activity();
}

// Of the kernel with the mainloop. One that prepares the operands may run more instructions.
emulator::Assembled Observation::assembled() const {
  const emulator::Launch& launch =
      *std::ranges::max_element(run_.launches, {}, [](const emulator::Launch& each) {
        return std::pair(each.counts.shared_wavefronts, each.counts.instructions);
      });
  return emulator::assemble(launch.ptx, launch.symbol);
}

double Observation::sum(const Filter& wanted, const Figure& figure) const {
  double total = 0;
  for (const LineCounts& line : run_.lines) total += wanted(line.site) ? figure(line) : 0;
  return total;
}

// What the lanes asked for, however much of it was the same.
double Observation::bytes(const Filter& wanted) const {
  return sum(wanted, [](const LineCounts& line) {
    const auto& [site, counts] = line;
    if (site.instruction != Instruction::kBulk) {
      return static_cast<double>(counts.active_lanes) * site.width;
    }
    return static_cast<double>(counts.global_load_bytes + counts.global_store_bytes) +
           128 * wavefronts(line);
  });
}

double Observation::sectors_per_load() const {
  const auto sectors = [](const LineCounts& line) {
    return static_cast<double>(line.counts.global_sectors);
  };
  const auto words = [](const LineCounts& line) {
    return static_cast<double>(line.counts.global_requests) * line.site.width / 4;
  };
  return sum(loads_of(Space::kGlobal), sectors) / sum(loads_of(Space::kGlobal), words);
}

double Observation::uses_per_load(Space space) const {
  const double values = bytes(loads_of(space)) / bytes_of(verdict_.problem.dtype);
  return flops_of(verdict_.problem) / values;  // two operands for each two FLOP
}

double Observation::share_from_shared() const {
  return bytes(loads_of(Space::kShared)) / bytes([](const Site& site) { return !site.store; });
}

double Observation::share_of_wide_loads(Space space) const {
  if (space == Space::kGlobal || assembled().sass.empty()) {
    return bytes(wide_loads_of(space)) / bytes(loads_of(space));
  }
  explain::Opcodes loop = explain::find_mainloop(model::read_sass(assembled().sass));
  const double wide = 4.0 * loop["LDS.128"];
  return wide / (wide + 2 * loop["LDS.64"] + loop["LDS"]);
}

double Observation::share_of_wide_stores() const {
  const auto stores = stores_to(Space::kGlobal);
  return bytes([&](const Site& site) { return stores(site) && site.width == 16; }) / bytes(stores);
}

double Observation::share_moved_by(Instruction instruction, bool store) const {
  const auto all = [=](const Site& site) {
    return site.space == Space::kGlobal && site.store == store;
  };
  return bytes([=](const Site& site) { return all(site) && site.instruction == instruction; }) /
         bytes(all);
}

double Observation::worst_load_conflict() const {
  int worst = 0;
  for (const auto& [site, counts] : run_.lines) {
    if (loads_of(Space::kShared)(site)) worst = std::max(worst, counts.worst_conflict);
  }
  return worst > 0 ? worst : std::nan("");
}

double Observation::wavefronts_per_multiply_add() const {
  return sum(loads_of(Space::kShared), wavefronts) / (useful_multiply_adds() / 32);
}

double Observation::wavefronts_per_wide_load() const {
  const auto requests = [](const LineCounts& line) {
    return static_cast<double>(line.counts.shared_requests);
  };
  return sum(wide_loads_of(Space::kShared), wavefronts) /
         sum(wide_loads_of(Space::kShared), requests);
}

double Observation::share_of_padding() const {
  std::map<std::string, std::set<std::int64_t>> chunks;  // that were read, of each array
  for (const emulator::WarpAccess& access : run_.trace) {
    if (access.site.instruction != Instruction::kMatrix || !loads_of(Space::kShared)(access.site)) {
      continue;
    }
    for (unsigned lane = 0; lane < access.offsets.size(); ++lane) {
      if ((access.lanes >> lane & 1) == 0) continue;
      chunks[access.array].insert(access.offsets.at(lane) / kChunkBytes);
    }
  }
  double used = 0;
  double spanned = 0;
  for (const auto& [array, read] : chunks) {
    used += static_cast<double>(read.size());
    spanned += static_cast<double>(*read.rbegin() - *read.begin() + 1);
  }
  return 1 - used / spanned;
}

double Observation::stores_per_result() const {
  return bytes(stores_to(Space::kGlobal)) / bytes_in(lay_out(verdict_.problem).back());
}

double Observation::shared_stores_per_load() const {
  return bytes(stores_to(Space::kShared)) / bytes(loads_of(Space::kGlobal));
}

double Observation::share_of_busiest_block() const {
  double inputs = 0;
  for (const harness::Tensor& tensor : lay_out(verdict_.problem)) {
    if (tensor.role == harness::Role::kInput) inputs += bytes_in(tensor);
  }
  return activity_.most_read / inputs;
}

double Observation::spread_of_first_blocks() const {
  const LargeRun large(kernel_, card_, verdict_.problem, kLargeShape, kFirstBlocks);
  const harness::Tensor& output = large.call.output();
  std::set<int64_t> rows;
  std::set<int64_t> cols;
  double area = 0;
  for (int64_t row = 0; row < output.rows; row += kSampleStride) {
    for (int64_t col = 0; col < output.cols; col += kSampleStride) {
      if (output.value(row, col) == 0) continue;
      rows.insert(row);
      cols.insert(col);
      ++area;
    }
  }
  return static_cast<double>(rows.size() + cols.size()) / (2 * std::sqrt(area));
}

double Observation::blocks_per_sm() const { return blocks_for(kLargeShape) / card_.sms; }

double Observation::elements_per_block() const {
  return 1.0 * kLargeShape.m * kLargeShape.n / blocks_for(kLargeShape);
}

double Observation::blocks_for(harness::Shape shape) const {
  const LargeRun large(kernel_, card_, verdict_.problem, shape, 0);
  double blocks = 0;
  for (const emulator::Launch& launch : large.backend.last_run.launches) {
    blocks += 1.0 * launch.grid[0] * launch.grid[1] * launch.grid[2];
  }
  return blocks;
}

}  // namespace goals
