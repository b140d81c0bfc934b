#!/usr/bin/env bash
# lab.sh NAME: runs a lab and draws its plot. Where it cannot run, shows the recorded result.
# shellcheck source=tools/scripts/toolchain.sh
source "$(dirname "$0")/toolchain.sh"
recorded=bench/results/h200/labs
labs="ceilings latency occupancy banks tile_order power library experts planner requests card"

read -r -a words <<< "$(tr '[:upper:]\r\n-' '[:lower:]  _' <<< "$1")"
name=$(IFS=_ && echo "${words[*]}")
[[ " $labs " == *" $name "* ]] || die "unknown lab ${1@Q}: choose one of ${labs// /, }" 2

# A machine with no trace of a GPU needs no build, and so no compiler, to learn that it has none.
backend=$(tr -d '[:space:]' <<< "${GEMM_BACKEND:-auto}" | tr '[:upper:]' '[:lower:]')
if [[ $backend == auto && -z $(type -P nvidia-smi) ]] && ! grep -qs 0x10de /sys/bus/pci/devices/*/vendor; then
  backend=cpu
elif [[ $backend != cpu ]]; then
  "$root/tools/scripts/build.sh" resolve
  backend=$(backend)
fi

if [[ $name == card ]]; then
  [[ $backend == gpu ]] || die "the lab \`card\` describes the GPU that it runs on, so it needs a GPU" 77
  "$root/tools/scripts/build.sh" lab_ceilings lab_requests
  for lab in ceilings requests; do "$build/bin/lab_$lab" --json "$build/results/labs/$lab.json" > /dev/null; done
  echo "# Save this as common/cards/mine.toml. GPU=mine then predicts for this card."
  exec "$root/tools/scripts/python.sh" -m tools.model.card "$build/results/labs"
fi

results=$build/results/labs/$name.json
status=77
if [[ $backend == gpu ]]; then
  "$root/tools/scripts/build.sh" "lab_$name"
  "$build/bin/lab_$name" --json "$results" && status=0 || status=$?
fi
if ((status == 77)); then
  printf 'RECORDED on another machine: a lab needs a GPU that can run it. Nothing was measured here.\n\n'
  cat "$root/$recorded/$name.txt"
  results=$root/$recorded/$name.json
elif ((status != 0)); then
  exit $status
fi
if [[ $name == tile_order ]]; then
  printf '\nRECORDED on another machine, with Nsight Compute:\n'
  cat "$root/$recorded/tile_order_traffic.txt"
fi

[[ ! $name =~ ^(library|experts|planner)$ ]] || exit 0 # their tables say it all

[[ $name != requests ]] || exit 0 # it has no plot
echo
"$root/tools/scripts/python.sh" --packages -m tools.plot --build="$build" "$results" ||
  echo "The plot was not drawn." >&2
