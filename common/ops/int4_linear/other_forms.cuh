// SPDX-License-Identifier: MIT
/// @file
/// `make try` takes `int4_linear` in no other form.
#pragma once

/// Follows a reader's file.
#define GEMM_STEPS_OTHER_FORMS
