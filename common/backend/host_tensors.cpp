// SPDX-License-Identifier: MIT
#include "common/backend/host_tensors.hpp"

namespace harness {

[[gnu::flatten]] void fill_on_host(Tensor tensor) { tensor.fill({}); }

[[gnu::flatten]] Tally compare_on_host(Comparison comparison) { return comparison.run({}); }

}  // namespace harness
