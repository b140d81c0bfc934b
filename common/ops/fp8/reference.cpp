// SPDX-License-Identifier: MIT
#include "common/ops/fp8/reference.hpp"

namespace harness::fp8 {

void work_out_on_cpu(const Product& product) { gemm::add_up_on_cpu(product); }

}  // namespace harness::fp8
