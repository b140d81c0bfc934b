#!/usr/bin/env bash
# record.sh [--dry-run] FOLDER [NAME...]: makes the runs that the book quotes, or only the named ones.
#
# Once built, they take six or seven minutes on an H200. An H100 makes only those in `on_h100`, in under
# three. `pytorch` and each `*_pytorch` are made only by name, and need a python3 with torch and transformers. So
# does `pretrained`, which runs on the emulator, for the folder emulator/.
# A run that fails keeps its old file and does not stop the others. --dry-run prints the commands.
# shellcheck source=tools/scripts/toolchain.sh
source "$(dirname "$0")/../../tools/scripts/toolchain.sh"

on_h100="ladder llama3 layer_llama3 layer_sizes fp8_rows fp8_blocks decode lengths"

dry_run=false
if [[ ${1:-} == --dry-run ]]; then dry_run=true && shift; fi
folder=$(realpath -m -- "${1:?usage: record.sh [--dry-run] FOLDER [NAME...]}")
wanted=("${@:2}")
is_h100=false
if [[ $(nvidia-smi --query-gpu=name --format=csv,noheader 2>&1 || true) == *H100* ]]; then is_h100=true; fi
cd "$root"

# run NAME TARGET FLAG...: adds a run of the program that the CMake target builds. `make bench` starts
# the same programs, and its options are these flags in capitals.
names=()
declare -A targets flags
run() {
  names+=("$1")
  targets[$1]=$2
  flags[$1]=${*:3}
}

# Steps 01 to 22.
run ladder gemm_bench
run fp16 gemm_bench --dtype=fp16 --steps=09,10,12,18
run 8192 gemm_bench --shape=8192 --steps=12,13,14,15,16,17,18,20,22
run 16384 gemm_bench --shape=16384 --steps=11,12
run sustained gemm_bench --shape=8192 --steps=17,18 --mode=sustained --repeats=11
run odd gemm_bench --shape=4095x4097x4093 --steps=07,08,18,20,21
run sizes gemm_bench --suite=sizes --steps=08,12,18,19,20,21,22 --repeats=7
if $is_h100; then steps=18,19; else steps=12,18,19,22; fi
run llama3 gemm_bench --suite=llama3 --steps=$steps --repeats=7
# Those of the suite `near` whose M is a little over a whole number of tiles.
run near gemm_bench --steps=19 --repeats=7 \
  --shape=130x4096x4096,160x6144x4096,200x4096x4096,300x4096x14336,1025x4096x4096
# Cubes between those of the suite, with and without a whole number of tiles.
run between gemm_bench --steps=21 --repeats=7 \
  --shape=300,448,576,640,896,1000,1152,1280,1400,1792,2304,2560,2816,3584,5000
run exercises exercise_bench
run drills drill_benches
run labs/requests lab_requests

# Steps 23 to 26 and 31, and the library's matmul.
run matmul matmul_bench
for layout in nn nt tn tt; do
  run layout_$layout matmul_bench --layout=$layout --steps=23,26,tuned
done
run layer_beta matmul_bench --beta=1 --steps=26
run attention matmul_exercise_bench --suite=attention --repeats=7 \
  --steps=24,26,tuned,exercise_24_row_by_row,exercise_24_products_in_turn
layers="--layout=nt --shape=4096x14336x4096,8192x3072x768"
run linear matmul_bench "$layers" --steps=25,26,tuned
run gelu matmul_exercise_bench "$layers" --steps=25,26,tuned,exercise_26_cooperative --epilogue=bias+gelu_tanh
run gelu_erf matmul_bench "$layers" --steps=25,26,tuned --epilogue=bias+gelu
run swiglu matmul_bench "$layers" --steps=25,26,tuned --epilogue=swiglu
for suite in llama3 sizes near; do
  run layer_$suite matmul_bench --suite=$suite --layout=nt --dtype=bf16 --steps=tuned --repeats=7
done
run lesson matmul_bench --layout=nt --dtype=bf16 --steps=26,tuned --repeats=7 \
  --shape=512,1536,4096,16x4096x14336,130x4096x4096
run stream_k matmul_bench --layout=tn --steps=25,31 --repeats=7 \
  --shape=64x64x262144,256x256x65536,320x1280x65536,2304x2048x16384,4096
run wide matmul_bench --suite=wide --dtype=bf16 --steps=25,31,tuned --repeats=3
run labs/library lab_library
run labs/planner lab_planner

# Step 27, and the library's FP8.
for scales in rows blocks; do
  run fp8_llama3_$scales fp8_bench --scales=$scales --suite=llama3 --steps=tuned --repeats=7
done
run fp8_rows fp8_exercise_bench --scales=rows --suite=large \
  --steps=27,tuned,exercise_27_no_promotion,exercise_27_late_wait
run fp8_blocks fp8_exercise_bench --scales=blocks --suite=large --steps=27,tuned,exercise_27_late_wait
run fp8_errors fp8_errors

# Steps 28 to 30, and the library beside them.
run decode int4_linear_bench --suite=decode --steps=28 --repeats=7
run tokens int4_linear_bench --steps=28,tuned --repeats=7 \
  --shape=16x28672x4096,32x28672x4096,64x28672x4096,96x28672x4096,128x28672x4096,512x28672x4096,4096x28672x4096
run one_token matmul_bench --layout=nt --steps=23 --shape=1x28672x4096,16x28672x4096
run widening int4_linear_exercise_bench --shape=16x28672x4096,32x28672x4096 \
  --steps=28,exercise_28_magic_number,exercise_28_whole_blocks
