// SPDX-License-Identifier: MIT
// Checks a launch as the CUDA runtime does, and answers questions about kernels.
#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "../faults.hpp"
#include "../global_memory.hpp"
#include "../scheduler.hpp"
#include "internal.hpp"
#include "registry.hpp"

namespace emulator {
namespace {

constexpr unsigned kPortableClusterBlocks = 8;

// Between <<<...>>> and the launch itself, its arguments are worked out, and may launch too.
struct Configuration {
  cudaLaunchConfig_t config;
  void* call;
};
std::vector<Configuration> configurations;
void* latest_call = nullptr;

struct Verdict {
  cudaError_t error = cudaSuccess;
  std::string reason;
};

Index index_from(std::vector<unsigned> numbers) {
  numbers.resize(3, 1);
  return {numbers[0], numbers[1], numbers[2]};
}

std::string by(const Index& size) { return text(size[0], " x ", size[1], " x ", size[2]); }

bool within(const Index& size, const Index& limit) {
  return std::ranges::equal(size, limit, [](unsigned s, unsigned l) { return s >= 1 && s <= l; });
}

std::uint64_t bound_on_threads(const RegisteredKernel& kernel) {
  const std::vector<unsigned> bound = kernel.directive(".maxntid");
  return bound.empty() ? kMaxBlockThreads : volume(index_from(bound));
}

// For each thread, as they are handed out; 0 if that is not known.
int registers_of(const RegisteredKernel& kernel) {
  const Assembled* assembled = kernel.assembled();
  return assembled != nullptr
             ? static_cast<int>(round_up(static_cast<std::size_t>(assembled->registers), 8))
             : 0;
}

// How many threads an SM's registers hold. Each of its four schedulers has a quarter of them.
int threads_in_registers(const RegisteredKernel& kernel) {
  constexpr int kWarp = kWarpSize;
  return 4 * kWarp * (kRegistersPerSm / 4 / kWarp / std::max(registers_of(kernel), 1));
}

std::size_t static_shared_bytes(RegisteredKernel& kernel) {
  const Assembled* assembled = kernel.assembled();
  return assembled != nullptr ? static_cast<std::size_t>(assembled->shared_bytes)
                              : kernel.decoded().static_shared_bytes;
}

std::size_t max_dynamic_bytes(RegisteredKernel& kernel) {
  const std::size_t fixed = std::min(static_shared_bytes(kernel), kDefaultSharedBytes);
  return kernel.max_dynamic_shared_bytes.value_or(kDefaultSharedBytes - fixed);
}

const cudaLaunchAttributeValue* find_attribute(const cudaLaunchConfig_t& config,
                                               cudaLaunchAttributeID id) {
  const std::span all(config.attrs, config.numAttrs);
  const auto found = std::ranges::find(all, id, &cudaLaunchAttribute::id);
  return found != all.end() ? &found->val : nullptr;
}

Launch describe_launch(RegisteredKernel& kernel, const cudaLaunchConfig_t& config) {
  Launch launch;
  launch.kernel = kernel.decoded().name;
  launch.symbol = kernel.symbol;
  launch.ptx = kernel.binary->ptx;
  launch.grid = {config.gridDim.x, config.gridDim.y, config.gridDim.z};
  launch.block = {config.blockDim.x, config.blockDim.y, config.blockDim.z};
  launch.cluster = index_from(kernel.directive(".reqnctapercluster"));
  if (const auto* value = find_attribute(config, cudaLaunchAttributeClusterDimension)) {
    launch.cluster = {value->clusterDim.x, value->clusterDim.y, value->clusterDim.z};
  }
  launch.static_shared_bytes = static_shared_bytes(kernel);
  launch.dynamic_shared_bytes = config.dynamicSmemBytes;
  launch.stream = config.stream;
  launch.blocks_cooperate = kernel.decoded().blocks_cooperate;
  return launch;
}

// Code that was built for another GPU is taken to have been built for this one, if it could be.
Verdict check_code(RegisteredKernel* registered) {
  if (registered == nullptr)
    return {cudaErrorInvalidDeviceFunction, "it is not a __global__ function"};
  const Kernel& kernel = registered->decoded();
  const int capability = card().capability;
  const bool is_too_new =
      kernel.needs_that_generation && capability / 10 > kernel.least_capability / 10;
  if (capability >= kernel.least_capability && !is_too_new) return {};
  return {cudaErrorNoKernelImageForDevice,
          text("it has no code for compute capability ", capability / 10, ".", capability % 10,
               ": ", kernel.most_demanding, " needs ", kernel.least_capability / 10, ".",
               kernel.least_capability % 10, kernel.needs_that_generation ? " exactly" : "")};
}

Verdict check_shared(std::size_t fixed, std::size_t dynamic, std::size_t allowed) {
  const std::string asked = text("it asks for ", dynamic, " bytes of dynamic shared memory",
                                 fixed != 0 ? text(" beside ", fixed, " static") : "");
  if (dynamic > card().shared_bytes_per_block() ||
      fixed + dynamic > card().shared_bytes_per_block()) {
    return {cudaErrorInvalidValue,
            text(asked, ", and this GPU has ", card().shared_bytes_per_block(), " for a block")};
  }
  if (dynamic <= allowed) return {};
  return {cudaErrorInvalidValue,
          text(asked, ", and may have ", allowed,
               " until cudaFuncSetAttribute raises cudaFuncAttributeMaxDynamicSharedMemorySize")};
}

Verdict check_launch(RegisteredKernel& kernel, const Launch& launch) {
  if (!within(launch.grid, kMaxGrid)) {
    return {cudaErrorInvalidConfiguration, text("its grid is ", by(launch.grid),
                                                ", and must be from 1 x 1 x 1 to ", by(kMaxGrid))};
  }
  if (!within(launch.block, kMaxBlock) || volume(launch.block) > kMaxBlockThreads) {
    return {cudaErrorInvalidConfiguration,
            text("its block is ", by(launch.block),
                 ", and must have from 1 to 1024 threads, at most 64 of them in z")};
  }
  if (volume(launch.block) > bound_on_threads(kernel)) {
    return {cudaErrorInvalidValue,
            text("its block has ", volume(launch.block),
                 " threads, and its __launch_bounds__ allow ", bound_on_threads(kernel))};
  }
  if (std::cmp_greater(volume(launch.block), threads_in_registers(kernel))) {
    return {cudaErrorLaunchOutOfResources,
            text("its block has ", volume(launch.block), " threads, to each of which ptxas gives ",
                 kernel.assembled()->registers, " registers. An SM has ", kRegistersPerSm,
                 ", which hold ", threads_in_registers(kernel),
                 " such threads: use fewer, or let __launch_bounds__ limit the registers")};
  }
  const unsigned most =
      card().capability < 90 ? 1 : kPortableClusterBlocks * (kernel.allows_large_clusters ? 2 : 1);
  const auto divides = [](unsigned blocks, unsigned cluster) { return blocks % cluster == 0; };
  if (!within(launch.cluster, {most, most, most}) || volume(launch.cluster) > most ||
      !std::ranges::equal(launch.grid, launch.cluster, divides)) {
    return {cudaErrorInvalidClusterSize,
            text("its cluster is ", by(launch.cluster), ", which must divide its grid of ",
                 by(launch.grid), " and have at most ", most, " blocks")};
  }
  return check_shared(launch.static_shared_bytes, launch.dynamic_shared_bytes,
                      max_dynamic_bytes(kernel));
}

cudaError_t refuse(const RegisteredKernel* kernel, const Verdict& verdict) {
  std::string& failure = machine.result.launch_failure;
  if (failure.empty()) {
    failure = text(kernel != nullptr ? plain_name(kernel->symbol) : "a function",
                   " cannot be launched (", error_name(verdict.error), "): ", verdict.reason);
  }
  return set_last_error(verdict.error);
}

int blocks_per_sm(RegisteredKernel& kernel, std::uint64_t threads, std::size_t dynamic_bytes) {
  const cards::Card& gpu = card();
  const std::size_t reserved = gpu.shared_bytes_per_sm() - gpu.shared_bytes_per_block();
  const std::size_t shared_bytes = static_shared_bytes(kernel) + dynamic_bytes + reserved;
  return std::min(
      {gpu.blocks_per_sm,
       std::min(gpu.threads_per_sm, threads_in_registers(kernel)) /
           static_cast<int>(round_up(std::max<std::uint64_t>(threads, 1), kWarpSize)),
       static_cast<int>(gpu.shared_bytes_per_sm() / std::max<std::size_t>(shared_bytes, 1))});
}

void run_kernel(const Kernel& kernel, const Launch& described,
                const std::vector<std::byte>& arguments, const Start& start, bool cooperative) {
  machine.result.launches.push_back(described);
  std::ranges::copy(arguments, kernel.arguments.get());
  if (machine.kernel != nullptr) remove_region(machine.kernel->arguments.get());
  add_region("the kernel's parameters", kernel.arguments.get(), round_up(kernel.argument_bytes, 16),
             Region::Kind::kConstant);
  static std::array<std::uint32_t, 2> workspace;  // its size, and the grid's barrier
  workspace = {sizeof(workspace), 0};
  remove_region(workspace.data());
  if (cooperative)
    add_region("the grid's barrier", workspace.data(), sizeof(workspace), Region::Kind::kVariable);
  machine.grid_workspace = cooperative ? address_of(workspace.data()) : 0;
  run_launch(kernel, start);
}

cudaError_t start_launch(const void* function, const cudaLaunchConfig_t& config, void** arguments,
                         bool cooperative) {
  const DeviceWork work;
  void* const call = std::exchange(latest_call, nullptr);
  RegisteredKernel* registered = find_kernel(function);
  if (const Verdict verdict = check_code(registered); verdict.error != cudaSuccess)
    return refuse(registered, verdict);
  const Launch described = describe_launch(*registered, config);
  if (const Verdict verdict = check_launch(*registered, described); verdict.error != cudaSuccess)
    return refuse(registered, verdict);
  const auto* overlap = find_attribute(config, cudaLaunchAttributeProgrammaticStreamSerialization);
  const Start start{
      .overlaps = overlap != nullptr && overlap->programmaticStreamSerializationAllowed != 0,
      .room = static_cast<std::uint64_t>(card().sms) *
              static_cast<std::uint64_t>(
                  blocks_per_sm(*registered, volume(described.block), config.dynamicSmemBytes)),
      .registers = registers_of(*registered)};
  if (cooperative && volume(described.grid) > start.room) {
    return refuse(registered, {cudaErrorCooperativeLaunchTooLarge,
                               text("it has ", volume(described.grid), " blocks, and ", start.room,
                                    " can run at once")});
  }
  const Kernel& kernel = registered->decoded();
  std::vector<std::byte> values(kernel.argument_bytes);
  for (const auto [offset, bytes] : kernel.parameters)
    std::memcpy(&values[offset], *arguments++, bytes);
  return submit(
      config.stream, "the launch of " + described.kernel,
      [=, &kernel] { run_kernel(kernel, described, values, start, cooperative); }, call);
}

// Calls `question` about a kernel that this GPU can run.
cudaError_t ask(const void* function, const std::function<Verdict(RegisteredKernel&)>& question) {
  RegisteredKernel* kernel = find_kernel(function);
  Verdict verdict = check_code(kernel);
  if (verdict.error == cudaSuccess) verdict = question(*kernel);
  return verdict.error == cudaSuccess ? cudaSuccess : refuse(kernel, verdict);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

unsigned emulated___cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t bytes,
                                              cudaStream_t stream) {
  configurations.push_back({{grid, block, bytes, stream, nullptr, 0}, __builtin_return_address(0)});
  return 0;
}

cudaError_t emulated___cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* bytes,
                                                cudaStream_t* stream) {
  if (configurations.empty()) return set_last_error(cudaErrorInvalidConfiguration);
  const auto [config, call] = configurations.back();
  configurations.pop_back();
  *grid = config.gridDim;
  *block = config.blockDim;
  *bytes = config.dynamicSmemBytes;
  *stream = config.stream;
  latest_call = call;
  return cudaSuccess;
}

cudaError_t emulated___cudaGetKernel(const void** handle, const void* function) {
  *handle = function;
  return cudaSuccess;
}

cudaError_t emulated_cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                                      std::size_t bytes, cudaStream_t stream) {
  return start_launch(function, {grid, block, bytes, stream, nullptr, 0}, arguments, false);
}
[[gnu::alias(
    "emulated_cudaLaunchKernel")]] decltype(emulated_cudaLaunchKernel) emulated___cudaLaunchKernel;

