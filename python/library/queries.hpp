// SPDX-License-Identifier: MIT
/// @file
/// A launcher keeps no state, so on every call it asks CUDA about its kernel and raises that
/// kernel's limit on shared memory. Together, those take over half as long as the launch. In the
/// package, Library.cmake redirects those calls to queries.cpp, which makes each once in each
/// context.
#pragma once

#include <cuda_runtime_api.h>

namespace binding {

/// Gives this thread a context on `device`. It must come before each call of a launcher.
cudaError_t use_device(int device);

}  // namespace binding
