// SPDX-License-Identifier: MIT
#include "common/ops/gemm/sums.cuh"
#include "common/ops/grouped/reference.hpp"

namespace harness::grouped {

void multiply_on_gpu(const Product& product) { gemm::add_up_on_gpu(product); }

}  // namespace harness::grouped
