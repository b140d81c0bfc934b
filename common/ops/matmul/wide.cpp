// SPDX-License-Identifier: MIT
#include "common/ops/matmul/wide.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <string>

namespace harness::matmul {
namespace {

// These keep a run short. A product that is larger is drawn again.
constexpr double kMostMultiplyAdds = 0x1p38;
constexpr double kMostElements = 0x1p28;  // of one operand, or of the result

// The standard's distributions differ between libraries, so this uses the generator's own bits.
class Dice {
 public:
  explicit Dice(uint32_t seed) : bits_(seed) {}

  // Log-uniform: every doubling is as likely as every other.
  int between(int least, int most) {
    const double fraction = static_cast<double>(bits_()) / 0x1p32;
    return static_cast<int>(std::lround(least * std::pow(1.0 * most / least, fraction)));
  }

  // A side of a matrix. Half are multiples of 64, three in eight of 8, and one in eight is odd. One
  // that is smaller than its multiple stays as it is.
  int side(int least, int most) {
    const int size = between(least, most);
    const int multiple = std::array{64, 64, 64, 64, 8, 8, 8, 1}.at(bits_() % 8);
    if (multiple == 1) return (size - 1) | 1;
    return size < multiple ? size : size / multiple * multiple;
  }

  const char* layout() { return std::array{"nn", "nt", "tn", "tt"}.at(bits_() % 4); }

 private:
  std::mt19937 bits_;
};

struct Product {
  Shape shape;
  std::string layout;
  int batch = 1;

  [[nodiscard]] bool is_affordable() const {
    const double m = shape.m, n = shape.n, k = shape.k;
    return batch * m * n * k <= kMostMultiplyAdds &&
           batch * std::max({m * k, k * n, m * n}) <= kMostElements;
  }
};

Product any_product(Dice& dice) {
  return {{dice.side(1, 16384), dice.side(64, 32768), dice.side(64, 32768)}, dice.layout()};
}

// A weight's gradient sums over the tokens, so its C is small and its K is long.
Product gradient(Dice& dice) {
  return {{dice.side(64, 4096), dice.side(64, 4096), dice.side(4096, 262144)}, "tn"};
}

Product vocabulary(Dice& dice) {
  return {{dice.side(1, 4096), dice.side(32000, 262144), dice.side(512, 4096)}, "nt"};
}

// The two halves of an adapter: down to its rank, and up again.
Product to_low_rank(Dice& dice) {
  return {{dice.side(256, 16384), dice.side(8, 128), dice.side(1024, 16384)}, "nt"};
}
Product from_low_rank(Dice& dice) {
  return {{dice.side(256, 16384), dice.side(1024, 16384), dice.side(8, 128)}, "nt"};
}

Product one_row(Dice& dice) {
  return {{1, dice.side(512, 32768), dice.side(512, 32768)}, dice.layout()};
}
Product one_column(Dice& dice) {
  return {{dice.side(512, 32768), 1, dice.side(512, 32768)}, dice.layout()};
}

Product small_batch(Dice& dice) {
  return {{dice.side(32, 512), dice.side(32, 512), dice.side(32, 512)},
          dice.layout(),
          dice.between(4, 1024)};
}
Product tiny_batch(Dice& dice) {
  return {{dice.side(2, 64), dice.side(2, 64), dice.side(2, 64)},
          dice.layout(),
          dice.between(1024, 65536)};
}

struct Kind {
  const char* name;
  int count;
  Product (*draw)(Dice&);
};

constexpr std::array<Kind, 9> kKinds{{{"any", 36, any_product},
                                      {"gradient", 7, gradient},
                                      {"vocabulary", 3, vocabulary},
                                      {"low_rank", 2, to_low_rank},
                                      {"low_rank", 2, from_low_rank},
                                      {"vector", 2, one_row},
                                      {"vector", 2, one_column},
                                      {"batch", 3, small_batch},
                                      {"tiny_batch", 3, tiny_batch}}};

}  // namespace

Suite wide(uint32_t seed) {
  Suite suite{.name = "wide", .seed = seed, .draw = wide};
  Dice dice(seed);
  for (const Kind& kind : kKinds) {
    for (int kept = 0; kept < kind.count;) {
      const Product product = kind.draw(dice);
      if (!product.is_affordable() || std::ranges::count(suite.shapes, product.shape) != 0)
        continue;
      suite.shapes.push_back(product.shape);
      suite.fields.push_back({{"batch", product.batch}, {"layout", product.layout}});
      suite.kinds.emplace_back(kind.name);
      ++kept;
    }
  }
  return suite;
}

}  // namespace harness::matmul
