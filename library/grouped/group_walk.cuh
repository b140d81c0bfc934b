// SPDX-License-Identifier: MIT
/// @file
/// Finds a tile's group with a scan over the groups' tiles. A persistent block's tiles come in
/// rising order, so the search goes on from where it stopped, and reads each end only once.
#pragma once

#include <cuda_runtime.h>

#include "scan.cuh"

namespace gemm_steps::tuned {

/// One group.
struct Group {
  int index;       ///< The rows past the last group count as one more group.
  int first_row;   ///< Where it starts.
  int rows;        ///< How many it has.
  int first_item;  ///< The items of all earlier groups.
};

/// Holds 32 groups at a time, one in each lane. A whole warp uses it together.
class GroupWalk {
 public:
  /// The groups cut `rows` rows. Nothing is read yet.
  __device__ GroupWalk(const int* ends, int groups, int rows)
      : ends_(ends), groups_(groups), rows_(rows) {}

  /// Each group has `count(rows)` items of work, and all items are numbered in turn. Finds the
  /// group of `item`, which must not be less than in the last call. Returns false if there is none.
  template <typename Count>
  __device__ bool find(int item, Count count, Group& group) {
    while (item >= of_lane(31, end_item_)) {
      if (next_ > groups_) return false;
      load_next(count);
    }
    const int lane = __ffs(__ballot_sync(~0u, item < end_item_)) - 1;
    const int rows = of_lane(lane, my_rows_);
    group = {next_ - 32 + lane, of_lane(lane, end_row_) - rows, rows,
             of_lane(lane, end_item_) - count(rows)};
    return true;
  }

 private:
  __device__ static int of_lane(int lane, int value) { return __shfl_sync(~0u, value, lane); }

  template <typename Count>
  __device__ void load_next(Count count) {
    const int lane = threadIdx.x % 32;
    const int start = of_lane(31, end_row_);
    const int asked = next_ + lane < groups_ ? ends_[next_ + lane] : rows_;
    end_row_ = running_max(min(max(asked, start), rows_));
    const int before = __shfl_up_sync(~0u, end_row_, 1);
    my_rows_ = end_row_ - (lane == 0 ? start : before);
    end_item_ = of_lane(31, end_item_) + running_sum(count(my_rows_));
    next_ += 32;
  }

  const int* ends_;
  int groups_;
  int rows_;
  int next_ = 0;      // the first group that has not been read
  int my_rows_ = 0;   // of this lane's group
  int end_row_ = 0;   // the row after its last,
  int end_item_ = 0;  // and the item after its last
};

}  // namespace gemm_steps::tuned
