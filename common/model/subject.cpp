// SPDX-License-Identifier: MIT
#include "common/model/subject.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <tuple>

#include "common/backend/emulator_backend.hpp"
#include "common/verify/workload.hpp"

namespace model {
namespace {

using emulator::Launch;
using Statements = std::span<const emulator::Statement>;

bool are_alike(const Launch& x, const Launch& y) {
  const auto kind = [](const Launch& it) {
    return std::tie(it.symbol, it.grid, it.block, it.cluster, it.dynamic_shared_bytes);
  };
  return kind(x) == kind(y);
}

// Keeps the statements of each kernel.
class Lister : public emulator::Witness {
 public:
  std::vector<std::uint64_t> begin(const Launch& launch, Statements ptx) override {
    statements.try_emplace(launch.symbol, ptx.begin(), ptx.end());
    return {};
  }

  std::map<std::string, std::vector<emulator::Statement>> statements;
};

// Passes on the first launch of one kind.
class Filter : public emulator::Witness {
 public:
  Filter(const Launch& wanted, Witness& inner) : wanted_(wanted), inner_(inner) {}

  std::vector<std::uint64_t> begin(const Launch& launch, Statements ptx) override {
    if (found || !are_alike(launch, wanted_)) return {};
    found = true;
    return inner_.begin(launch, ptx);
  }
  bool run(std::uint64_t block, int warp, std::uint32_t statement, int lanes) override {
    return inner_.run(block, warp, statement, lanes);
  }
  void transfer(const emulator::Transfer& transfer) override { inner_.transfer(transfer); }
  void arrive(emulator::Phase phase) override { inner_.arrive(phase); }
  void wait(emulator::Phase phase) override { inner_.wait(phase); }

  bool found = false;

 private:
  const Launch& wanted_;
  Witness& inner_;
};

// What went wrong, and the launches.
std::pair<std::string, std::vector<Launch>> call(const Subject& subject,
                                                 const harness::Problem& problem,
                                                 emulator::Witness& witness) {
  harness::EmulatorBackend backend;
  backend.options.card = subject.card;
  backend.suit(*subject.step);
  backend.options.strict = false;
  backend.options.witness = &witness;
  const harness::Unfilled operands(backend, problem);
  const harness::Outcome outcome =
      backend.run(subject.step->launcher(backend.target(), problem.dtype), operands);
  return {outcome.problem, std::move(backend.last_run.launches)};
}

}  // namespace

std::vector<Launched> Subject::launches(const harness::Problem& problem) const {
  Lister lister;
  const auto [failure, all] = call(*this, problem, lister);
  if (!failure.empty()) throw std::runtime_error("on the emulator, " + failure);
  if (all.empty()) throw std::runtime_error(problem.op + " launched no kernel");

  for (const auto& [symbol, statements] : lister.statements) {
    const auto is_tcgen05 = [](const auto& each) { return each.opcode.starts_with("tcgen05."); };
    if (std::ranges::any_of(statements, is_tcgen05))
      throw std::runtime_error("the model does not time tcgen05, since no B200 has been measured");
  }

  // ptxas takes seconds over a large kernel, so it sees each only once.
  static std::map<std::pair<const char*, std::string>, Code> known;
  std::vector<Launched> kinds;
  for (const Launch& launch : all) {
    const auto same = std::ranges::find_if(
        kinds, [&](const Launched& kind) { return are_alike(kind.launch, launch); });
    if (same != kinds.end()) {
      ++same->times;
      continue;
    }
    const auto code = known.try_emplace({launch.ptx.data(), launch.symbol}, launch,
                                        lister.statements.at(launch.symbol));
    kinds.push_back({launch, &code.first->second});
  }
  return kinds;
}

bool Subject::show(const harness::Problem& problem, const Launch& wanted,
                   emulator::Witness& witness, bool may_fail) const {
  Filter filter(wanted, witness);
  const std::string failure = call(*this, problem, filter).first;
  if (!failure.empty() && !may_fail) throw std::runtime_error("on the emulator, " + failure);
  return failure.empty() && filter.found;
}

}  // namespace model
