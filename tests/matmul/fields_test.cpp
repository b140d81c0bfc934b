// SPDX-License-Identifier: MIT
// Reading the fields that users type, and choosing the steps that take them.
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "bench/plan.hpp"
#include "common/console/errors.hpp"
#include "tests/matmul/support.hpp"
#include "tests/support/support.hpp"

using Catch::Matchers::ContainsSubstring;

namespace {

using Words = std::vector<const char*>;

bench::Plan plan_of(Words words) {
  const tests::WithFormula until_the_end("x");
  words.insert(words.begin(), "test");
  harness::EmulatorBackend gpu;
  const auto request =
      bench::parse_request(bench::Program::kLadder, static_cast<int>(words.size()), words.data());
  return bench::make_plan(request.value_or(bench::Request{}), gpu);
}

std::string problem_of(const Words& words, size_t shape = 0) {
  const bench::Plan plan = plan_of(words);
  return to_string(plan.problem(plan.sections.at(0), plan.request.shapes.at(shape)));
}

// "23 (26: why it is skipped)", without the reader's file.
std::string steps_of(const Words& words) {
  const bench::Plan plan = plan_of(words);
  std::string text;
  for (const bench::Entry& entry : plan.sections.at(0).entries) {
    if (entry.step->name == "your_kernel") continue;
    const std::string number = entry.step->name.substr(0, entry.step->name.find('_'));
    text += text.empty() ? "" : " ";
    text += entry.skipped.empty() ? number : "(" + number + ": " + entry.skipped + ")";
  }
  return text;
}

}  // namespace

TEST_CASE("Fields are read as people write them", "[input]") {
  const auto [words, fields] = GENERATE(table<Words, std::string>({
      {{"--layout=NN", "--batch=1", "--epilogue=None", "--formula= "}, ""},
      {{"--layout= NT\r\n"}, ", layout nt"},
      {{"--batch= 070000 ", "--batching=Shared_B"}, ", batch 70000, batching shared_b"},
      {{"--batch=16777216"}, ", batch 16777216"},
      {{"--epilogue=Bias + GELU_tanh"}, ", epilogue bias+gelu_tanh"},
      {{"--epilogue=SwiGLU", "--output=FP32", "--beta=1"},
       ", beta 1, epilogue swiglu, output fp32"},
      {{"--formula=x * x"}, ", epilogue custom"},
      {{"--formula=x * x", "--epilogue=bias"}, ", epilogue bias+custom"},
  }));
  CHECK(problem_of(words) == "4096x4096x4096 BF16" + fields);
}

TEST_CASE("A bad field gets one line that names the cause", "[input]") {
  const auto [words, cause] = GENERATE(table<Words, const char*>({
      {{"--layout=row"}, "unknown layout 'row': choose nn, nt, tn or tt"},
      {{"--layout=n\nt"}, "unknown layout 'n?t'"},
      {{"--layout=1"}, "unknown layout '1'"},
      {{"--batch=0"}, "bad batch '0': give a whole number from 1"},
      {{"--batch=-2"}, "a whole number"},
      {{"--batch=2.5"}, "a whole number"},
      {{"--batch=1,000"}, "a whole number"},
      {{"--batch=many"}, "a whole number"},
      {{"--batch=16777217"}, "to 16777216"},
      {{"--batch=99999999999"}, "to 16777216"},
      {{"--batching=shared"}, "choose stacked, shared_a, shared_b or heads"},
      {{"--epilogue=gelu+bias"}, "bias+gelu"},
      {{"--epilogue=custom"}, "needs its FORMULA"},
      {{"--epilogue=relu", "--formula=x"}, "give it alone, or with EPILOGUE=bias"},
      {{"--formula=x +"}, "bad formula"},
      {{"--output=fp16"}, "choose same or fp32"},
      {{"--dtype=fp8"}, "matmul does not take FP8"},
      {{"--suite=attention", "--batch=2"}, "the suite attention has its own batch"},
  }));
  INFO(words[0]);
  CHECK_THROWS_AS(plan_of(words), harness::UsageError);
  CHECK_THROWS_WITH(plan_of(words), ContainsSubstring(cause) && !ContainsSubstring("\n"));
}

TEST_CASE("A batch whose size overflows 64 bits is refused", "[input]") {
  CHECK_THROWS_AS(lay_out(tests::layer({1 << 30, 8, 1 << 30}, "batch=16")), harness::UsageError);
}

TEST_CASE("The fields choose the steps, and a step that was named says what it lacks", "[input]") {
  CHECK(steps_of({}) == "19 22 23 24 25 26 31 tuned");
  CHECK(steps_of({"--layout=tn"}) == "23 24 25 26 31 tuned");
  CHECK(steps_of({"--batch=2"}) == "24 25 26 31 tuned");
  CHECK(steps_of({"--output=fp32"}) == "25 26 31 tuned");
  CHECK(steps_of({"--formula=x"}).empty());
  CHECK(steps_of({"--formula=x", "--steps=25"}) == "(25: takes no custom epilogue)");
  CHECK(steps_of({"--layout=nt", "--batch=2", "--steps=22,23,24"}) ==
        "(22: takes no layout or batch) (23: takes no batch) 24");
  CHECK(steps_of({"--suite=attention"}) == "26 tuned");
  CHECK_THAT(steps_of({"--suite=attention", "--steps=23,25"}), ContainsSubstring("batch) 25"));
}

TEST_CASE("Each shape of the attention suite has its own fields", "[input]") {
  CHECK(problem_of({"--suite=attention"}, 0) == "4096x4096x128 BF16, layout nt, batch 64");
  CHECK(problem_of({"--suite=attention"}, 5) == "128x64x128 BF16, batch 2048");
}
