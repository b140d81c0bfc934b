// SPDX-License-Identifier: MIT
#include "bench/request.hpp"

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "common/console/errors.hpp"
#include "common/console/parse.hpp"
#include "common/console/table.hpp"

namespace bench {
namespace {

using harness::normalized;
using harness::UsageError;

// The flags that need more reading than CLI11 gives them.
struct Texts {
  std::string shapes, steps, dtypes, peaks, goal;
  std::string suite = "ladder", mode = "burst", format = "console";
  std::string cases = "all", limit = "3e9";
  std::optional<uint32_t> seed;
  bool list = false;
  std::map<std::string, std::string> fields;  // and text flags
};

std::string suite_names(const harness::Operation& operation) {
  std::vector<std::string> names{"ladder"};
  names.insert(names.end(), operation.suite_names.begin(), operation.suite_names.end());
  return harness::listed(names, "or");
}

void declare_flags(CLI::App& app, Program program, Request& request, Texts& texts) {
  app.add_option("--shape", texts.shapes, "MxNxK, or one number for a cube; commas make a list");
  app.add_option("--dtype", texts.dtypes, "fp32, fp16, bf16 or fp8; commas make a list");
  for (const harness::Field& field : request.problem.operation().fields) {
    const std::string usual = request.problem.text(field.name);
    app.add_option("--" + field.name, texts.fields[field.name] = usual,
                   fmt::format("{} (default {})", field.meaning, usual));
  }
  for (const harness::TextFlag& flag : request.problem.operation().text_flags) {
    app.add_option("--" + flag.name, texts.fields[flag.name], flag.meaning);
  }
  app.add_option("--suite", texts.suite, suite_names(request.problem.operation()));
  app.add_option("--seed", texts.seed, "For a suite of random shapes: a whole number")
      ->check(CLI::Range(int64_t{0}, int64_t{UINT32_MAX}));
  app.add_flag("--list", texts.list, "Print a random suite's shapes, and run nothing");
  app.add_option("--backend", request.backend, "gpu, cpu or auto (default)");
  app.add_option("--mode", texts.mode, "burst (default) or sustained");
  app.add_option("--peak", texts.peaks, "The peak in TFLOPS, one for each type in the run");
  app.add_option("--limit", texts.limit, "The most multiply-adds to emulate (default 3e9)");
  app.add_option("--repeats,--benchmark_repetitions", request.repeats, "Samples for each row")
      ->check(CLI::Range(3, 1000));
  app.add_option("--json,--benchmark_out", request.json_path, "Save the results in this file");
  app.add_option("--json-folder", request.json_folder, "Or as SUITE.json in this folder");
  app.add_option("--benchmark_format", texts.format, "console (default) or json");
  if (program == Program::kJudge) {
    app.add_option("--cases", texts.cases, "all (default) or shape");
    app.add_option("--goal", texts.goal,
                   "A step whose idea the kernel should show, such as 07; or drill");
  }
  if (program != Program::kSingle) {
    app.add_option("--steps", texts.steps, "Numbers or names, such as 03,04");
  } else {
    app.add_flag("--explain", request.explain, "Say how fast the kernel is, and why");
    app.add_flag("--timeline", request.timeline,
                 "With --explain and --json, save an SM's warps too");
    app.add_flag("--once", request.once, "Launch once and check nothing, for a profiler");
  }
  app.footer("Google Benchmark's other flags, such as --benchmark_filter=REGEX, work too.");
  app.allow_extras();
}

// Parses each item, and drops repeats.
template <typename Parse>
auto parse_each(const std::vector<std::string>& items, Parse parse) {
  std::vector<decltype(parse(""))> values;
  for (const std::string& item : items) {
    const auto value = parse(item);
    if (std::ranges::find(values, value) == values.end()) values.push_back(value);
  }
  return values;
}

// A comma separates shapes, but people also write 8,192. Refuses that, and says how it reads what
// may well be two sizes, such as 64,128.
void check_for_thousands(const std::string& text) {
  constexpr const char* kDigits = "0123456789";
  const std::vector<std::string> items = CLI::detail::split(text, ',');
  for (size_t i = 1; i < items.size(); ++i) {
    const std::string& before = items[i - 1];
    const std::string& after = items[i];
    const size_t lead = before.size() - (before.find_last_not_of(kDigits) + 1);
    const size_t group = std::min(after.find_first_not_of(kDigits), after.size());
    const auto crosses = std::ranges::count(normalized(before + after), 'x');
    if (group != 3 || lead < 1 || lead > 3 || crosses > 2) continue;
    if (lead == 1 || after[0] == '0') {
      throw UsageError(fmt::format(
          "bad shape {}: a comma separates shapes, not thousands; put a space after one that does",
          harness::in_quotes(text)));
    }
    fmt::print(stderr, "note: {} is read as a list of shapes; thousands take no comma\n",
               harness::in_quotes(text));
    return;
  }
}

std::vector<harness::Shape> parse_shapes(const std::string& text) {
  check_for_thousands(text);
  const std::vector<std::string> items = CLI::detail::split(text, ',');
  const auto shapes = parse_each(items, harness::parse_shape);
  if (items.size() == 3 && text.find_first_not_of("0123456789, ") == std::string::npos) {
    throw UsageError(fmt::format("{} could be one shape or three cubes: write each shape as MxNxK",
                                 harness::in_quotes(text)));
  }
  return shapes;
}

double parse_positive(const std::string& text, const char* name) {
  const double value = harness::parse_number(text, name);
  if (value > 0) return value;
  throw UsageError(fmt::format("bad {} {}: it must be above 0", name, harness::in_quotes(text)));
}

// Whether the text is the second of two choices.
bool parse_choice(const std::string& text, const char* name, const char* usual, const char* other) {
  if (normalized(text) == usual || normalized(text) == other) return normalized(text) == other;
  throw UsageError(
      fmt::format("unknown {} {}: choose {} or {}", name, harness::in_quotes(text), usual, other));
}

std::shared_ptr<const harness::Suite> parse_suite(const Texts& texts,
                                                  const harness::Operation& operation) {
  const std::string& text = texts.suite;
  for (const harness::Suite& suite : operation.suites) {
    if (suite.name != normalized(text)) continue;
    const bool draws_again = suite.draw != nullptr && texts.seed;
    return std::make_shared<harness::Suite>(draws_again ? suite.draw(*texts.seed) : suite);
  }
  if (normalized(text) == "ladder") return nullptr;
  throw UsageError(fmt::format("unknown suite {}: choose {}", harness::in_quotes(normalized(text)),
                               suite_names(operation)));
}

void read_fields(const Texts& texts, Request& request) {
  const harness::Operation& operation = request.problem.operation();
  for (const harness::Field& field : operation.fields) {
    request.problem.fields[field.name] = field.parse(texts.fields.at(field.name));
  }
  for (const harness::TextFlag& flag : operation.text_flags) {
    operation.take_text(flag.name, texts.fields.at(flag.name), request.problem);
  }
  if (request.suite == nullptr || request.suite->fields.empty()) return;
  for (const std::string& name : request.problem.options()) {
    if (!request.suite->fields.front().contains(name)) continue;
    throw UsageError(fmt::format("the suite {} has its own {}", request.suite->name, name));
  }
}

// A program has only the steps of one operation.
const harness::Step* step_of_operation(const std::string& text) try {
  return &harness::find_step(text);
} catch (const UsageError&) {
  throw UsageError(
      fmt::format("unknown step {} for the operation {}: a run has the steps of one operation, and "
                  "steps/CMakeLists.txt lists them",
                  harness::in_quotes(text), harness::sole_operation().name));
}

// From step 23 on, the file that a task starts from may not have the goal's function yet.
const harness::Step* step_of_goal(const std::string& text, const harness::Operation& own) {
  if (normalized(text).starts_with("drill")) {
    throw UsageError("all drills have one goal: GOAL=drill");
  }
  for (const auto& [name, operation, types] : harness::listed_steps()) {
    if (!harness::means_step(text, name) || name == "tuned") continue;
    if (operation == own.name || operation == own.base) break;
    throw UsageError(fmt::format(
        "goal {} is NOT MET: it grades a function `{}`, and the file's is `{}`. The task that "
        "`make exercise NAME={}` writes out says what to define",
        name, operation, own.name, name.substr(0, 2)));
  }
  return &harness::find_step(text);
}

void read_texts(const Texts& texts, Request& request) {
  request.suite = parse_suite(texts, request.problem.operation());
  if ((texts.seed || texts.list) && !request.is_random()) {
    throw UsageError(
        fmt::format("--{} is for a suite of random shapes, such as wide, and not for {}",
                    texts.seed ? "seed" : "list", request.suite_name()));
  }
  if (request.suite != nullptr) request.shapes = request.suite->shapes;
  if (!texts.shapes.empty()) {
    if (!request.shapes.empty()) throw UsageError("give a shape or a suite, not both");
    request.shapes = parse_shapes(texts.shapes);
  }
  request.steps = parse_each(harness::split_list(texts.steps), step_of_operation);
  std::ranges::sort(request.steps, {}, &harness::Step::name);
  request.is_drill = normalized(texts.goal) == "drill";
  if (!texts.goal.empty() && !request.is_drill) {
    request.goal = step_of_goal(texts.goal, request.problem.operation());
  }
  request.dtypes = parse_each(harness::split_list(texts.dtypes), harness::parse_dtype);
  read_fields(texts, request);
  request.emulator_limit = parse_positive(texts.limit, "limit");
  for (const std::string& peak : harness::split_list(texts.peaks)) {
    request.peaks.push_back(parse_positive(peak, "peak") * 1e12);
  }
  request.sustained = parse_choice(texts.mode, "mode", "burst", "sustained");
  request.all_cases = !parse_choice(texts.cases, "cases", "all", "shape");
  request.print_json = parse_choice(texts.format, "format", "console", "json");
}

// One line for each shape, such as "gradient 64x512x8192 batch=1 layout=tn".
void print_shapes(const harness::Suite& suite, harness::Problem problem) {
  for (size_t i = 0; i < suite.shapes.size(); ++i) {
    problem.fields = suite.fields[i];
    std::string line = suite.kinds[i] + " " + to_string(suite.shapes[i]);
    for (const auto& [name, value] : problem.fields) line += " " + name + "=" + problem.text(name);
    fmt::print("{}\n", line);
  }
}

void initialize_google_benchmark(const char* program, const std::vector<std::string>& extras) {
  static std::vector<std::string> words;  // the library keeps a pointer to the first
  words = {program, "--benchmark_enable_random_interleaving=true"};
  words.insert(words.end(), extras.begin(), extras.end());
  std::vector<char*> argv;
  argv.reserve(words.size());
  for (std::string& word : words) argv.push_back(word.data());
  int argc = static_cast<int>(argv.size());
  benchmark::Initialize(&argc, argv.data(),
                        [] { throw UsageError("one of the --benchmark_ flags has a bad value"); });
  if (argc > 1) {
    throw UsageError(fmt::format("unknown flag {} for the operation {}: --help lists its flags",
                                 harness::in_quotes(argv[1]), harness::sole_operation().name));
  }
}

}  // namespace

std::optional<Request> parse_request(Program program, int argc, const char* const* argv) {
  Request request;
  request.problem.op = harness::sole_operation().name;
  Texts texts;
  CLI::App app("Checks kernels against FP64, and times them beside cuBLAS.");
  declare_flags(app, program, request, texts);
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", app.help());
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  initialize_google_benchmark(argv[0], app.remaining());
  read_texts(texts, request);
  if (!texts.list) return request;
  print_shapes(*request.suite, request.problem);
  return std::nullopt;
}

}  // namespace bench
