#!/usr/bin/env bash
# run.sh [PYTEST ARGUMENT...]: tests python/ with the kernels of $GEMM_BUILD, and with the python3
# on the PATH. It exits 77, for "skipped", if that has no torch.
# shellcheck source=tools/scripts/toolchain.sh
source "$(dirname "$0")/../../tools/scripts/toolchain.sh"
cd "$root"

if ! python3 -c 'import pytest, torch' 2> /dev/null; then
  echo "Skipped, because the PyTorch package's tests need a python3 on the PATH with torch and pytest."
  exit 77
fi
library=emulator
if has_gpu && [[ $(backend) == gpu ]] &&
  python3 -c 'import torch; assert torch.cuda.is_available()' 2> /dev/null; then
  library=gpu
fi
tools/scripts/binding.sh
GEMM_STEPS_LIBRARY=$(realpath "$build/tests/python/libgemm_steps_$library.so") PYTHONPATH=$root/python \
  exec python3 -m pytest -q -rs -p no:cacheprovider tests/python "$@"
