// SPDX-License-Identifier: MIT
/// @file
/// Which block takes which queries and keys. The heads of Q that share a head of K and V are packed
/// into one matrix of *rows*, so that a block reads each key once for all of them. Row r is query
/// r / group of head r % group. The keys of a tile of rows may be *split* among several blocks.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "include/attention.cuh"
#include "include/attention/heads.cuh"
#include "include/attention/visible.cuh"
#include "include/matrix.cuh"
#include "include/tiles/divisor.cuh"

namespace gemm_steps::tuned::split_keys {

/// One head of K and V in one sequence, with the heads of Q that share it.
struct Group {
  int sequence;  ///< Which sequence of the batch.
  int key_head;  ///< Which head of K and V.
};

/// What a job is.
struct Place {
  Group group;  ///< Whose rows it takes.
  int row0;     ///< The first of them.
  int rows;     ///< How many.
  int split;    ///< Which part of their keys.
};

/// The keys from `begin` up to `end`. There may be none.
struct KeyRange {
  int begin;  ///< A multiple of the tile's keys.
  int end;    ///< One past the last.
};

/// Divides `index` by `by`, and returns the remainder.
__device__ inline int take_digit(int& index, const Divisor& by) {
  const int before = index;
  index = by.quotient(before);
  return before - index * by.value;
}

/// A call, cut up for a grid of blocks.
template <typename T>
struct Work {
  Attention<T> args;  ///< With `key_heads` filled in. No size but `keys` is 0.
  Divisor group;      ///< The heads of Q for each head of K.
  Divisor key_heads;  ///< The heads of K.
  Divisor rows;       ///< A group's rows.
  Divisor row_tiles;  ///< The tiles that they make.
  Divisor splits;     ///< The blocks that share the keys of one tile of rows.

  /// For tiles of `tile_rows` rows.
  Work(const Attention<T>& x, int tile_rows, int split_count)
      : args(x),
        group(x.heads / x.key_heads),
        key_heads(x.key_heads),
        rows(group.value * x.queries),
        row_tiles(ceil_div(rows.value, tile_rows)),
        splits(split_count) {}

  /// How many jobs there are. Each is one split of one tile of rows.
  [[nodiscard]] __host__ __device__ int jobs() const {
    return args.batch * key_heads.value * row_tiles.value * splits.value;
  }

  /// The rows of all groups.
  [[nodiscard]] __host__ __device__ int all_rows() const {
    return args.batch * key_heads.value * rows.value;
  }

  /// The group with this number.
  __device__ Group group_at(int index) const {
    const int key_head = take_digit(index, key_heads);
    return {index, key_head};
  }

  /// A row's number among all_rows().
  __device__ int number_of(Group of, int row) const {
    return (of.sequence * key_heads.value + of.key_head) * rows.value + row;
  }

  /// A job's place. The tiles of a group run together, and find each other's keys in L2. The
  /// last tile comes first, because under a causal mask it has the most keys.
  template <int kTileRows>
  __device__ Place place(int index) const {
    const int split = take_digit(index, splits);
    const int row0 = (row_tiles.value - 1 - take_digit(index, row_tiles)) * kTileRows;
    return {group_at(index), row0, min(kTileRows, rows.value - row0), split};
  }

  /// Where a row of Q or of the output starts.
  template <typename Element>
  __device__ Element* row_of(const Heads<Element>& tensor, Group of, int row) const {
    const int head = of.key_head * group.value + take_digit(row, group);
    return &head_of(tensor, of.sequence, head, args.queries, args.depth).at(row, 0);
  }

  /// What a sequence's queries see. This reads its length, if the call has lengths.
  __device__ Visible visible(int sequence) const {
    int length = args.keys;
    if (args.key_lengths != nullptr) length = max(0, min(length, args.key_lengths[sequence]));
    return {args, length};
  }

  /// A block's part of the keys that its rows see. Each sequence is split by its own length.
  template <int kTileKeys>
  __device__ KeyRange keys_of(Place at, Visible seen) const {
    const int keys = max(0, seen.by(group.quotient(at.row0 + at.rows - 1)));
    const int tiles = ceil_div(keys, kTileKeys);
    const int each = splits.quotient(tiles);
    const int longer = tiles - each * splits.value;  // so many splits take one tile more
    const auto start = [&](int split) { return (split * each + min(split, longer)) * kTileKeys; };
    return {start(at.split), min(keys, start(at.split + 1))};
  }
};

}  // namespace gemm_steps::tuned::split_keys
