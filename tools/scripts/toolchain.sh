# shellcheck shell=bash
# Sourced by the other scripts: where the tools are, and how to get them when they are missing.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
env_dir=$root/.env
build=${GEMM_BUILD:-build}
build=${build/#\~\//$HOME/}
[[ ! $build -ef $root ]] || { echo "error: BUILD must not be the checkout itself" >&2 && exit 2; }

die() {
  echo "error: $1" >&2
  exit "${2:-1}"
}

has_gpu() { nvidia-smi -L 2> /dev/null | grep '^GPU' > /dev/null; }

# Reads GPU= as people write it, into a file's name in common/cards/ and the ARCH of that card.
if [[ -n ${GEMM_GPU:-} ]]; then
  card=$(tr -cd '[:alnum:]' <<< "${GEMM_GPU,,}" | sed -E 's/^(nvidia|tesla|geforce)*//; s/^[0-9]/rtx&/')
  cards=("$root"/common/cards/*.toml)
  cards=("${cards[@]##*/}")
  [[ -f $root/common/cards/$card.toml ]] || die "unknown GPU ${GEMM_GPU@Q}: choose ${cards[*]%.toml}" 2
  GEMM_GPU=$card
  GEMM_ARCH=$(sed -n 's/^capability *= *\([0-9]*\).*/\1/p' "$root/common/cards/$card.toml" | sed -E 's/^(90|100)$/&a/')
  # A Hopper that stands in for a later card needs PTX that it can compile.
  if ((${GEMM_ARCH%a} > 90)) && has_gpu; then GEMM_ARCH+=,90-virtual; fi
  export GEMM_GPU GEMM_ARCH
fi

# resolve QUESTION TEXT...: what bench/resolve_main.cpp answers. Its program must have been built.
resolve() { "$build/bin/resolve" "$@"; }
backend() { resolve backend "${GEMM_BACKEND:-auto}"; }

# The value of an entry in the build folder's CMake cache.
cached() { sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt" 2> /dev/null || true; }

conda_tool() { type -P micromamba mamba conda | head -n 1 | grep . || echo "${MAMBA_EXE:-${CONDA_EXE:-}}"; }

# The packages in an environment file, one a line.
packages_in() { sed -n '/^dependencies:/,$ s/^ *- *\([^ #]*\).*/\1/p' "$root/$1"; }

# The newest CUDA that this project is tested with and that the driver can run.
cuda_for_driver() {
  local major
  major=$(nvidia-smi 2> /dev/null | sed -En 's/.*CUDA (UMD )?Version: *([0-9]+).*/\2/p' || true)
  ((${major:-13} >= 12)) || die "the NVIDIA driver runs only CUDA $major: update it, or use BACKEND=cpu"
  if ((${major:-13} == 12)); then echo 12.9; else echo 13.0; fi
}

refuse_spaces() {
  [[ $root != *[[:space:]]* ]] ||
    die "conda-forge's g++ cannot run from a path with a space in it: move the checkout from ${root@Q}" 2
}

# repair_if_moved FOLDER: conda writes an environment's path into its files, so one that was moved
# or copied is made again where it now is. The same packages come out of conda's cache.
repair_if_moved() {
  local folder=$1 old=$1-moved home
  home=$(sed -n 's/^# cmd: .* --prefix \(\/.*\) --override-channels.*/\1/p' "$folder/conda-meta/history" \
    2> /dev/null | head -n 1) || true
  [[ -n $home && ! $home -ef $folder && ! -L $folder ]] || return 0
  [[ -n $(conda_tool) ]] || die "${folder##*/}/ was made as ${home@Q}, and repairing it needs micromamba, mamba or conda"
  if [[ -x $folder/bin/g++ ]]; then refuse_spaces; fi
  echo "Repairing ${folder##*/}/, which was made as ${home@Q}." >&2
  mv -T "$folder" "$old"
  { echo @EXPLICIT && sed -n 's/^ *"url": "\(.*\)".*/\1/p' "$old"/conda-meta/*.json; } > "$old/packages.txt"
  if ! "$(conda_tool)" create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge \
    --file "$old/packages.txt" >&2; then
    rm -rf "$folder" && mv -T "$old" "$folder"
    die "could not repair ${folder##*/}/: delete it, and it is made afresh"
  fi
  cp "$old"/conda-meta/*.yml "$folder/conda-meta/" 2> /dev/null || true # tool.sh's note of what it installed
  rm -rf "$old"
}

# conda_install FOLDER WHAT MEGABYTES PACKAGE...
conda_install() {
  local folder=$1 what=$2 megabytes=$3 verb=create
  shift 3
  [[ -n $(conda_tool) ]] || die "getting $what needs micromamba, mamba or conda, and none is installed"
  repair_if_moved "$folder"
  if [[ -f $folder/conda-meta/history ]]; then verb=install; fi
  echo "Getting $what from conda-forge, into ${folder#"$root"/}/: about $megabytes MB to download." >&2
  "$(conda_tool)" "$verb" --yes --quiet --prefix "$folder" --override-channels --channel conda-forge \
    "$@" >&2 || die "could not get $what from conda-forge"
}

# Puts the compilers and libraries in .env/: `create_env cuda`, or `create_env cpu` for no cuBLAS.
create_env() {
  local packages cuda
  refuse_spaces
  if [[ $1 == cuda ]]; then
    cuda=$(cuda_for_driver)
    mapfile -t packages < <(packages_in environment.yml)
    conda_install "$env_dir" "the toolchain with CUDA $cuda" 800 "${packages[@]}" "cuda-version=$cuda"
  else
    mapfile -t packages < <(packages_in environment.yml | grep -v cublas)
    conda_install "$env_dir" "the emulator's toolchain, with nvcc 13.0," 330 "${packages[@]}" cuda-version=13.0
  fi
}

# Makes the next build configure anew. Its results stay.
forget_configuration() {
  [[ -f $build/CMakeCache.txt ]] || return 0
  rm -rf "$build"/{CMakeCache.txt,CMakeFiles,Makefile,build.ninja,_deps,toolchain-found}
  touch "$build/configure.log"  # marks the folder as a build folder still
}
