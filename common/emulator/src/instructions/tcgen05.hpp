// SPDX-License-Identifier: MIT
// What the instructions with a .cta_group have in common.
#pragma once

#include "decoder.hpp"

namespace emulator {

// How many blocks take part: 1 or 2.
unsigned take_block_count(Decoder& decoder);

// The other block of a thread's pair. Their ranks differ in the lowest bit.
Block& peer_of(const Thread& thread, Place place);

}  // namespace emulator
