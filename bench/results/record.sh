#!/usr/bin/env bash
# record.sh FOLDER [NAME...]: makes the benchmark runs that the tutorial quotes, or the named ones.
# It needs a Hopper GPU, and takes about five minutes once built.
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

# Cubes between those of the suite, with and without a whole number of tiles.
between=300,448,576,640,896,1000,1152,1280,1400,1792,2304,2560,2816,3584,5000
record between bench SHAPE=$between STEPS=08,21 REPEATS=7

# Other models' projections, and batches that fill no whole number of tiles.
near=8x5120x5120,16x4096x11008,48x7168x8192,64x12288x4096,100x10240x8192,128x11008x4096
near+=,130x4096x4096,160x6144x4096,200x4096x4096,256x8192x8192,300x4096x14336,512x6144x4096
near+=,1000x4096x4096,1024x5120x5120,1025x4096x4096,2048x11008x4096,4000x14336x4096
record near bench SHAPE=$near STEPS=19 REPEATS=7

# Shapes whose tiles fill the last round badly, where Stream-K has its best chance.
uneven=128x4096x14336,128x10240x8192,1024x6144x4096,1024x10240x8192,2048x11008x4096,1536,2560,5120
record stream_k try FILE=bench/alternatives/stream_k.cu SHAPE=$uneven STEPS=17,19 REPEATS=7

# The exercises that take one change of a step alone. tutorial/CMakeLists.txt lists them.
if is_wanted exercises; then
  GEMM_BACKEND=gpu tools/scripts/build.sh exercise_bench
  "${GEMM_BUILD:-build}/bin/exercise_bench" --json="$folder/exercises.json"
fi
