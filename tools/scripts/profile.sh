#!/usr/bin/env bash
# profile.sh STEP FILE [FLAG...]: profiles a step, cuBLAS or a reader's file. Without a GPU, shows
# the recorded profile.
# shellcheck source=tools/scripts/toolchain.sh
source "$(dirname "$0")/toolchain.sh"
step=$1 file=$2
shift 2

python=$root/tools/scripts/python.sh

prefix() { operation "$@" | sed 's/$/_/; s/^gemm_$//'; } # of an operation's programs

if [[ -n $file ]]; then
  program=$(prefix "$@" "$(head -c 1M -- "${file/#\~\//$HOME/}" 2> /dev/null | tr -d '\0')")reader_gpu
elif [[ ${step,,} =~ ^[[:space:]]*cublas[[:space:]]*$ ]]; then
  name=cublas program=$(prefix "$@")baseline
else
  name=$("$python" -m tools.manifest "$step")
  program=$name
fi

"$root/tools/scripts/build.sh" which_backend
backend=$("$build/bin/which_backend" "${GEMM_BACKEND:-auto}")
if [[ $backend != gpu ]]; then
  [[ -z $file ]] || die "profiling needs a GPU; \`make explain FILE=...\` does not" 77
  exec "$python" -m tools.profile recorded "$name" "$@"
fi

if [[ -n $file ]]; then
  "$root/tools/scripts/with_file.sh" "$file" reader_gpu "$@" --help > /dev/null
else
  "$root/tools/scripts/build.sh" "$program"
fi
PATH=$PATH:$env_dir/bin:$(dirname "$(cached GEMM_NVCC)")  # where ncu may be
exec "$python" -m tools.profile run "$build/profiles" "$build/bin/$program" --once "$@"
