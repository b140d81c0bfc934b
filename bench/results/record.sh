#!/usr/bin/env bash
# record.sh FOLDER [NAME...]: makes the benchmark runs that the tutorial quotes, or the named ones.
# It needs a Hopper GPU, and takes about eight minutes once built.
set -euo pipefail
folder=$(realpath -m -- "${1:?usage: record.sh FOLDER [NAME...]}")
shift
wanted=" $* "
cd "$(dirname "$0")/../.."
mkdir -p "$folder"

is_wanted() { [[ $wanted == "  " || $wanted == *" $1 "* ]]; }

# record NAME TARGET OPTION...
record() {
  is_wanted "$1" || return 0
  make "${@:2}" JSON="$folder/$1.json"
}

hopper=13,14,15,16,17,18
record ladder bench
record fp16 bench DTYPE=fp16
record 8192 bench SHAPE=8192 STEPS=08,12,$hopper,19,20,21,22
record 8192_fp16 bench SHAPE=8192 STEPS=$hopper DTYPE=fp16
record 16384 bench SHAPE=16384 STEPS=11,12
record sustained bench SHAPE=8192 STEPS=17,18 MODE=sustained REPEATS=11
record beta bench STEPS=18 BETA=1
record beta_fp16 bench STEPS=18 BETA=1 DTYPE=fp16
record odd bench SHAPE=4095x4097x4093 STEPS=07,08,12,18,19,20,21,22
record odd_fp16 bench SHAPE=4095x4097x4093 STEPS=18 DTYPE=fp16
record sizes bench SUITE=sizes STEPS=08,12,18,19,20,21,22 REPEATS=7
record llama3 bench SUITE=llama3 STEPS=12,18,19,22 REPEATS=7
record near bench SUITE=near STEPS=19 REPEATS=7

# Cubes between those of the suite, with and without a whole number of tiles.
between=300,448,576,640,896,1000,1152,1280,1400,1792,2304,2560,2816,3584,5000
record between bench SHAPE=$between STEPS=08,21 REPEATS=7

# Shapes whose tiles fill the last round badly, where Stream-K has its best chance.
uneven=128x4096x14336,128x10240x8192,1024x6144x4096,1024x10240x8192,2048x11008x4096,1536,2560,5120
record stream_k try FILE=bench/alternatives/stream_k.cu SHAPE=$uneven STEPS=17,19 REPEATS=7

# Steps 23 to 26.
record matmul bench OP=matmul
for layout in nn nt tn tt; do
  record layout_$layout bench LAYOUT=$layout SHAPE=4096,8192 STEPS=23,26
done
record layer_beta bench STEPS=26 BETA=1
record attention bench SUITE=attention STEPS=24,26 REPEATS=7
layers=(bench LAYOUT=nt 'SHAPE=4096x14336x4096,8192x3072x768' 'STEPS=25,26')
record linear "${layers[@]}"
record gelu "${layers[@]}" EPILOGUE=bias+gelu_tanh
record gelu_erf "${layers[@]}" EPILOGUE=bias+gelu
record swiglu "${layers[@]}" EPILOGUE=swiglu
for suite in sizes llama3 near; do
  record layer_$suite bench SUITE=$suite LAYOUT=nt STEPS=26 REPEATS=7
done

# record_exercises NAME PROGRAM FLAG...: one of the benchmarks that tutorial/CMakeLists.txt lists.
record_exercises() {
  is_wanted "$1" || return 0
  GEMM_BACKEND=gpu tools/scripts/build.sh "$2"
  "${GEMM_BUILD:-build}/bin/$2" "${@:3}" --json="$folder/$1.json"
}
record_exercises exercises exercise_bench
record_exercises block_order matmul_exercise_bench --suite=attention --repeats=7 \
  --steps=24,exercise_24_row_by_row,exercise_24_products_in_turn
record_exercises cooperative matmul_exercise_bench --layout=nt --epilogue=bias+gelu_tanh \
  --shape=8192x3072x768,4096x14336x4096 --steps=26,exercise_26_cooperative

# Step 27.
record fp8 bench OP=fp8
for scales in rows blocks; do
  record fp8_$scales bench SCALES=$scales SUITE=large
  record fp8_llama3_$scales bench SCALES=$scales SUITE=llama3 REPEATS=7
done
record fp8_parent bench LAYOUT=nt STEPS=26 SHAPE=4096,8192
record_exercises fp8_exercises fp8_exercise_bench --shape=4096,8192,4096x7168x16384 \
  --steps=27,exercise_27_no_promotion,exercise_27_late_wait
record_exercises fp8_exercises_blocks fp8_exercise_bench --scales=blocks --shape=4096,8192 \
  --steps=27,exercise_27_late_wait
if is_wanted fp8_errors; then
  program=${GEMM_BUILD:-build}/fp8_errors
  nvcc -O3 -gencode arch=compute_90a,code=sm_90a -Isteps tutorial/examples/fp8_errors.cu -o "$program"
  "$program" > "$folder/fp8_errors.txt"
fi

# Step 28.
record int4_linear bench OP=int4_linear
record decode bench SUITE=decode REPEATS=7
record tokens bench SUITE=tokens REPEATS=7
record one_token bench LAYOUT=nt STEPS=23 SHAPE=1x28672x4096,16x28672x4096
record_exercises widening int4_linear_exercise_bench --shape=1x28672x4096,16x28672x4096,32x28672x4096 \
  --steps=28,exercise_28_magic_number,exercise_28_whole_blocks

# Steps 29 and 30.
record one_head bench OP=attention
record lengths bench SUITE=lengths STEPS=29,30 REPEATS=7
record lengths_causal bench SUITE=lengths MASK=causal STEPS=29,30 REPEATS=7
record decoding bench SHAPE=1x16384x128 HEADS=32
heads=(attention_exercise_bench --batch=4 --heads=32)
record_exercises narrow_warps "${heads[@]}" --shape=4096x4096x128 --steps=29,exercise_29_narrow_warps
record_exercises plain_order "${heads[@]}" --shape=4096x4096x128 --mask=causal \
  --steps=29,exercise_29_plain_order
record_exercises overlaps "${heads[@]}" \
  --shape=4096x4096x128,4096x4096x64 \
  --steps=29,30,exercise_30_no_overlap,exercise_30_in_step,exercise_30_both_products_first,exercise_30_turns
