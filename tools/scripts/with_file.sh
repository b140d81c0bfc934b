#!/usr/bin/env bash
# with_file.sh FILE PROGRAM [ARGUMENT...]: builds a program around a reader's file, and runs it.
# PROGRAM is one of bench/CMakeLists.txt's; {backend} in its name becomes gpu or cpu.
# shellcheck source=tools/scripts/toolchain.sh
source "$(dirname "$0")/toolchain.sh"
file=${1/#\~\//$HOME/}
program=$2
shift 2

[[ -e $file ]] || die "there is no file ${file@Q}" 2
[[ -f $file && -r $file ]] || die "${file@Q} is not a file that can be read" 2
(($(stat -L -c %s -- "$file") <= 1 << 20)) || die "${file@Q} is over 1 MiB, which no kernel's source is" 2
tr -d '\0' < "$file" | cmp -s - <(cat < "$file") || die "${file@Q} is not UTF-8 text" 2
file=$(realpath -s -- "$file")
op=$(operation "$@" "$(< "$file")")
if [[ $op != gemm ]]; then program=${op}_$program; fi

"$root/tools/scripts/build.sh" which_backend
backend=$("$build/bin/which_backend" "${GEMM_BACKEND:-auto}")
program=${program/'{backend}'/$backend}

exec 9> "$build/reader/lock"  # the folder holds one file at a time
flock 9

# The copy has a plain path, which every tool can take. Messages name the original, by #line.
# nvcc would write a quote in that name into the PTX as it is, and then fail to read it.
name=${file//[\"\\[:cntrl:]]/?}
copy=$build/reader/your_file.cu
{
  printf '#line 1 "%s"\n' "$name"
  LC_ALL=C sed '1s/^\xEF\xBB\xBF//; s/\r$//' "$file"
  echo
} > "$copy" # even if it is the same, since a header may have changed, whatever its date
if [[ ! -L $build/reader/beside ]]; then rm -rf "$build/reader/beside"; fi
ln -sfn "$(dirname "$file")" "$build/reader/beside"

"$root/tools/scripts/build.sh" "$program"
"$build/bin/$program" "$@"
