// SPDX-License-Identifier: MIT
#include "common/ops/matmul/reference.hpp"

namespace harness::matmul {

void work_out_on_cpu(const Layer& layer) { gemm::add_up_on_cpu(layer); }

}  // namespace harness::matmul
