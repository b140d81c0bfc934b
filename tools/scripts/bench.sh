#!/usr/bin/env bash
# bench.sh [FLAG...]: builds the benchmark of the operation in $GEMM_OP, or of the one that the
# flags imply, and runs it.
# shellcheck source=tools/scripts/toolchain.sh
source "$(dirname "$0")/toolchain.sh"

op=$(operation "$@")
results=$build/results
if [[ $op != gemm ]]; then results+=/$op; fi
"$root/tools/scripts/build.sh" "${op}_bench"
exec "$build/bin/${op}_bench" "$@" --json-folder="$results"
