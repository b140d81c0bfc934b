// SPDX-License-Identifier: MIT
/// @file
/// A tensor in its buffer, and the values that belong there.
///
/// A value is a hash of the seed and its position. Any thread can therefore make any element, or
/// make it again to check it, and nothing has to be copied to or from the GPU.
#pragma once

#include <cstdint>

#include "common/problem/problem.hpp"

namespace harness {

/// What a call does with a tensor. Exactly one tensor of an operation is not an input.
enum class Role {
  kInput,    ///< reads it
  kOutput,   ///< writes it, and must not read it
  kUpdated,  ///< reads it and then writes it
};

/// One of `count` workers that share a loop: it takes every `count`th item from `index` on.
struct Worker {
  int64_t index = 0;  ///< its first item
  int64_t count = 1;  ///< its stride
};

/// A row and a column.
struct Position {
  int64_t row = 0;  ///< from 0
  int64_t col = 0;  ///< from 0
};

/// SplitMix64's output function.
HARNESS_PORTABLE inline uint64_t mix(uint64_t x) {
  x += 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

/// Padding of this many elements is never touched, so it needs addresses and no memory.
constexpr int kSparsePadding = 1 << 24;

/// What a tensor's elements hold before a call.
struct Values {
  Data data = Data::kRandom;  ///< their kind
  float scale = 1;            ///< multiplies them
  uint64_t key = 0;           ///< picks them
  bool nan = false;           ///< whether they are all NaN instead
  bool transposed = false;    ///< whether rows and columns have changed places, in a square
};

/// The lengths of the sequences of a batch, each of which has room for `capacity` rows.
struct Lengths {
  /// How they are chosen.
  enum class Kind {
    kFull,    ///< each fills its room
    kRagged,  ///< each is anything from 1 to that
    kWild,    ///< the same, but six in eight are at or past a limit, and have to be clamped
  };

  Kind kind = Kind::kFull;  ///< of all of them
  int capacity = 0;         ///< the rows that a sequence has room for

  /// What a call is told of a sequence.
  [[nodiscard]] HARNESS_PORTABLE int given(int64_t sequence) const {
    if (kind == Kind::kFull) return capacity;
    const int limits[] = {capacity + 1, 0, -1, 1, INT32_MAX, INT32_MIN};
    if (kind == Kind::kWild && sequence % 8 < 6) return limits[sequence % 8];
    return capacity == 0 ? 0 : 1 + static_cast<int>(mix(sequence) % capacity);
  }

  /// The rows that it has.
  [[nodiscard]] HARNESS_PORTABLE int of(int64_t sequence) const {
    const int length = given(sequence);
    return length < 0 ? 0 : (length < capacity ? length : capacity);
  }
};

/// A buffer of slots: a guard band, the rows with their padding, and another guard band. A vector
/// is one row, and a batch is its matrices one below the other.
///
/// An operation fills in the fields up to `idle_rows`, and lay_out() does the rest.
struct Tensor {
  const char* name = "";      ///< what messages call it, such as "A"
  DType dtype{};              ///< how its elements are stored
  Role role = Role::kInput;   ///< whether it is read or written
  int64_t rows = 0;           ///< the height
  int64_t cols = 0;           ///< the width
  bool summed_down = false;   ///< whether a sum takes a column of it, and not a row
  bool holds_scales = false;  ///< whether its values are factors near 1, whatever the data
  Lengths lengths{};  ///< unless full, a tensor of words holds them, and any other is NaN past them
  int64_t sequence_rows = 0;   ///< with those, a sequence's rows: `capacity` for each of its heads
  const int* words = nullptr;  ///< if set, what its one row of words holds; not owned
  int64_t nan_rows = 0;        ///< so many of its last rows are NaN, since nothing depends on them
  int64_t idle_rows = 0;       ///< so many of the others need not be read either
  Values values{};             ///< what it starts with
  int64_t ld = 0;              ///< slots from one row to the next
  int64_t first = 0;           ///< the slot of element (0, 0)
  int64_t slots = 0;           ///< the length of the buffer
  void* buffer = nullptr;      ///< in the backend's memory; not owned

  /// The address of element (0, 0).
  [[nodiscard]] void* data() const { return static_cast<char*>(buffer) + first * bytes_of(dtype); }

  /// The size of the buffer.
  [[nodiscard]] int64_t bytes() const { return slots * bytes_of(dtype); }

  /// Whether its rows lie so far apart that what is between them is left untouched.
  [[nodiscard]] HARNESS_PORTABLE bool is_sparse() const { return ld - cols >= kSparsePadding; }

  /// How many slots are filled and checked: all, or only the elements if it is sparse.
  [[nodiscard]] HARNESS_PORTABLE int64_t used_slots() const {
    return is_sparse() ? rows * cols : slots;
  }

  /// One of those slots.
  [[nodiscard]] HARNESS_PORTABLE int64_t used_slot(int64_t index) const {
    return is_sparse() ? first + index / cols * ld + index % cols : index;
  }

  /// Where a slot lies relative to element (0, 0). That may be outside the tensor.
  [[nodiscard]] HARNESS_PORTABLE Position position_of(int64_t slot) const {
    const int64_t index = slot - first;
    if (index < 0) return {0, index};
    const int64_t row = index / ld;
    return {row, index - row * ld};
  }

  /// Whether a position is an element, and not padding or a guard band.
  [[nodiscard]] HARNESS_PORTABLE bool contains(Position at) const {
    return at.row < rows && at.col >= 0 && at.col < cols;
  }

  /// Whether a row lies past the length of its sequence, or is among the `nan_rows`.
  [[nodiscard]] HARNESS_PORTABLE bool is_unused(int64_t row) const {
    if (row >= rows - nan_rows) return true;
    return sequence_rows != 0 && row % lengths.capacity >= lengths.of(row / sequence_rows);
  }

  /// How many rows a call has to read or write.
  [[nodiscard]] int64_t used_rows() const {
    if (sequence_rows == 0) return rows - nan_rows - idle_rows;
    int64_t used = 0;
    for (int64_t sequence = 0; sequence < rows / sequence_rows; ++sequence)
      used += lengths.of(sequence);
    return used * (sequence_rows / lengths.capacity);
  }

  /// The number of an element, counting row by row with no padding.
  [[nodiscard]] HARNESS_PORTABLE int64_t index_of(Position at) const {
    return values.transposed ? at.col * cols + at.row : at.row * cols + at.col;
  }

  /// The bits in a slot.
  [[nodiscard]] HARNESS_PORTABLE uint32_t bits(int64_t slot) const {
    if (bytes_of(dtype) == 4) return static_cast<const uint32_t*>(buffer)[slot];
    if (bytes_of(dtype) == 2) return static_cast<const uint16_t*>(buffer)[slot];
    return static_cast<const uint8_t*>(buffer)[slot];
  }

  /// The value of an element.
  [[nodiscard]] HARNESS_PORTABLE float value(int64_t row, int64_t col) const {
    return decode(dtype, bits(first + row * ld + col));
  }

  /// The bits at a position before the call: NaN wherever a kernel has no business reading.
  [[nodiscard]] HARNESS_PORTABLE uint32_t initial_bits(Position at) const {
    if (!contains(at) || values.nan || is_unused(at.row)) {
      return 0xffffffff >> (32 - 8 * bytes_of(dtype));
    }
    if (words != nullptr) return words[at.col];
    if (dtype == DType::kWord && lengths.kind != Lengths::Kind::kFull) return lengths.given(at.col);
    const uint64_t x = mix(values.key + index_of(at));
    if (dtype == DType::kWord) return static_cast<uint32_t>(x);
    if (holds_scales) {
      // From 1/2 to 4. Among integers they are powers of two, which leave nothing to round.
      const float fraction =
          values.data == Data::kIntegers ? 0 : static_cast<float>(x >> 41) * 0x1p-23F;
      return encode(dtype, ldexpf(1 + fraction, static_cast<int>(x % 3) - 1));
    }
    if (values.data == Data::kIntegers) return encode(dtype, static_cast<float>(x % 9) - 4);

    // Four uniform numbers add up to nearly a normal one.
    const uint64_t y = mix(x);
    const uint64_t sum = (x >> 32) + (x & 0xffffffff) + (y >> 32) + (y & 0xffffffff);
    constexpr float kToUnitVariance = 1.7320508F * 0x1p-32F;
    float value = static_cast<float>(static_cast<int64_t>(sum) - (1LL << 33)) * kToUnitVariance;
    if (values.data == Data::kPositive) value = fabsf(value);
    if (role != Role::kInput) return encode(dtype, value);
    if (values.data == Data::kScaledRows) {
      const uint64_t line = mix(~values.key + (summed_down ? at.col : at.row));
      value = ldexpf(value, static_cast<int>(line % 49) - 24);
    }
    return encode(dtype, value * values.scale);
  }

  /// Writes a worker's share of the initial bits.
  HARNESS_PORTABLE void fill(Worker worker) const {
    for (int64_t index = worker.index; index < used_slots(); index += worker.count) {
      const int64_t slot = used_slot(index);
      const uint32_t initial = initial_bits(position_of(slot));
      if (bytes_of(dtype) == 4) {
        static_cast<uint32_t*>(buffer)[slot] = initial;
      } else if (bytes_of(dtype) == 2) {
        static_cast<uint16_t*>(buffer)[slot] = static_cast<uint16_t>(initial);
      } else {
        static_cast<uint8_t*>(buffer)[slot] = static_cast<uint8_t>(initial);
      }
    }
  }
};

}  // namespace harness
