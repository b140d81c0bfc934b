// SPDX-License-Identifier: MIT
// Reading what users type, and choosing what to run.
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "bench/plan.hpp"
#include "common/console/errors.hpp"
#include "common/console/parse.hpp"
#include "tests/support/support.hpp"

using Catch::Matchers::ContainsSubstring;
using harness::Shape;

namespace {

// "FP32: 01 02; BF16: 09 (10)", with the skipped steps in brackets.
std::string plan_for(int capability, std::vector<const char*> words) {
  words.insert(words.begin(), "test");
  const auto request =
      bench::parse_request(bench::Program::kLadder, static_cast<int>(words.size()), words.data());
  if (!request) return "help";
  harness::EmulatorBackend gpu;
  gpu.options.card = cards::with_capability(capability);
  std::string text;
  for (const bench::Section& section : bench::make_plan(*request, gpu).sections) {
    text += (text.empty() ? "" : "; ") + to_string(section.dtype) + ":";
    for (const bench::Entry& entry : section.entries) {
      const std::string number = entry.step->name.substr(0, 2);
      text += entry.skipped.empty() ? " " + number : " (" + number + ")";
    }
  }
  return text;
}

}  // namespace

TEST_CASE("A shape is read as people write it", "[input]") {
  for (const char* text : {"64x32x8", "64X32x8", " 64 x 32 x 8\r\n", "64\u00d732\u00d78"}) {
    CHECK(harness::parse_shape(text) == Shape{64, 32, 8});
  }
  CHECK(harness::parse_shape("4096") == Shape{4096, 4096, 4096});
  CHECK(harness::parse_shape("010x2147483647x1") == Shape{10, INT32_MAX, 1});
}

TEST_CASE("Bad input gets one line that names the cause", "[input]") {
  const auto [words, cause] = GENERATE(table<std::vector<const char*>, const char*>({
      {{"--shape=12x12"}, "MxNxK"},
      {{"--shape=1x2x3x"}, "MxNxK"},
      {{"--shape=1x2x3x4"}, "MxNxK"},
      {{"--shape=1e3"}, "MxNxK"},
      {{"--suite=sizes", "--seed=3"}, "random shapes"},
      {{"--seed=-1"}, "--seed"},
      {{"--shape=4\n4"}, "'4?4'"},
      {{"--shape=-4"}, "at least 1"},
      {{"--shape=8x0x8"}, "at least 1"},
      {{"--shape=-99999999999"}, "at least 1"},
      {{"--shape=2147483648"}, "at most 2147483647"},
      {{"--shape=128,256,64"}, "one shape or three cubes"},
      {{"--shape=4,096"}, "thousands"},
      {{"--shape=8,192"}, "thousands"},
      {{"--shape=8,192x64x64"}, "thousands"},
      {{"--shape=64x64x1,536"}, "thousands"},
      {{"--shape=64x14,336x64"}, "MxNxK"},
      {{"--shape=64", "--suite=sizes"}, "not both"},
      {{"--suite=llama4"}, "unknown suite 'llama4'"},
      {{"--steps=3,99"}, "unknown step '99'"},
      {{"--steps=3", "--dtype=fp16"}, "03_shared_tiling has no FP16"},
      {{"--dtype=fp4"}, "unknown type 'fp4'"},
      {{"--alpha=nan"}, "bad alpha"},
      {{"--beta=1e39"}, "bad beta"},
      {{"--beta=0,5"}, "bad beta"},
      {{"--peak=-1"}, "above 0"},
      {{"--peak=60"}, "one peak for each type"},
      {{"--mode=fast"}, "unknown mode"},
      {{"--repeats=1"}, "repeats"},
      {{"--frobnicate"}, "unknown flag '--frobnicate'"},
  }));
  INFO(words[0]);
  CHECK_THROWS_AS(plan_for(90, words), harness::UsageError);
  CHECK_THROWS_WITH(plan_for(90, words), ContainsSubstring(cause) && !ContainsSubstring("\n"));
}

TEST_CASE("A list of shapes is not taken for thousands", "[input]") {
  for (const char* flag : {"--shape=8, 192", "--shape=64,128", "--shape=8x8x8,128x128x128",
                           "--shape=8,1024", "--shape=1024,512"}) {
    const std::array words{"test", flag};
    const auto request = bench::parse_request(bench::Program::kLadder, 2, words.data());
    CHECK((request && request->shapes.size() == 2));
  }
}

TEST_CASE("A suite runs the best step for the GPU, which need not be the last", "[input]") {
  const harness::Step hopper{.name = "19_for_hopper", .capability = 90, .exact = true};
  const harness::Step early{.name = "12_portable", .capability = 80};
  const harness::Step late{.name = "22_portable", .capability = 80};
  CHECK(harness::best_of({&early, &hopper, &late}) == &hopper);
  CHECK(harness::best_of({&late, &early}) == &late);
}

TEST_CASE("Steps go by number, name or file, in any order", "[input]") {
  CHECK(plan_for(90, {"--steps=4, 3 03"}) == "FP32: 03 04");
  CHECK(plan_for(90, {"--steps=MMA,steps/08_warp_tiling.cu"}) == "FP32: 08; BF16: 10");
  CHECK(plan_for(90, {"--steps=3,9", "--dtype= FP16"}) == "FP16: (03) 09");
}

TEST_CASE("Defaults suit the GPU", "[input]") {
  CHECK_THAT(plan_for(75, {}),
             ContainsSubstring("07 08 (20)") && ContainsSubstring("; FP16: 09 10 (11) (12)"));
  CHECK_THAT(plan_for(120, {}), ContainsSubstring("BF16: 09 10 11 12 13 (14)"));
  CHECK(plan_for(75, {"--steps=9", "--dtype=bf16"}) == "BF16: (09)");
  CHECK(plan_for(75, {"--suite=sizes"}) == "FP32: 21; FP16: 10");
  CHECK(plan_for(86, {"--suite=LLaMA3"}) == "FP32: 21; BF16: 22");
  CHECK(plan_for(90, {"--suite=sizes"}) == "FP32: 20; BF16: 19");
  CHECK(plan_for(86, {"--suite=llama3", "--steps=10,11"}) == "BF16: 10 11");
}
