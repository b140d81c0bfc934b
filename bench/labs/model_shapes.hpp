// SPDX-License-Identifier: MIT
/// @file
/// Seeded shapes of the kinds that models have. The suite `wide` has few of them, and a planner
/// that is fitted to it alone chooses badly for large layers, epilogues and attention's batches.
#pragma once

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>
#include <vector>

#include "common/problem/problem.hpp"

namespace bench::labs {

/// A product of `matmul`.
struct ModelShape {
  harness::Shape shape;             ///< M counts tokens.
  std::vector<std::string> fields;  ///< Such as "layout=nt".
};

/// Draws the shapes. Each size is uniform in its logarithm.
class ModelShapes {
 public:
  /// The same seed gives the same shapes.
  explicit ModelShapes(uint32_t seed) : bits_(seed) {}

  /// A layer that is memory-bound, or nearly so.
  ModelShape few_tokens() {
    return {{tokens(one_of({1, 48}), 512), width(2048, 65536), width(2048, 32768)}, {weights()}};
  }

  /// A layer that is compute-bound. Half of them have an activation.
  ModelShape many_tokens() {
    const std::string epilogue =
        one_of({"none", "none", "none", "bias+gelu_tanh", "bias+gelu", "swiglu"});
    return {{tokens(512, 8192), width(2048, 32768), width(512, 16384)},
            {weights(), "epilogue=" + epilogue}};
  }

  /// A cube, in any layout.
  ModelShape cube() {
    const int side = size(256, 8192, 128);
    return {{side, side, side}, {one_of({"layout=nn", "layout=nt", "layout=tn", "layout=tt"})}};
  }

  /// One of attention's two products for many heads: Q K^T has a short K, and P V a short N.
  ModelShape heads() {
    const int length = size(128, 4096, 128);
    const int depth = one_of({64, 128, 128, 256});
    const int scores = size(1 << 24, 1 << 30, 1);
    const std::string batch = "batch=" + std::to_string(scores / (length * length));
    if (one_of({true, false})) return {{length, length, depth}, {batch, "layout=nt"}};
    return {{length, depth, length}, {batch, "layout=nn"}};
  }

 private:
  template <typename T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[bits_() % choices.size()];
  }

  // The standard's distributions differ between libraries, so this uses the generator's own bits.
  int size(double least, double most, int multiple) {
    const double fraction = static_cast<double>(bits_()) / 0x1p32;
    const double exact = least * std::pow(most / least, fraction);
    return multiple * static_cast<int>(std::lround(exact / multiple));
  }

  // Half are powers of 2.
  int tokens(int least, int most) {
    const int count = size(least, most, 1);
    return one_of({count, 1 << std::lround(std::log2(count))});
  }

  int width(int least, int most) {
    const int fine = size(least, most, 256);
    return one_of({fine, fine < 2048 ? fine : (fine + 1024) / 2048 * 2048});
  }

  const char* weights() { return one_of({"layout=nt", "layout=nt", "layout=nt", "layout=nn"}); }

  std::mt19937 bits_;
};

/// 20 shapes: 8 layers with few tokens, 7 with many, 2 cubes and 3 batches of heads.
inline std::vector<ModelShape> model_shapes(uint32_t seed) {
  constexpr double kMostMultiplyAdds = 0x1p39;  // a larger product is drawn again
  constexpr double kMostWeights = 0x1p29;
  ModelShapes dice(seed);
  std::vector<ModelShape> shapes;
  const auto add = [&](int count, ModelShape (ModelShapes::*draw)()) {
    while (count > 0) {
      const ModelShape drawn = (dice.*draw)();
      const double weights = 1.0 * drawn.shape.n * drawn.shape.k;
      if (weights > kMostWeights || drawn.shape.m * weights > kMostMultiplyAdds) continue;
      shapes.push_back(drawn);
      --count;
    }
  };
  add(8, &ModelShapes::few_tokens);
  add(7, &ModelShapes::many_tokens);
  add(2, &ModelShapes::cube);
  add(3, &ModelShapes::heads);
  return shapes;
}

}  // namespace bench::labs
