// SPDX-License-Identifier: MIT
#include "common/ops/int4_linear/reference.hpp"

namespace harness::int4_linear {

void multiply_on_cpu(const Product& product) { gemm::add_up_on_cpu(product); }

}  // namespace harness::int4_linear
