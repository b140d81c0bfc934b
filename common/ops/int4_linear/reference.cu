// SPDX-License-Identifier: MIT
#include "common/ops/gemm/sums.cuh"
#include "common/ops/int4_linear/reference.hpp"

namespace harness::int4_linear {

void multiply_on_gpu(const Product& product) { gemm::add_up_on_gpu(product); }

}  // namespace harness::int4_linear
