// SPDX-License-Identifier: MIT
#include "common/ops/gemm/reference.hpp"
#include "common/ops/gemm/sums.cuh"

namespace harness::gemm {

void multiply_on_gpu(const Product& product) { add_up_on_gpu(product); }

}  // namespace harness::gemm