run lengths attention_bench --suite=lengths --steps=29,30 --repeats=7
run lengths_causal attention_bench --suite=lengths --mask=causal --steps=29 --repeats=7
run decoding attention_bench --suite=decoding --steps=29,tuned --repeats=7
heads="--batch=4 --heads=32"
run plain_order attention_exercise_bench "$heads" --shape=4096x4096x128 --mask=causal \
  --steps=29,exercise_29_plain_order
variants=exercise_30_no_overlap,exercise_30_in_step,exercise_30_both_products_first,exercise_30_turns
run overlaps attention_exercise_bench "$heads" --shape=4096x4096x128,4096x4096x64 \
  --steps=29,30,exercise_29_narrow_warps,$variants

# Step 32, and the library's grouped products.
run grouped grouped_bench --suite=experts --layout=nt --steps=32,tuned --repeats=5
run grouped_gradients grouped_bench --suite=gradients --steps=32,tuned --repeats=5
run labs/experts lab_experts
run grouped_search grouped_exercise_bench --groups=128 --layout=nt --repeats=7 \
  --shape=128x1536x2048,32768x1536x2048,32768x2048x768 --steps=32,exercise_32_one_by_one
# equal NAME GROUPS LAYOUT SHAPES SHAPES: equal groups for step 32, and the same as a batch for step 24.
equal() {
  run "grouped_equal_$1" grouped_bench "--groups=$2" "--layout=$3" "--shape=$4" --sizes=equal --steps=32 --repeats=7
  run "grouped_batch_$1" matmul_bench "--batch=$2" "--layout=$3" "--shape=$5" --steps=24 --repeats=7
}
equal nn 8 nn 256x4096x14336,8192x4096x4096 32x4096x14336,1024x4096x4096
equal nt 128 nt 4096x1536x2048,32768x1536x2048,32768x2048x768 32x1536x2048,256x1536x2048,256x2048x768
equal tn 128 tn 1536x2048x32768,2048x768x131072 1536x2048x256,2048x768x1024

if ((${#wanted[@]} == 0)); then
  if $is_h100; then read -ra wanted <<< "$on_h100"; else wanted=("${names[@]}"); fi
fi
if $is_h100; then tables=attention; else tables=; fi
run pytorch gemm_steps_gpu "$tables"
run wide_pytorch "gemm_steps_gpu matmul_bench"
run decoding_pytorch gemm_steps_gpu
run grouped_pytorch gemm_steps_gpu
run pretrained gemm_steps_emulator
needed=()
for name in "${wanted[@]}"; do
  [[ " ${names[*]} " == *" $name "* ]] || die "there is no run ${name@Q}: choose among ${names[*]}" 2
  read -ra words <<< "${targets[$name]}"
  needed+=("${words[@]}")
done
mapfile -t needed < <(printf '%s\n' "${needed[@]}" | sort -u)

perform() { if $dry_run; then echo "$*"; else "$@"; fi; }

# save_output NAME COMMAND...: keeps what it prints, unless it fails.
save_output() {
  local text
  text=$(perform "${@:2}") || return
  if $dry_run; then echo "$text > $folder/$1.txt"; else tee "$folder/$1.txt" <<< "$text"; fi
}

record() {
  local program=$build/bin/${targets[$1]} words
  if [[ ${targets[$1]} == *gemm_steps_* ]]; then perform tools/scripts/binding.sh; fi
  read -ra words <<< "${flags[$1]}"
  case $1 in
    pytorch) # the checkout's package, with the kernels of this build
      save_output "$1" env PYTHONPATH=python "GEMM_STEPS_LIBRARY=$build/tests/python/libgemm_steps_gpu.so" \
        python3 -m bench.pytorch "${words[@]}" ;;
    wide_pytorch)
      save_output "$1" env PYTHONPATH=python "GEMM_STEPS_LIBRARY=$build/tests/python/libgemm_steps_gpu.so" \
        python3 -m bench.pytorch.wide < <(perform "$build/bin/matmul_bench" --suite=wide --list) ;;
    decoding_pytorch | grouped_pytorch)
      save_output "$1" env PYTHONPATH=python "GEMM_STEPS_LIBRARY=$build/tests/python/libgemm_steps_gpu.so" \
        python3 -m "bench.pytorch.${1%_pytorch}" ;;
    pretrained)
      save_output "$1" env PYTHONPATH=python "GEMM_STEPS_LIBRARY=$build/tests/python/libgemm_steps_emulator.so" \
        python3 -m bench.pytorch.pretrained cpu ;;
    labs/*) perform mkdir -p "$folder/labs" && save_output "$1" "$program" --json "$folder/$1.json" ;;
    drills) # a program and a file for each operation
      local op status=0
      for op in gemm transpose softmax column_sums; do
        perform timeout 120 "$build/bin/${op}_drill_bench" --backend=gpu --repeats=7 \
          "--json=$folder/drills/$op.json" || status=1
      done
      return $status ;;
    fp8_errors) save_output "$1" "$program" ;;
    *) perform timeout 120 "$program" "${words[@]}" --backend=gpu "--json=$folder/$1.json" ;;
  esac
}

failed=()
perform mkdir -p "$folder"
perform env GEMM_BACKEND=gpu tools/scripts/build.sh --keep-going "${needed[@]}" || failed+=("the build")
for name in "${wanted[@]}"; do
  start=$SECONDS
  record "$name" || failed+=("$name")
  $dry_run || echo "==== $name took $((SECONDS - start)) s"
done
((${#failed[@]} == 0)) || die "these failed: ${failed[*]}"
