// SPDX-License-Identifier: MIT
// tcgen05.mma for 16-bit operands in shared memory and FP32 sums, and its commit.
#include <algorithm>
#include <bit>

#include "../faults.hpp"
#include "descriptors.hpp"
#include "fragments.hpp"
#include "mbarriers.hpp"
#include "tcgen05.hpp"

namespace emulator {
namespace {

constexpr unsigned kProductDepth = 16;
constexpr unsigned kMostSide = 256;

unsigned bits_of(Bits word, unsigned first, unsigned count) {
  return static_cast<unsigned>(word >> first & low_bits(count));
}

// Fails unless a descriptor's field is one that the hardware and the emulator both take.
struct DescriptorCheck {
  const Thread& thread;
  Place place;
  const char* which;

  template <class... Parts>
  void operator()(bool is_right, const Parts&... otherwise) const {
    if (is_right) return;
    fail(FaultKind::kIllegalInstruction, place, name_of(thread), " gives tcgen05.mma a bad ", which,
         ": ", otherwise...);
  }
};

Descriptor checked_descriptor(Bits bits, const DescriptorCheck& require) {
  const unsigned swizzle = bits_of(bits, 61, 3);
  require(bits_of(bits, 46, 3) == 1, "bits 46 to 48 must hold 1, where wgmma's hold 0");
  require(bits_of(bits, 53, 8) == 0, "bits 53 to 60 must be 0");
  require(swizzle != 1, "the emulator does not model the swizzle with atoms of 32 bytes");
  require(swizzle % 2 == 0, "there is no swizzle ", swizzle);
  require(bits_of(bits, 49, 4) == 0,
          "the emulator does not model a base offset or absolute strides");
  return Descriptor(bits);
}

// What the instruction descriptor says.
struct Product {
  unsigned m, n;
  Type a_type, b_type;
  bool a_is_k_major, b_is_k_major;
  bool negates;

  Product(Bits bits, unsigned blocks, const DescriptorCheck& require)
      : m(16 * bits_of(bits, 24, 5)),
        n(8 * bits_of(bits, 17, 6)),
        a_type(bits_of(bits, 7, 3) == 0 ? kF16 : kBf16),
        b_type(bits_of(bits, 10, 3) == 0 ? kF16 : kBf16),
        a_is_k_major(bits_of(bits, 15, 1) == 0),
        b_is_k_major(bits_of(bits, 16, 1) == 0),
        negates(bits_of(bits, 13, 1) != bits_of(bits, 14, 1)) {
    require(
        bits_of(bits, 2, 2) + bits_of(bits, 6, 1) + bits_of(bits, 23, 1) + bits_of(bits, 29, 1) ==
            0,
        "bits 2, 3, 6, 23 and 29 must be 0");
    require(bits_of(bits, 4, 2) == 1,
            "the emulator models only FP32 sums, for which bits 4 and 5 hold 1");
    require(bits_of(bits, 7, 3) <= 1 && bits_of(bits, 10, 3) <= 1,
            "the type of A and of B must be 0 for FP16, or 1 for BF16");
    require(m == 64 * blocks || m == 128 * blocks, "M is ", m, ", and must be ", 64 * blocks,
            " or ", 128 * blocks);
    require(n > 0 && n <= kMostSide && n % (8 * blocks) == 0, "N is ", n,
            ", and must be a multiple of ", 8 * blocks, " up to ", kMostSide);
  }
};

// Writes one block's rows of a product to its tensor memory. With 128 rows, each has a lane. With
// 64, a lone block uses half of each warp's lanes, and a block of a pair folds its rows in two.
void put_sums(const Thread& thread, Block& block, Patch all, const float* sums, bool paired,
              bool adds) {
  TensorMemory& memory = block.tensor_memory;
  const bool folds = all.lanes == 64 && paired;
  const bool spreads = all.lanes == 64 && !paired;
  const unsigned width = folds ? all.columns / 2 : all.columns;
  for (unsigned first_row = 0; first_row < all.lanes; first_row += TensorMemory::kGroupLanes) {
    for (unsigned first_col = 0; first_col < all.columns; first_col += width) {
      const unsigned lane =
          all.lane + (spreads ? 2 * first_row : first_row) + (first_col / width * 64);
      memory.write(thread, {lane, TensorMemory::kGroupLanes, all.column, width}, thread.products,
                   adds);
      for (unsigned row = 0; row < TensorMemory::kGroupLanes; ++row) {
        std::uint32_t* words = memory.row(lane + row) + all.column;
        const float* more = &sums[((first_row + row) * all.columns) + first_col];
        for (unsigned col = 0; col < width; ++col) {
          words[col] = std::bit_cast<std::uint32_t>(
              (adds ? std::bit_cast<float>(words[col]) : 0.0F) + more[col]);
        }
      }
    }
  }
}

// In a pair, each block has half of A's rows, half of B's columns, and the sums of its own rows.
void start_product(Thread& thread, const Op& op, unsigned block_count) {
  static std::array<float, kMostSide * kProductDepth> left;
  static std::array<float, kMostSide * kProductDepth> right;
  static std::array<float, kMostSide * kMostSide / 2> sums;
  const auto operand = [&](std::size_t i) {
    return thread.warp->address(op.operands[i], thread.lane());
  };
  const Descriptor a = checked_descriptor(operand(1), {thread, op.place, "descriptor of A"});
  const Descriptor b = checked_descriptor(operand(2), {thread, op.place, "descriptor of B"});
  const Product product(operand(3), block_count, {thread, op.place, "instruction descriptor"});
  const unsigned rows = product.m / block_count;
  const unsigned cols = product.n / block_count;
  for (std::size_t i = 4; i + 1 < op.operands.size(); ++i) {
    DescriptorCheck{thread, op.place, "mask"}(
        bits_of(operand(i), 0, 32) == 0, "the emulator does not model lanes that are left out");
  }
  const Patch patch = Patch::at(static_cast<std::uint32_t>(operand(0)), rows, product.n);
  DescriptorCheck{thread, op.place, "address"}(
      patch.lane == 0 || (patch.lane == 16 && product.m == 64), "the sums cannot start at lane ",
      patch.lane);

  std::vector<Block*> blocks{thread.block};
  if (block_count == 2) {
    Block& peer = peer_of(thread, op.place);
    blocks.insert(peer.rank % 2 == 0 ? blocks.begin() : blocks.end(), &peer);
  }
  start_work(thread.products, thread, "tcgen05.mma", op.place);
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const OperandReader reader{{&thread}, *blocks[i], thread.products};
    reader.read({a, product.a_type, product.a_is_k_major, rows, kProductDepth},
                &left[i * rows * kProductDepth], kProductDepth, 1);
    reader.read({b, product.b_type, product.b_is_k_major, cols, kProductDepth}, &right[i * cols], 1,
                product.n);
    for (const Descriptor& each : {a, b})
      require_fence_after_wait(thread, op.place,
                               blocks[i]->shared.last_write(each.chunk(0, 0, true)));
  }
  if (machine.options.observe) {
    machine.latest_product = {std::uint64_t{product.m} * product.n * kProductDepth,
                              thread.block->tensor_memory.has_sums_to_load(thread, patch)};
  }
  if (product.negates) std::ranges::transform(right, right.begin(), std::negate{});
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    multiply(&left[i * rows * kProductDepth], right.data(), rows, product.n, kProductDepth,
             sums.data());
    put_sums(thread, *blocks[i], patch, sums.data(), block_count == 2,
             thread.warp->test(op.operands.back(), thread.lane()));
  }
}

