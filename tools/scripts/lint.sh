#!/usr/bin/env bash
# Lints the paths in $GEMM_FILES, or all that git does not ignore. It reports every tool's findings.
# shellcheck disable=SC2329  # `each` and xargs call the functions
# shellcheck source=tools/scripts/toolchain.sh
source "$(dirname "$0")/toolchain.sh"
cd "$root"
read -ra paths <<< "${GEMM_FILES:-}"
for path in "${paths[@]}"; do [[ -e $path ]] || die "there is no file ${path@Q}" 2; done
all=$(git ls-files --cached --others --exclude-standard -- "${paths[@]}")

# each PATTERN COMMAND...: runs the command on the files whose names match, if there are any.
status=0
each() {
  local pattern=$1 files=()
  shift
  while read -r file; do
    if [[ -f $file ]]; then files+=("$file"); fi
  done < <(grep -P "$pattern" <<< "$all")
  ((${#files[@]} == 0)) && return
  echo "== $1: ${#files[@]} files"
  "$@" "${files[@]}" || status=1
}

# Runs clang-tidy on one file.
tidy_one() {
  local flags=(--quiet "--extra-arg=-isystem$env_dir/include")
  if [[ $1 == *.cu ]]; then
    # clang does not take nvcc's flags, so the compile database is of no use here.
    flags+=(-- -x cuda -std=c++20 "--cuda-path=$cuda" --cuda-gpu-arch=sm_90a --cuda-device-only
      -Wno-unknown-cuda-version "-isystem$cuda/include/cccl" -I. -Isteps -Icommon/emulator/include
      "-I$build/include" -idirafter common/headers -DHARNESS_HAS_CUDA=1)
    for folder in "$build"/_deps/*-src/include; do flags+=("-isystem$folder"); done
  elif [[ $1 == */binding/* ]]; then
    flags+=(-p "$build/binding" --extra-arg=-Wno-error)
  else
    flags+=(-p "$build" --extra-arg=-Wno-error)
  fi
  findings=$(clang-tidy "$1" "${flags[@]}" 2>&1) || { echo "$findings" && return 1; }
}

tidy() {
  GEMM_BACKEND=gpu tools/scripts/build.sh rebuild_cache || return # configures, with CUDA's headers
  cuda=$(dirname "$(dirname "$(cached GEMM_NVCC)")")
  if [[ -d $cuda/targets/$(uname -m)-linux/nvvm ]]; then cuda=$cuda/targets/$(uname -m)-linux; fi # conda
  export -f tidy_one
  export build cuda env_dir

  # A file that is compiled as part of a unity file is linted there too.
  local unity file
  mapfile -t unity < <(sed -n 's/^ *"file": "\(.*\/Unity\/.*\)".*/\1/p' "$build/compile_commands.json")
  local binding=$build/binding/CMakeFiles/binding.dir/Unity/unity_0_cxx.cxx
  if [[ -f $binding ]]; then unity+=("$binding"); fi
  for file; do
    if [[ $file == python/binding/* && ! -f $binding ]]; then
      echo "Skipped $file: it needs torch's headers, which tools/scripts/binding.sh finds." >&2
      continue
    fi
    grep -lF "/$file\"" "${unity[@]}" /dev/null || echo "$file"
  done | sort -u | xargs -d '\n' -P "$(nproc)" -n 1 bash -c 'tidy_one "$@"' tidy_one
}

each '\.(cpp|hpp|cu|cuh|h)$' clang-format --dry-run --Werror
each '\.py$' ruff format --check --quiet
each '\.py$' ruff check --quiet
each '^(?!tests/).*\.py$' mypy --no-error-summary
each '\.sh$|^\.ci/' shellcheck --external-sources
each '\.(cpp|cu)$' tidy
exit $status
