// SPDX-License-Identifier: MIT
/// @file
/// The ways to call cuBLAS. Each takes row-major matrices, has a 32 MiB workspace, keeps every sum
/// in FP32, and may not use TF32. Only a build with CUDA defines them.
#pragma once

#include <library_types.h>

#include "common/ops/gemm/gemm.hpp"

namespace harness::gemm {

/// The size of the workspace.
constexpr size_t kWorkspaceBytes = size_t{32} << 20;

/// The workspace that all the ways share. The first call also readies the process for cuBLAS.
void* workspace();

/// CUDA's name for a type.
cudaDataType cuda_type(DType dtype);

/// @throws std::runtime_error unless this `cublasStatus_t` is success
void check_cublas(int status);

/// Creates cuBLAS's handle: now, and not while a graph is captured or a profiler watches.
void start_cublas();

/// `cublasGemmEx` or its strided batch, on a call's own arguments or on changed ones.
void call_cublas(const Args& x, void* stream);

/// cuBLASLt's suggestions for a problem, best first by its own estimate.
std::vector<Launcher> cublaslt_suggestions(const Problem& problem, Args (*args_of)(const Call&));

/// cuBLAS on aligned copies of a 16-bit problem's matrices. Each call makes the copies anew, in
/// memory that is allocated here.
Launcher padded_cublas(const Problem& problem);

/// The memory that those copies take.
double padded_cublas_bytes(const Problem& problem);

}  // namespace harness::gemm
