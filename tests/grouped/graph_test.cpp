// SPDX-License-Identifier: MIT
// The ends stay on the GPU. This file is built twice: for the emulator, and for a GPU.
#include <cuda_runtime_api.h>

#include <catch2/generators/catch_generators.hpp>

#include "common/verify/workload.hpp"
#include "tests/grouped/support.hpp"

namespace {

harness::Backend& graph_backend() {
#ifdef GROUPED_TESTS_ON_GPU
  if (!tests::on_gpu()) SKIP("this needs a GPU");
  return tests::backend();
#else
  static harness::EmulatorBackend emulator;
  emulator.options.keeps_allocations = true;  // it never frees a graph's scratch memory
  return emulator;
#endif
}

// Captures a call and replays it with the `earlier` ends, and then replays it with the call's own.
harness::Launcher replayed_after(std::span<const int> earlier, const harness::Launcher& launcher) {
  return [=](harness::Call call, void* given) -> int {
    auto* const stream = static_cast<cudaStream_t>(given);
    harness::Tensor& ends = call.tensors[harness::grouped::kEnds];
    const auto set_ends = [&](const int* words) {
      cudaMemcpyAsync(ends.buffer, words, earlier.size_bytes(), cudaMemcpyHostToDevice, stream);
    };
    ends.first = 0;
    cudaMalloc(&ends.buffer, earlier.size_bytes());
    set_ends(earlier.data());

    cudaGraph_t graph = nullptr;
    cudaGraphExec_t ready = nullptr;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    const int status = launcher(call, stream);
    if (const cudaError_t ended = cudaStreamEndCapture(stream, &graph)) return ended;
    cudaGraphInstantiateWithFlags(&ready, graph, 0);
    cudaGraphLaunch(ready, stream);
    set_ends(ends.words);
    cudaGraphLaunch(ready, stream);
    cudaStreamSynchronize(stream);
    cudaGraphExecDestroy(ready);
    cudaGraphDestroy(graph);
    cudaFree(ends.buffer);
    return status != 0 ? status : cudaGetLastError();
  };
}

}  // namespace

TEST_CASE("A captured graph replays with other ends, and gives a plain call's bits", "[graph]") {
  const std::string layout = GENERATE("nn", "nt", "tn");
  // One group has the fewest tiles, so a grid that was sized from its ends would be too small.
  const auto [captured, replayed, n] = GENERATE(table<std::string, std::string, int>(
      {{"one", "uneven", 40}, {"equal", "wild", 40}, {"uneven", "short", 19}}));
  const auto with = [&, n = n](const std::string& sizes) {
    return tests::grouped_in(layout, {600, n, 48}, "groups=7 sizes=" + sizes);
  };
  const std::span<const int> earlier = harness::grouped::ends_of(with(captured));
  harness::Workload workload(graph_backend(), with(replayed));
  tests::for_each_grouped_step(graph_backend(), [&](const harness::Launcher& launcher) {
    const harness::Verdict verdict = workload.check(replayed_after(earlier, launcher));
    INFO(describe(verdict));
    CHECK(verdict.passed());
    CHECK(verdict.output.fingerprint == workload.check(launcher).output.fingerprint);
  });
}
