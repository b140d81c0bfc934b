// SPDX-License-Identifier: MIT
#include "common/ops/fp8/reference.hpp"
#include "common/ops/gemm/sums.cuh"

namespace harness::fp8 {

void work_out_on_gpu(const Product& product) { gemm::add_up_on_gpu(product); }

}  // namespace harness::fp8
