#!/usr/bin/env bash
# Builds the PyTorch package's binding for the torch of the python3 on the PATH, and puts it beside
# the libraries of kernels in $GEMM_BUILD/tests/python/.
# shellcheck source=tools/scripts/toolchain.sh
source "$(dirname "$0")/toolchain.sh"
cd "$root"

cmake=$(cached CMAKE_COMMAND)
[[ -n $cmake ]] || die "$build/ is not set up yet: run tools/scripts/build.sh"
"$cmake" -S python/binding -B "$build/binding" -G "$(cached CMAKE_GENERATOR)" --log-level=WARNING \
  "-DCMAKE_MAKE_PROGRAM=$(cached CMAKE_MAKE_PROGRAM)" "-DCMAKE_CXX_COMPILER=$(cached CMAKE_CXX_COMPILER)" \
  "-DCMAKE_COMPILE_WARNING_AS_ERROR=$(cached GEMM_WERROR)" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
  "-DCMAKE_LIBRARY_OUTPUT_DIRECTORY=$(realpath "$build")/tests/python" > /dev/null
"$cmake" --build "$build/binding" >&2
