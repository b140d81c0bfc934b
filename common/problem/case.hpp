// SPDX-License-Identifier: MIT
/// @file
/// A problem that is there to find one fault.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "common/problem/call.hpp"

namespace harness {

/// What a case is about, in the order in which a reader's kernel is tried. A case that crosses
/// several of these is of the last.
enum class Kind {
  kWholeTiles,  ///< shapes that any tile divides
  kEdges,       ///< all other shapes
  kFields,      ///< the operation's other arguments, and NaN in an output that must not be read
  kStrides,     ///< rows with padding between them
  kAlignment,   ///< pointers that are aligned only to their element
  kLongLoops,   ///< many tiles, along K or for each block
  kValues,      ///< data that needs the whole range or precision
  kLayouts,     ///< transposed operands
  kBatches,     ///< many products in one call
  kEpilogues,   ///< a bias, an activation, a gate or another type of output
  kFarOffsets,  ///< elements that 32 bits cannot reach
  kArguments,   ///< empty and invalid calls
  kStreams,     ///< all work on the given stream, and no waiting for it
  kSought,      ///< what search.hpp finds for each of the launcher's kernels
};

/// How many kinds there are.
constexpr size_t kKinds = static_cast<size_t>(Kind::kSought) + 1;

/// The smallest shape that is a whole number of tiles for every step, and nearly any other kernel.
constexpr Shape kWholeTile{256, 256, 64};

/// Whether a shape is a multiple of kWholeTile.
constexpr bool is_whole_tiles(Shape shape) {
  return shape.m % kWholeTile.m == 0 && shape.n % kWholeTile.n == 0 && shape.k % kWholeTile.k == 0;
}

/// How much machine a case takes.
enum class Size {
  kSmall,   ///< quick on the emulator
  kFewSms,  ///< small, and only for the emulator, since it is there for its `emulated_sms`
  kMedium,  ///< seconds on the emulator
  kLarge,   ///< quick on any GPU
  kSparse,  ///< a few elements over 9 to 17 GiB, which cost the emulator nothing
  kHuge,    ///< past 2^31 elements: it needs 5 to 35 GiB
};

/// A problem, and the fault that it is there to find.
struct Case {
  Kind kind = Kind::kEdges;   ///< what a failure is blamed on
  std::string purpose{};      ///< what it tries, as a noun phrase
  Problem problem{};          ///< the inputs
  Size size = Size::kSmall;   ///< where it can run
  int repeats = 1;            ///< calls, which must all give the same bits
  bool new_buffers = false;   ///< then many more calls, with the same shape elsewhere in memory
  bool may_refuse = false;    ///< an error is right too, if the output is left alone
  bool stale_memory = false;  ///< whether the emulator's fresh memory holds numbers, and not NaN
  int emulated_sms = 0;       ///< how many SMs the emulator should claim, if not its usual number
  std::function<void(Call&)> spoil{};   ///< if set, makes the arguments invalid
  std::vector<uint64_t> only_blocks{};  ///< if any, the emulator runs and checks only these
  bool asks_meaning = false;            ///< whether it is there only to fill in Finding::meaning
};

}  // namespace harness