cudaError_t emulated_cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block,
                                                 void** arguments, std::size_t bytes,
                                                 cudaStream_t stream) {
  return start_launch(function, {grid, block, bytes, stream, nullptr, 0}, arguments, true);
}

cudaError_t emulated_cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function,
                                         void** arguments) {
  const auto* value = find_attribute(*config, cudaLaunchAttributeCooperative);
  return start_launch(function, *config, arguments, value != nullptr && value->cooperative != 0);
}

cudaError_t emulated_cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return ask(function, [attributes](RegisteredKernel& kernel) {
    *attributes = {};
    attributes->binaryVersion = card().capability;
    attributes->ptxVersion = std::min(kernel.binary->module().target, attributes->binaryVersion);
    attributes->maxThreadsPerBlock =
        std::min(static_cast<int>(bound_on_threads(kernel)), threads_in_registers(kernel));
    // The steps' probe says by its bound what only its own target has, such as wgmma.
    if (card().capability != kernel.binary->module().target &&
        kernel.symbol.find("target_probe") != std::string::npos) {
      attributes->maxThreadsPerBlock = kWarpSize;
    }
    attributes->sharedSizeBytes = static_shared_bytes(kernel);
    attributes->localSizeBytes = kernel.decoded().routines.front().frame_bytes;
    if (const Assembled* assembled = kernel.assembled()) {
      attributes->numRegs = assembled->registers;
      attributes->localSizeBytes = static_cast<std::size_t>(assembled->local_bytes);
    }
    attributes->maxDynamicSharedSizeBytes = static_cast<int>(max_dynamic_bytes(kernel));
    return Verdict{};
  });
}

