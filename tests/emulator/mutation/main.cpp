// SPDX-License-Identifier: MIT
// Plants bugs in the steps, and sees whether the harness's cases find them. The ids are hashes, so
// the first few mutants of a step are a random sample, and the same one each time.
#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <fstream>
#include <map>
#include <ranges>
#include <stdexcept>
#include <string>

#include "mutants.hpp"

namespace mutation {
namespace {

constexpr const char* kUsage =
    "usage: record COUNT [STEP...]      print a verdict on COUNT mutants of each step\n"
    "       update COUNT FILE STEP...   record those steps again in FILE, and keep the others\n"
    "       check COUNT FILE [STEP...]  judge COUNT again that FILE lists as caught\n";
constexpr const char* kSurvived = "survived";

std::vector<const harness::Step*> steps_named(const std::vector<std::string>& names) {
  std::vector<const harness::Step*> steps;
  steps.reserve(names.size());
  for (const std::string& name : names) steps.push_back(&harness::find_step(name));
  if (!names.empty()) return steps;
  steps = harness::all_steps();
  // The mutants run on an H100.
  std::erase_if(steps, [](const harness::Step* step) {
    return step->is_the_library() || step->capability > 90;
  });
  return steps;
}

// There are far more constants than barriers, so the sample takes the kinds in turn.
std::vector<Mutant> sample(const std::vector<Mutant>& mutants, size_t count) {
  std::map<std::string, size_t> seen;
  std::multimap<size_t, Mutant> by_turn;
  for (const Mutant& mutant : mutants) by_turn.emplace(seen[mutant.kind]++, mutant);
  const auto first = by_turn | std::views::values | std::views::take(count) | std::views::common;
  return {first.begin(), first.end()};
}

// Judges a mutant, and gives its line of the record.
std::string verdict_on(const harness::Step& step, const Mutant& mutant) {
  const std::string failure = first_failure(step, mutant);
  return fmt::format("{}\t{}\t{}\t{}\t{}\t{}\n", mutant.id, step.name, mutant.kind, mutant.change,
                     mutant.source, failure.empty() ? kSurvived : "caught by " + failure);
}

int record(size_t count, const std::vector<const harness::Step*>& steps) {
  for (const harness::Step* step : steps) {
    for (const Mutant& mutant : sample(mutants_of(*step), count)) {
      fmt::print("{}", verdict_on(*step, mutant));
      std::fflush(stdout);
    }
  }
  return 0;
}

// The file is written only once every mutant has been judged.
int update(size_t count, const std::string& path, const std::vector<const harness::Step*>& steps) {
  std::ifstream old(path);
  if (!old) throw std::runtime_error("cannot read " + path);
  std::map<std::string, std::string> lines_of_step;
  for (std::string line; std::getline(old, line);) {
    const size_t name = line.find('\t') + 1;
    lines_of_step[line.substr(name, line.find('\t', name) - name)] += line + "\n";
  }
  for (const harness::Step* step : steps) {
    std::string lines;
    for (const Mutant& mutant : sample(mutants_of(*step), count))
      lines += verdict_on(*step, mutant);
    lines_of_step[step->name] = lines;
  }
  std::ofstream file(path);
  for (const std::string& lines : lines_of_step | std::views::values) file << lines;
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
  return 0;
}

int check(size_t count, const std::string& path, const std::vector<const harness::Step*>& steps) {
  std::map<std::string, bool> was_caught;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    was_caught[line.substr(0, line.find('\t'))] = !line.ends_with(kSurvived);
  }
  int failures = 0;
  for (const harness::Step* step : steps) {
    std::vector<Mutant> mutants = mutants_of(*step);
    std::erase_if(mutants, [&](const Mutant& mutant) { return !was_caught[mutant.id]; });
    if (mutants.size() < count) {
      throw std::runtime_error(
          fmt::format("{} has changed too much: record {} again", step->name, path));
    }
    for (const Mutant& mutant : sample(mutants, count)) {
      const bool survived = first_failure(*step, mutant).empty();
      fmt::print("{} {}: {} in {}\n", survived ? "SURVIVED" : "caught  ", step->name, mutant.change,
                 mutant.source);
      failures += survived ? 1 : 0;
    }
  }
  return failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace mutation

int main(int argc, char** argv) try {
  using mutation::steps_named;
  const std::string command = argc > 2 ? argv[1] : "";
  if (command == "record")
    return mutation::record(std::stoul(argv[2]), steps_named({argv + 3, argv + argc}));
  if (command == "update" && argc > 4) {
    return mutation::update(std::stoul(argv[2]), argv[3], steps_named({argv + 4, argv + argc}));
  }
  if (command == "check" && argc > 3) {
    return mutation::check(std::stoul(argv[2]), argv[3], steps_named({argv + 4, argv + argc}));
  }
  std::fputs(mutation::kUsage, stderr);
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
