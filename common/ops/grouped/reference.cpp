// SPDX-License-Identifier: MIT
#include "common/ops/grouped/reference.hpp"

namespace harness::grouped {

Product::Product(const Call& call, Reference reference, int group, Rows rows)
    : a(call.tensors[kA]),
      b(call.tensors[kB]),
      in_a{rows.first, 0},
      c_cols(call.output().cols),
      transpose_a(cuts_k(call.problem)),
      transpose_b(call.problem.text("layout") == "nt"),
      whole(reference) {
  const auto [m, n, k] = call.problem.shape;
  if (transpose_a) {
    in_b = in_a;
    in_c = corner_of(call, group);
    size = {1, m, n, rows.count};
  } else {
    in_b = corner_of(call, group);
    in_c = in_a;
    size = {1, rows.count, n, group < call.problem.whole("groups") ? k : 0};
  }
  // Of matrices that lie side by side, everything is worked out.
  if (whole.wanted != nullptr && c_cols == n) out.wanted = whole.wanted + in_c.row * n;
}

void multiply_on_cpu(const Product& product) { gemm::add_up_on_cpu(product); }

}  // namespace harness::grouped
