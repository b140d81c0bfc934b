// SPDX-License-Identifier: MIT
/// @file
/// Runs a launcher whose kernels are interpreted on the CPU, and says what they did.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/cards/cards.hpp"

/// The CPU emulator. It has one set of state per process: use it from one thread at a time.
namespace emulator {

/// Zeroed memory, aligned as `cudaMalloc` aligns it. Pages cost nothing until they are touched.
/// Throws `std::bad_alloc`.
std::shared_ptr<std::byte> allocate(std::size_t bytes);

/// Host memory that kernels may use as global memory. Any other address is out of bounds, and so
/// is the padding between the rows.
struct Matrix {
  std::string name;               ///< What messages call it, such as "A".
  const void* data = nullptr;     ///< The first element.
  std::size_t rows = 0;           ///< Number of rows.
  std::size_t cols = 0;           ///< Elements in a row.
  std::size_t ld = 0;             ///< Elements from one row to the next; at least `cols`.
  std::size_t element_bytes = 1;  ///< Size of an element.
  bool writable = false;          ///< Whether kernels may write it.
};

/// A place in a source file. The line is 0 if it is not known.
struct SourceLine {
  std::string file;  ///< The path as the compiler saw it.
  int line = 0;      ///< Counted from 1.
};

/// One instruction of a kernel, as `Options::mutate` sees it.
struct PtxInstruction {
  std::string function;   ///< The mangled name of the kernel or device function that holds it.
  std::size_t index = 0;  ///< Its place in that function, counted from 0.
  /// Its own line, and then that of each call through which it was inlined.
  std::vector<SourceLine> lines;
  std::string text;  ///< Such as "@%p1 bar.sync 0", with no semicolon.
};

struct Counts;
struct Launch;
class Witness;

/// What a `tcgen05.mma` did. Its opcode does not say.
struct Tcgen05Product {
  std::uint64_t multiply_adds = 0;  ///< In both blocks, if it is a pair's.
  /// Whether its block has other sums, whose loads the thread has not waited for.
  bool beside_an_epilogue = false;
};

/// One instruction that a warp has just run, as `Options::observe` sees it.
struct Executed {
  std::string_view opcode;                   ///< With its modifiers, such as "ld.global.v4.f32".
  std::span<const std::uint32_t> registers;  ///< A number for each operand, in the text's order.
  std::uint64_t block = 0;                   ///< The block's number, x fastest.
  int warp = 0;                              ///< The warp's number in its block.
  int lanes = 0;                             ///< How many lanes ran it.
  /// What nobody has waited for yet: the warp's `cp.async` groups, and the block's mbarriers that
  /// TMA loads report to.
  int stages_in_flight = 0;
  const Counts* counts = nullptr;  ///< Of the launch so far, under `Options::count`.
  bool wgmma_in_flight = false;    ///< Whether the warp has a batch that it has not waited for.
  Tcgen05Product product{};        ///< All zeros unless it is a `tcgen05.mma`.
};

/// The most that a launcher can allocate, on any card.
constexpr std::size_t kDeviceBytes = std::size_t{4} << 30;

/// For `Options::only_blocks`: launches are checked and listed, and nothing runs.
constexpr std::uint64_t kNoBlock = ~std::uint64_t{0};

/// The GPU to imitate, and how much to record.
struct Options {
  cards::Card card = cards::emulated();  ///< Its limits hold, and the runtime reports its figures.
  int failing_allocation = -1;  ///< Which of the launcher's allocations fails, counted from 0.
  bool memory_pools = true;     ///< Whether `cudaMallocAsync` works. On some vGPUs it does not.
  bool count = false;           ///< Fill `Result::total` and `Result::lines`. Slower.
  std::size_t trace_limit = 0;  ///< Keep this many requests in `Result::trace`.
  /// Run only these blocks of each launch (x fastest), with their clusters. Empty means all.
  std::vector<std::uint64_t> only_blocks;
  /// Whether to stop at a rule that GPUs forgive in practice. If not, it gives a warning.
  bool strict = true;
  /// Whether ptxas builds each file that launches a kernel, which takes as long as compiling it.
  /// Only then are a kernel's registers known.
  bool asks_ptxas = false;
  /// Whether to follow the values that nothing has set, and stop when a result is made of one.
  /// Slower.
  bool follows_unset = false;
  /// Whether fresh device memory holds ordinary numbers, as a GPU's may. If not, it holds NaN.
  bool stale_memory = false;
  /// Whether what the launcher has not freed stays for its next run.
  bool keeps_allocations = false;
  /// Whether an allocation past kDeviceBytes stops the run. If not, it fails as on a full GPU.
  bool stops_when_full = false;
  /// CPU time after which a block counts as stuck. It is multiplied by the millions of elements in
  /// global memory, if there are more than one.
  double seconds_per_block = 10;
  double launcher_seconds = 3;   ///< CPU time that the launcher may spend in its own code.
  double seconds = 600;          ///< CPU time after which the whole run is stopped.
  const void* stream = nullptr;  ///< The stream that the launcher was given.
  /// If set, it sees each instruction of a kernel before that is decoded, and may change the text.
  /// An empty text leaves the instruction out.
  std::function<void(PtxInstruction&)> mutate = nullptr;
  /// If not empty, it names that change, and the next run with this name need not decode again.
  std::string mutation{};
  std::function<void(const Executed&)> observe = nullptr;  ///< If set, it sees all that is run.
  /// If set, it is told of the running launch whenever some more of its blocks have ended.
  std::function<void(const Launch&)> progress = nullptr;
  Witness* witness = nullptr;  ///< If set, it chooses the blocks: see witness.hpp.
};

/// The kinds of bug that stop a run.
enum class FaultKind : std::uint8_t {
  kOutOfBounds,         ///< Outside a matrix or an array, or a write to an input.
  kMisaligned,          ///< An address that is not a multiple of the access's width.
  kRace,                ///< Two accesses to the same memory with nothing to order them.
  kUnwritten,           ///< A read of shared memory that nothing wrote.
  kNotWaitedFor,        ///< A use of something that asynchronous work still owns.
  kDeadlock,            ///< A barrier or a wait that can never complete.
  kIllegalInstruction,  ///< One that is not modelled, or one with illegal operands.
  kTimeout,             ///< Past a time limit of `Options`.
  kCrash,               ///< A signal, a trap, a failed assertion or a call of `exit`.
  kUnset,               ///< A result that is made of a value which nothing has set.
  kDoesNotBuild,        ///< ptxas refuses the file.
  kTooLarge,            ///< Past a limit of the emulator's.
  kNeverFreed,          ///< Tensor memory that a block still has when it exits.
};

/// The first bug that a run met.
struct Fault {
  FaultKind kind{};     ///< What sort of bug.
  SourceLine where;     ///< The line that met it.
  std::string message;  ///< One line, whole: "file:line: kind: the threads and what they did".
};

/// Where an access goes.
enum class Space : std::uint8_t { kGlobal, kShared };

/// What makes an access.
enum class Instruction : std::uint8_t {
  kPlain,      ///< An ordinary load, store or atomic.
  kMatrix,     ///< `ldmatrix` or `stmatrix`; a lane's address is that of a 16-byte row.
  kAsyncCopy,  ///< Either end of a `cp.async`.
  kBulk,       ///< TMA or a tensor core. It has no lanes, so it adds to no count of requests.
};

/// One memory instruction of the source.
struct Site {
  SourceLine where;           ///< Its line.
  SourceLine caller;          ///< The line that called the device function that holds it, if any.
  Space space{};              ///< Global or shared.
  Instruction instruction{};  ///< What makes it.
  bool store = false;         ///< Whether it writes.
  int width = 0;              ///< Bytes per lane; 0 for `kBulk`.
};

/// Memory traffic. A request is one instruction run by one warp.
struct Counts {
  std::uint64_t global_requests = 0;     ///< Requests to global memory.
  std::uint64_t global_sectors = 0;      ///< The 32-byte sectors that those requests touched.
  std::uint64_t global_lines = 0;        ///< The 128-byte cache lines that they touched.
  std::uint64_t global_load_bytes = 0;   ///< 32 for each sector read, plus what TMA read.
  std::uint64_t global_store_bytes = 0;  ///< 32 for each sector written, plus what TMA wrote.
  std::uint64_t shared_requests = 0;     ///< Requests to shared memory.
  std::uint64_t shared_wavefronts = 0;   ///< Passes over the banks; one per 128 bytes of `kBulk`.
  std::uint64_t ideal_wavefronts = 0;    ///< The same, had there been no bank conflict.
  int worst_conflict = 0;  ///< Most words asked of one bank at once: 1 is none, 0 is no request.
  std::uint64_t instructions = 0;  ///< PTX instructions run by warps. Of a line: its accesses only.
  std::uint64_t active_lanes = 0;  ///< The lanes that ran those: 32 for each if none was idle.
};

/// The traffic of one instruction of the source.
struct LineCounts {
  Site site;      ///< The instruction.
  Counts counts;  ///< Its traffic, over all the blocks that ran.
};

/// One request, lane by lane.
struct WarpAccess {
  Site site;                ///< The instruction.
  std::size_t launch = 0;   ///< Index into `Result::launches`.
  std::uint64_t block = 0;  ///< The block's number, x fastest.
  int warp = 0;             ///< The warp's number in its block.
  std::string array;        ///< The name of the `Matrix` or of the `__shared__` variable.
  std::uint32_t lanes = 0;  ///< Bit i is set if lane i took part.
  std::array<std::int64_t, 32> offsets{};  ///< Bytes from the start of `array`, which is in bank 0.
};

/// The blocks of a grid or a cluster, or the threads of a block.
inline std::uint64_t volume(const std::array<unsigned, 3>& size) {
  return std::uint64_t{size[0]} * size[1] * size[2];
}

/// One kernel launch.
struct Launch {
  std::string kernel;                    ///< The kernel's name, without template arguments.
  std::array<unsigned, 3> grid{};        ///< Blocks in x, y and z.
  std::array<unsigned, 3> block{};       ///< Threads in x, y and z.
  std::array<unsigned, 3> cluster{};     ///< Blocks of a cluster in x, y and z.
  std::size_t static_shared_bytes = 0;   ///< The `__shared__` variables that it uses.
  std::size_t dynamic_shared_bytes = 0;  ///< As given at the launch.
  const void* stream = nullptr;          ///< As given at the launch.
  std::uint64_t blocks_run = 0;          ///< Less than the grid under `Options::only_blocks`.
  Counts counts;                         ///< The traffic of those blocks, under `Options::count`.
  bool blocks_cooperate = false;         ///< Whether it has atomics or flags in global memory.
  std::string symbol;                    ///< The kernel's mangled name.
  std::string_view ptx;  ///< The PTX of its whole file, which lasts as long as the program.
};

/// What a run did.
struct Result {
  int status = 0;              ///< The launcher's `cudaError_t`, with CUDA's own numbers.
  std::string status_name;     ///< Such as "cudaErrorInvalidValue".
  std::optional<Fault> fault;  ///< If set, the run stopped there.
  /// The forgiven rules that it broke, a line for each place, in the form of a fault's message.
  std::vector<std::string> warnings;
  std::vector<Launch> launches;   ///< In order.
  Counts total;                   ///< Over all launches.
  std::vector<LineCounts> lines;  ///< In order of file and line.
  std::vector<WarpAccess> trace;  ///< Each warp's requests are in the order that it made them.
  std::size_t scratch_bytes = 0;  ///< The most memory that the launcher held at once.
  std::size_t leaked_bytes = 0;   ///< What it allocated in this run, and did not free.
  /// The first use of another stream than `Options::stream`, or the first call that synchronizes.
  /// Empty if there was none. The work still runs.
  std::string stream_misuse;
  /// Why the last refused tensor map was refused. A launcher may well do without it.
  std::string tensor_map_failure;
  /// Why the first refused launch was refused, even if the launcher never asked. Empty if none was.
  std::string launch_failure;
  std::map<std::string, std::vector<LineCounts>> lines_by_kernel;  ///< `lines`, for each name.
  std::optional<int> exit_status;  ///< What the launcher gave to `exit`, if that ended the run.
};

/// Calls `launcher`, which returns a `cudaError_t` as an int. Its kernels run as it launches them.
Result run(const std::vector<Matrix>& matrices, const std::function<int()>& launcher,
           const Options& options = {});

/// What no run has reached, in this process or in any that it has forked since its first launch.
struct Unreached {
  std::vector<std::string> kernels;  ///< Never launched. The names have their template arguments.
  std::vector<SourceLine> lines;     ///< In the other kernels, in order of file and line.
};

/// The same for the file of a launch.
Unreached unreached_beside(const Launch& launch);

}  // namespace emulator
