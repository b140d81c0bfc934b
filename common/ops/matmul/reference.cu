// SPDX-License-Identifier: MIT
#include "common/ops/gemm/sums.cuh"
#include "common/ops/matmul/reference.hpp"

namespace harness::matmul {

void work_out_on_gpu(const Layer& layer) { gemm::add_up_on_gpu(layer); }

}  // namespace harness::matmul
