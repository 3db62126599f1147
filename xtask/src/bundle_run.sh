#!/usr/bin/env bash
# Tests and times the days in this bundle, and writes what `cargo xtask record --from FOLDER` reads.
# Usage: run.sh FOLDER [--sanitize] [dayNNN...]
set -u
shopt -s nullglob

if [ $# -eq 0 ] || [[ $1 == -* ]]; then
  echo "usage: $0 FOLDER [--sanitize] [dayNNN...]" >&2
  exit 2
fi
mkdir -p -- "$1" && out=$(cd -- "$1" && pwd) && cd -- "$(dirname -- "$0")" || exit 2
shift

sanitizer=
days=()
for argument in "$@"; do
  if [ "$argument" = --sanitize ]; then
    sanitizer=$(PATH=$PATH:/usr/local/cuda/bin && command -v compute-sanitizer cuda-memcheck | head -n 1)
    [ -n "$sanitizer" ] || { echo "error: --sanitize needs compute-sanitizer or cuda-memcheck on the PATH" >&2; exit 2; }
  elif [ -d "$argument/tests" ]; then
    days+=("${argument%/}")
  else
    echo "error: this bundle has no day \`$argument\`; it holds:" day??? >&2
    exit 2
  fi
done
[ ${#days[@]} -gt 0 ] || days=(day???)

export CUDA100_BACKEND=cuda

# The sanitizers skip the trials at full size, which racecheck would take minutes over.
test_day() {
  local program tool
  for program in "$1"/tests/*; do
    "$program" || return 1
    if [ -n "$sanitizer" ] && [ ! -e "$1/no-sanitizer" ]; then
      for tool in memcheck racecheck; do
        if [ -d "$1/program" ]; then
          CUDA100_SANITIZER=$sanitizer CUDA100_SANITIZER_TOOL=$tool "$program" || return 1
        else
          "$sanitizer" --tool "$tool" --error-exitcode 1 "$program" --quiet --skip every_step || return 1
        fi
      done
    fi
  done
}

time_day() {
  local arch
  for arch in $(cat archs); do
    "$1/$1" --sweep --arch "$arch" --format json >"$out/$1.$arch.partial" || return 1
    mv -- "$out/$1.$arch.partial" "$out/$1.$arch.json"
  done
}

cp commit "$out/commit" && date +%F >"$out/date" || exit 2

# Tests take no times, so several days' can share the GPU.
for day in "${days[@]}"; do
  rm -f -- "$out/$day".*.json "$out/$day.passed"
  while [ "$(jobs -rp | wc -l)" -gt $(($(nproc) / 2)) ]; do wait -n; done
  { test_day "$day" >"$out/$day.log" 2>&1 && touch "$out/$day.passed"; } &
done
wait

status=0
for day in "${days[@]}"; do
  if [ -e "$out/$day.passed" ] && time_day "$day" 2>>"$out/$day.log"; then
    echo "$day passed"
  else
    echo "$day FAILED; the end of $out/$day.log:"
    tail -n 15 "$out/$day.log"
    status=1
  fi
done
exit $status