cudaError_t emulated_cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute,
                                          int value) {
  return ask(function, [=](RegisteredKernel& kernel) {
    if (attribute == cudaFuncAttributeNonPortableClusterSizeAllowed)
      kernel.allows_large_clusters = value != 0;
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return Verdict{};
    const auto bytes = static_cast<std::size_t>(value);
    Verdict verdict = check_shared(static_shared_bytes(kernel), bytes, bytes);
    if (verdict.error == cudaSuccess) kernel.max_dynamic_shared_bytes = bytes;
    return verdict;
  });
}

cudaError_t emulated_cudaFuncSetCacheConfig(const void* /*function*/, cudaFuncCache /*config*/) {
  return cudaSuccess;
}

cudaError_t emulated_cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* count,
                                                                            const void* function,
                                                                            int threads,
                                                                            std::size_t bytes) {
  return ask(function, [=](RegisteredKernel& kernel) {
    *count = blocks_per_sm(kernel, static_cast<unsigned>(threads), bytes);
    return Verdict{};
  });
}
[[gnu::alias("emulated_cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags")]] cudaError_t
emulated_cudaOccupancyMaxActiveBlocksPerMultiprocessor(int*, const void*, int, std::size_t);

// Takes it that a block fills an SM, and that any SMs can form a cluster. Every real GPU has room
// for one, however few SMs a test asks for.
cudaError_t emulated_cudaOccupancyMaxActiveClusters(int* count, const void* function,
                                                    const cudaLaunchConfig_t* config) {
  return ask(function, [=](RegisteredKernel& kernel) {
    const Launch described = describe_launch(kernel, *config);
    const auto blocks = static_cast<int>(std::max<std::uint64_t>(volume(described.cluster), 1));
    *count = std::max(card().sms / blocks, 1);
    return check_launch(kernel, described);
  });
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace emulator
