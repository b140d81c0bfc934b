// SPDX-License-Identifier: MIT
// Happens-before, by vector clocks. Every access to memory is stamped with who made it and
// when. Barriers and waits pass on knowledge of those stamps, and two accesses are ordered if the
// maker of the second knows the stamp of the first. So a race is found whatever the schedule.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace emulator {

using Time = std::uint32_t;
using Agent = std::uint32_t;  // a thread, or a stream of asynchronous work
constexpr Agent kNoAgent = ~Agent{0};

struct Stamp {
  Agent agent = 0;
  Time time = 0;  // 0 is "never"
};

// For each agent, the time up to which its accesses are known to be over. Threads that passed the
// same barrier share one copy, which is what keeps barriers cheap.
class Knowledge {
 public:
  [[nodiscard]] bool covers(Stamp stamp) const { return stamp.time <= time_of(stamp.agent); }
  [[nodiscard]] Time time_of(Agent agent) const { return agent < view_.size() ? view_[agent] : 0; }
  void learn(const Knowledge& other);
  void learn(Stamp stamp);
  [[nodiscard]] bool equals(const Knowledge& other) const;
  bool operator==(const Knowledge& other) const { return times_ == other.times_; }  // one copy

 private:
  friend class KnowledgePool;
  using Times = std::vector<Time>;

  std::shared_ptr<const Times> times_;
  std::span<const Time> view_;  // of *times_, one step nearer
};

// Collects what the threads that arrive at a barrier know, for those that leave it.
class KnowledgePool {
 public:
  void add(const Knowledge& knowledge);
  void add(Stamp stamp);
  void forget_from(Agent first);
  [[nodiscard]] Knowledge total() const;
  [[nodiscard]] bool covers(Stamp stamp) const {
    return stamp.agent < times_.size() && stamp.time <= times_[stamp.agent];
  }

 private:
  Knowledge::Times times_;
  Knowledge last_added_;
};

}  // namespace emulator
