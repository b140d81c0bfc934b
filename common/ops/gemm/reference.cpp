// SPDX-License-Identifier: MIT
#include "common/ops/gemm/reference.hpp"

namespace harness::gemm {

void multiply_on_cpu(const Product& product) { add_up_on_cpu(product); }

}  // namespace harness::gemm
