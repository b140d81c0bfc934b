// SPDX-License-Identifier: MIT
#include <string>

#include "common/ops/gemm/gemm.hpp"

namespace harness::gemm {
namespace {

Suite sizes() {
  Suite suite{.name = "sizes"};
  for (const int size : {256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096, 6144, 8192}) {
    suite.shapes.push_back({size, size, size});
  }
  return suite;
}

// Other models' projections, and numbers of tokens that fill no whole number of tiles.
Suite near() {
  return {.name = "near",
          .shapes = {{8, 5120, 5120},
                     {16, 4096, 11008},
                     {48, 7168, 8192},
                     {64, 12288, 4096},
                     {100, 10240, 8192},
                     {128, 11008, 4096},
                     {130, 4096, 4096},
                     {160, 6144, 4096},
                     {200, 4096, 4096},
                     {256, 8192, 8192},
                     {300, 4096, 14336},
                     {512, 6144, 4096},
                     {1000, 4096, 4096},
                     {1024, 5120, 5120},
                     {1025, 4096, 4096},
                     {2048, 11008, 4096},
                     {4000, 14336, 4096}}};
}

}  // namespace

Suite llama3(const std::string& suite_name, const std::vector<int>& tokens) {
  struct Projection {
    const char* name;
    int n;
    int k;
  };
  constexpr std::array<Projection, 8> kProjections{{
      {"8B QKV", 6144, 4096},
      {"8B output", 4096, 4096},
      {"8B gate+up", 28672, 4096},
      {"8B down", 4096, 14336},
      {"70B QKV", 10240, 8192},
      {"70B output", 8192, 8192},
      {"70B gate+up", 57344, 8192},
      {"70B down", 8192, 28672},
  }};

  Suite suite{.name = suite_name, .titles = {"", "N x K"}};
  for (const int m : tokens) suite.titles.push_back("M = " + std::to_string(m));
  for (const auto& [name, n, k] : kProjections) {
    suite.labels.push_back({name, std::to_string(n) + "x" + std::to_string(k)});
    for (const int m : tokens) suite.shapes.push_back({m, n, k});
  }
  return suite;
}

std::vector<Suite> suites() { return {sizes(), llama3(), near()}; }

}  // namespace harness::gemm
