// SPDX-License-Identifier: MIT
#include "common/verify/workload.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/console/errors.hpp"
#include "common/registry/operation.hpp"

namespace harness {
namespace {

size_t elements_of(const Tensor& tensor) { return tensor.rows * tensor.cols; }

Problem if_it_fits(const Backend& backend, const Problem& problem) {
  // The emulator's memory costs nothing until it is touched.
  if (backend.target() == Target::kGpu ||
      std::ranges::none_of(lay_out(problem), &Tensor::is_sparse)) {
    require_memory(backend, problem, Workload::bytes_for(problem));
  }
  return problem;
}

}  // namespace

Unfilled::Unfilled(Backend& backend, const Problem& wanted) : Call{wanted, lay_out(wanted)} {
  for (Tensor& tensor : tensors) {
    tensor.buffer = memory_.emplace_back(backend.allocate(tensor.bytes())).get();
    if (tensor.words != nullptr) backend.fill(tensor);  // they decide what a kernel does
  }
}

Operands::Operands(Backend& backend, const Problem& wanted) : Unfilled(backend, wanted) {
  for (const Tensor& tensor : tensors) backend.fill(tensor);
}

double Operands::bytes_for(const Problem& wanted) {
  double bytes = 0;
  for (const Tensor& tensor : lay_out(wanted)) {
    bytes += static_cast<double>(tensor.slots) * bytes_of(tensor.dtype);
  }
  return bytes;
}

Workload::Workload(Backend& backend, const Problem& problem)
    : backend_(backend),
      operands_(backend, if_it_fits(backend, problem)),
      values_(backend.allocate(elements_of(operands_.output()) * sizeof(double))),
      tolerances_(backend.allocate(elements_of(operands_.output()) * sizeof(float))) {
  problem.operation().compute_reference(backend.target(), operands_, reference());
}

double Workload::bytes_for(const Problem& problem) {
  const auto elements = static_cast<double>(elements_of(lay_out(problem).back()));
  return Operands::bytes_for(problem) + elements * (sizeof(double) + sizeof(float));
}

Reference Workload::reference() const {
  return {static_cast<double*>(values_.get()), static_cast<float*>(tolerances_.get())};
}

Verdict Workload::check(const Launcher& launcher) {
  backend_.fill(operands_.output());
  Verdict verdict{.problem = operands_.problem};
  verdict.outcome = backend_.run(launcher, operands_);
  if (!verdict.outcome.problem.empty()) return verdict;

  verdict.output = backend_.compare({operands_.output(), reference(), verdict.map.data()});
  for (const Tensor& input : operands_.tensors) {
    if (input.role != Role::kInput) continue;
    const int64_t changed = backend_.compare({input}).strays;
    if (changed != 0) backend_.fill(input);  // the next kernel is not to blame
    verdict.overwritten += changed;
  }
  return verdict;
}

bool Workload::output_is_untouched() { return backend_.compare({operands_.output()}).strays == 0; }

bool Workload::output_fits(const PerTensor& transposed) {
  Call meant = operands_;
  for (size_t i = 0; i < meant.tensors.size(); ++i) {
    Tensor& tensor = meant.tensors[i];
    tensor.values.transposed = transposed.at(i) != 0;
    if (tensor.role == Role::kInput) backend_.fill(tensor);
  }
  meant.problem.operation().compute_reference(backend_.target(), meant, reference());
  ErrorMap map{};
  return backend_.compare({meant.output(), reference(), map.data()}).wrong == 0;
}

void require_memory(const Backend& backend, const Problem& problem, double bytes) {
  const double available = backend.free_bytes();
  if (bytes <= available) return;
  throw UsageError(fmt::format("{} needs {:.4g} GiB of {}memory, and {:.4g} GiB are free",
                               to_string(problem), bytes / 0x1p30,
                               backend.target() == Target::kGpu ? "GPU " : "", available / 0x1p30));
}

}  // namespace harness