// "sums, a, b, instruction descriptor, a mask of lanes or nothing, whether to add to the sums".
Run decode_product(Decoder& d) {
  const unsigned blocks = take_block_count(d);
  d.require(d.take("kind::f16"), "only .kind::f16 is modelled");
  const std::size_t mask = d.length(4) > 1 ? d.length(4) : 0;
  d.require(d.op.operands.size() == 5 + mask, "the operands that scale or pick are not modelled");
  d.require(d.op.operands[1].high != kZeroRow, "an A in tensor memory is not modelled");
  return [blocks](Warp& warp, const Op& op, Lanes lanes) {
    for (const unsigned lane : Each{lanes}) start_product(warp.threads[lane], op, blocks);
  };
}

// The arrival comes when the thread's products so far are done. Its block must last until then.
void report_products(Thread& thread, Bits address, Place place) {
  Mbarrier& barrier = find_mbarrier(thread, address, place);
  Block& owner = locate_shared(thread, address).block;
  if (&owner != thread.block) owner.visits[thread.products.stamp.agent] = thread.products;
  thread.release(barrier.pool);
  barrier.report(thread.products.stamp);
  arrive(barrier, thread, 1, place);
}

// "mbarrier, the blocks that have it".
Run decode_product_commit(Decoder& d) {
  take_block_count(d);
  d.ignore({"mbarrier::arrive::one", "b64"});
  const bool multicast = d.take("multicast::cluster");
  const Bits window = d.take_space() == StateSpace::kGeneric ? kSharedWindow : 0;
  d.expect(multicast ? 2 : 1);
  return [=](Warp& warp, const Op& op, Lanes lanes) {
    for (const unsigned lane : Each{lanes}) {
      Thread& thread = warp.threads[lane];
      const Bits address = warp.address(op.operands[0], lane) - window;
      start_work(thread.products, thread, "tcgen05.mma", op.place);
      if (!multicast) report_products(thread, address, op.place);
      for (const unsigned rank : Each{multicast ? warp.word(op.operands[1], lane) & 0xFFFF : 0})
        report_products(thread, same_place_in(thread, rank, address, op.place), op.place);
    }
  };
}

}  // namespace

InstructionSet tcgen05_mma_instructions() {
  return {{"tcgen05.mma", decode_product}, {"tcgen05.commit", decode_product_commit}};
}

}  // namespace emulator
