// SPDX-License-Identifier: MIT
/// @file
/// Which persistent block takes which queries. The blocks that run at one time work on a few
/// neighbouring heads, whose keys and values then stay in L2.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>

#include "../attention.cuh"
#include "../matrix.cuh"
#include "../tiles/divisor.cuh"
#include "visible.cuh"

namespace gemm_steps {

/// One block's queries of one head, with all the keys that they see.
struct Job {
  int sequence;  ///< Which sequence of the batch.
  int head;      ///< Of Q and of the output.
  int key_head;  ///< Of K and of V.
  int query0;    ///< The first query.
  int tiles;     ///< The tiles of keys, from key 0 on. At least 1.
};

/// The jobs of a call. Each block runs `for (int round = 0; jobs.has(round); ++round)`.
///
/// Under a causal mask, later queries make longer jobs. So the jobs of a group of heads are sorted
/// by length, and dealt to the blocks there and back: whoever had the longest job of one round gets
/// the shortest of the next. The groups run up and down in turn, and the last ends on short jobs.
template <int kBlockM, int kBlockN>
class Jobs {
 public:
  /// The host makes one for each launch. No size may be 0, and the jobs must fit in an `int`.
  template <typename T>
  Jobs(const Attention<T>& x, int sm_count)
      : jobs_per_head_(ceil_div(x.queries, kBlockM)),
        count_(x.batch * x.heads * jobs_per_head_),
        blocks_(std::min(count_, sm_count)),
        visible_(x, x.keys),
        heads_(x.heads),
        sharers_(x.heads / x.key_heads),
        // About two rounds. With fewer, some blocks would meet the long jobs of every group.
        group_heads_(x.causal || x.causal_from_end
                         ? std::max(1, (2 * blocks_ + jobs_per_head_ / 2) / jobs_per_head_)
                         : 1),
        group_(group_heads_.value * jobs_per_head_),
        rest_heads_(std::max(1, x.batch * x.heads % group_heads_.value)),
        whole_groups_(count_ / group_.value) {}

  /// The size of the grid.
  [[nodiscard]] int blocks() const { return blocks_; }

  /// The keys that each query sees.
  __device__ Visible visible() const { return visible_; }

  /// Whether this block has a job in that round.
  __device__ bool has(int round) const { return left_after(round) >= 0; }

  /// This block's job in that round.
  __device__ Job operator[](int round) const {
    // Jobs are numbered from the last one dealt. Within a group, the number runs through the heads
    // first, and then through a head's blocks of queries: upwards in even groups, down in odd ones.
    const int group = group_.quotient(left_after(round));
    const int in_group = left_after(round) - group * group_.value;
    const Divisor& group_heads = group < whole_groups_ ? group_heads_ : rest_heads_;
    const int query_block = group_heads.quotient(in_group);
    const int head_in_batch =
        group * group_heads_.value + in_group - query_block * group_heads.value;
    const int sequence = heads_.quotient(head_in_batch);
    const int head = head_in_batch - sequence * heads_.value;
    const int query0 = (group % 2 == 0 ? query_block : jobs_per_head_ - 1 - query_block) * kBlockM;
    const int keys = max(1, visible_.by(query0 + kBlockM - 1));
    return {sequence, head, sharers_.quotient(head), query0, ceil_div(keys, kBlockN)};
  }

 private:
  // A job's number: how many are dealt after it.
  __device__ int left_after(int round) const {
    const int block = blockIdx.x;
    return count_ - 1 - round * blocks_ - (round % 2 == 0 ? block : blocks_ - 1 - block);
  }

  int jobs_per_head_;
  int count_;
  int blocks_;
  Visible visible_;
  Divisor heads_;
  Divisor sharers_;      // the heads of Q for each head of K
  Divisor group_heads_;  // the heads in a group
  Divisor group_;        // and its jobs
  Divisor rest_heads_;   // the heads that make no whole group
  int whole_groups_;
};

}  // namespace gemm_steps
