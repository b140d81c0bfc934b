// SPDX-License-Identifier: MIT
#include "control.hpp"

#include <algorithm>
#include <cstring>

#include "../access.hpp"
#include "../faults.hpp"
#include "../final_checks.hpp"
#include "../scheduler.hpp"
#include "barriers.hpp"
#include "decoder.hpp"
#include "warp.hpp"

namespace emulator {
namespace {

void copy_local(Thread& thread, Bits to, Bits from, std::size_t bytes, Place place) {
  if (bytes == 0) return;
  const auto size = static_cast<std::uint32_t>(bytes);
  std::memmove(reach_local(thread, {to, size, true, place}),
               reach_local(thread, {from, size, false, place}), bytes);
}

void enter(Warp& warp, const Op& op, unsigned lane, const Routine& routine) {
  Thread& thread = warp.threads[lane];
  const std::size_t start = round_up(thread.stack.size() + 1, kFrameAlignment);
  if (start + routine.frame_bytes > kMaxStackBytes) {
    fail(FaultKind::kCrash, op.place, name_of(thread), " overflows its stack, ",
         thread.calls.size(), " calls deep");
  }
  Call call{&routine, warp.next, thread.stack.size(), 0, {}};
  thread.stack.resize(start + routine.frame_bytes);
  fill_unset(thread.stack.data() + start, routine.frame_bytes);
  if (routine.results != 0) call.result = warp.address(op.operands[1], lane);
  for (std::size_t i = routine.results; i < routine.slots.size(); ++i) {
    const auto [offset, bytes] = routine.slots[i];
    copy_local(thread, kStackStart + start + offset, warp.address(op.operands[i + 1], lane), bytes,
               op.place);
  }
  if (std::ranges::find(thread.calls, &routine, &Call::routine) != thread.calls.end()) {
    for (const std::uint32_t row : routine.rows) call.saved.push_back(warp.rows[row][lane]);
  }
  warp.set(routine.frame, lane, kStackStart + start);
  thread.calls.push_back(std::move(call));
}

// Returns where the lane goes on.
std::uint32_t leave_call(Warp& warp, const Op& op, unsigned lane) {
  Thread& thread = warp.threads[lane];
  const Call call = std::move(thread.calls.back());
  thread.calls.pop_back();
  const Routine& routine = *call.routine;
  if (routine.results != 0) {
    copy_local(thread, call.result, warp.get(routine.frame, lane), routine.slots[0].bytes,
               op.place);
  }
  for (std::size_t i = 0; i < call.saved.size(); ++i)
    warp.rows[routine.rows[i]][lane] = call.saved[i];
  thread.stack.resize(call.stack_bytes);
  return call.return_to;
}

void end_threads(Warp& warp, const Op& op, Lanes lanes) {
  sleep(warp, op, lanes, nullptr);
  warp.alive &= ~lanes;
  for (const unsigned lane : Each{lanes}) on_thread_exit(warp.threads[lane]);
  leave_barriers(warp, lanes);
  run_gathered(warp);
}

void return_from_function(Warp& warp, const Op& op, Lanes lanes) {
  if (warp.threads[first_of(lanes)].calls.empty()) {
    end_threads(warp, op, lanes);
    return;
  }
  for (const unsigned lane : Each{lanes}) jump(warp, 1U << lane, leave_call(warp, op, lane));
  warp.choose_at = 0;
}

Run decode_return(Decoder& d) {
  d.ignore({"uni"});
  d.op.goes_on = false;
  return d.name == "exit" ? end_threads : return_from_function;
}

// nvcc leaves nothing else of a WMMA load or store that it can see is of a local array.
Run decode_trap(Decoder& d) {
  d.op.goes_on = false;
  return [wmma = d.symbols.module_includes("/mma.hpp")](Warp& warp, const Op& op, Lanes lanes) {
    fail(FaultKind::kCrash, op.place, name_of(warp.threads[first_of(lanes)]),
         wmma ? " reaches a trap, on or just after this line. Is a local array given to "
                "load_matrix_sync or store_matrix_sync? WMMA can only use shared and global "
                "memory, so nvcc turns such a call into __trap()"
              : " called __trap()");
  };
}

Run decode_sleep(Decoder& d) {
  d.ignore({"u32"});
  return [](Warp& warp, const Op&, Lanes lanes) { note_polling(warp, lanes, false); };
}

// This needs 9.0, but a portable kernel has it only in its build for 9.0. That build stands in for
// the older cards' too, so they must not refuse it.
Run decode_launch_order(Decoder& d) {
  if (d.require_one_of({"wait", "launch_dependents"}) == 1) return do_nothing;
  return [](Warp& warp, const Op&, Lanes lanes) { warp.overlapping &= ~lanes; };
}

// Gives the block's spare registers to the warps that wait for more.
void hand_out_registers(Block& block) {
  std::erase_if(block.short_of_registers, [&block](Warp* warp) {
    const int more = warp->registers_wanted - warp->registers;
    if (more > block.spare_registers) return false;
    block.spare_registers -= more;
    warp->registers = warp->registers_wanted;
    warp->runnable = warp->alive;
    return true;
  });
}

// A block has the registers that it was launched with. What one warp gives up, another may take.
Run decode_set_registers(Decoder& d) {
  d.ignore({"sync", "aligned", "u32"});
  const bool grows = d.require_one_of({"dec", "inc"}) == 1;
  const auto wanted = static_cast<int>(d.term(0).value);
  return whole_warp(d, "setmaxnreg", [=](Warp& warp, const Op& op, Lanes lanes) {
    if (warp.registers == 0) return;  // ptxas was not asked
    if (grows ? wanted < warp.registers : wanted > warp.registers) {
      fail(FaultKind::kIllegalInstruction, op.place, name_of(*warp.threads), " has ",
           warp.registers, " registers, and cannot ", grows ? "grow" : "shrink", " to ", wanted);
    }
    warp.registers_wanted = wanted;
    sleep(warp, op, lanes, "setmaxnreg");
    auto& waiting = warp.block->short_of_registers;
    waiting.insert(grows ? waiting.end() : waiting.begin(), &warp);
    hand_out_registers(*warp.block);
  });
}

}  // namespace

void branch(Warp& warp, const Op& op, Lanes lanes) { jump(warp, lanes, op.targets[0]); }

void branch_by_index(Warp& warp, const Op& op, Lanes lanes) {
  for (const unsigned lane : Each{lanes}) {
    const std::uint32_t index = warp.word(op.operands[0], lane);
    if (index >= op.targets.size())
      fail(FaultKind::kCrash, op.place, name_of(warp.threads[lane]),
           " jumps to a case that does not exist");
    jump(warp, 1U << lane, op.targets[index]);
  }
}

void call(Warp& warp, const Op& op, Lanes lanes) {
  const auto& routines = machine.kernel->routines;
  for (const unsigned lane : Each{lanes}) {
    const auto routine = std::ranges::find(routines.begin() + 1, routines.end(),
                                           warp.get(op.operands[0], lane), &Routine::address);
    if (routine == routines.end() || routine->slots.size() + 1 != op.operands.size()) {
      fail(FaultKind::kCrash, op.place, name_of(warp.threads[lane]),
           " calls through a pointer that leads to no such function");
    }
    enter(warp, op, lane, *routine);
    jump(warp, 1U << lane, routine->entry);
  }
  warp.choose_at = 0;
}

InstructionSet control_instructions() {
  return {{"ret", decode_return},
          {"exit", decode_return},
          {"trap", decode_trap},
          {"brkpt", decode_trap},
          {"nanosleep", decode_sleep},
          {"griddepcontrol", decode_launch_order},
          {"setmaxnreg", decode_set_registers},
          {"pmevent", [](Decoder&) { return Run(do_nothing); }}};
}

}  // namespace emulator
