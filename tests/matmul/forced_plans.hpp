// SPDX-License-Identifier: MIT
// The library's matmul, with a given route in place of its own choice.
#pragma once

#include <string>
#include <vector>

namespace tests::forced {

// A plan of the 16-bit Hopper kernel.
struct Plan {
  int tile;  // which of kTiles
  int rows;  // of C, in a cluster's tile
  int cols;
  bool gates;
  bool transposes_a;
  int multicast;
  int splits;
  int slices;
};

// Each tile alone and, if it can be, with multicast, split in a cluster, and sliced.
std::vector<Plan> plans();

// A tile of one of the kernels that need no TMA.
struct Route {
  std::string kernel;  // the name of its function, without "_kernel"
  int tile;
  bool fp32;
  int rows;  // of a C with a few tiles, some of them partial
  int cols;
  int slices;
};

// Each tile, alone and sliced.
std::vector<Route> routes();

// What the library itself would choose on 132 SMs, with N x K weights.
struct Choice {
  bool swapped;
  int multicast;
  double sum_bytes;   // of scratch memory
  double copy_bytes;  // the same, for the aligned copies
};
Choice choice_for(int m, int n, int k, bool transpose_a, bool fp32 = false);

// Each sets the route of the calls to come, and gives the address of a function like `matmul`. It
// is for BF16, unless the route is for FP32.
auto matmul_with(Plan plan, int chunks = 1) -> void (*)();
auto step_25_with(int chunks) -> void (*)();
auto matmul_with(const Route& route) -> void (*)();

// x / divisor, as the library finds a tile's place.
int quotient(int x, int divisor);

}  // namespace tests::forced
