#!/usr/bin/env bash
# Tests and times the days in this bundle, and writes what `cargo xtask record --from FOLDER` reads.
# shellcheck disable=SC2317,SC2329 # The functions are called by name.
set -u
shopt -s nullglob

refuse() {
  echo "error: $*" >&2
  exit 2
}

if [ $# -eq 0 ] || [[ $1 == -* ]]; then
  cat >&2 <<END
usage: $0 FOLDER [OPTION...] [dayNNN...]
  --sanitize   Also run the tests under memcheck and racecheck
  --no-tests   Only time the days. Each step is still checked before it is timed
  --sweep-all  Time every case in every build, and not only in the newest
  --compare    Only time the days beside PyTorch, for \`cargo xtask compare --from FOLDER\`
  --seed N     Choose the shapes for --compare
  --jobs N     Run this many days at once. They take turns to be timed
END
  exit 2
fi
mkdir -p -- "$1" && out=$(cd -- "$1" && pwd) && cd -- "$(dirname -- "$0")" || exit 2
shift

# A day may take a core, and some GiB of the GPU's memory. A GPU that does not report its memory gets one day at a time.
gpu_mib=$(nvidia-smi --query-gpu=memory.free --format=csv,noheader,nounits 2>/dev/null | head -n 1)
[[ $gpu_mib =~ ^[0-9]+$ ]] || gpu_mib=0
jobs=$(($(nproc) * 3 / 4))
jobs=$((jobs < gpu_mib / 6144 ? jobs : gpu_mib / 6144))
jobs=$((jobs > 1 ? jobs : 1))

sanitizer='' has_tests=yes sweeps_all='' compares='' seed=1
days=()
while [ $# -gt 0 ]; do
  case $1 in
    --sanitize)
      sanitizer=$(PATH=$PATH:/usr/local/cuda/bin && command -v compute-sanitizer cuda-memcheck | head -n 1)
      [ -n "$sanitizer" ] || refuse "--sanitize needs compute-sanitizer or cuda-memcheck on the PATH"
      ;;
    --no-tests) has_tests='' ;;
    --sweep-all) sweeps_all=yes ;;
    --compare) compares=yes ;;
    --seed)
      [[ ${2-} =~ ^[0-9]{1,19}$ ]] || refuse "--seed takes a whole number, such as --seed 7"
      seed=$2 compares=yes && shift
      ;;
    --jobs)
      [[ ${2-} =~ ^[1-9][0-9]{0,3}$ ]] || refuse "--jobs takes a number from 1 up, such as --jobs 4"
      jobs=$2 && shift
      ;;
    -*) refuse "there is no option \`$1\`; run $0 alone to list them" ;;
    *)
      [ -d "$1/tests" ] || refuse "this bundle has no day \`$1\`; it holds:" day???
      [[ " ${days[*]-} " == *" ${1%/} "* ]] || days+=("${1%/}")
      ;;
  esac
  shift
done
[ ${#days[@]} -gt 0 ] || days=(day???)
tests=(day???/tests/*)
if [ -n "$sanitizer" ] && { [ -z "$has_tests" ] || [ -n "$compares" ] || [ ${#tests[@]} -eq 0 ]; }; then
  refuse "--sanitize runs the tests, which --no-tests and --compare leave out"
fi

CUDA100_TURNS=$(mktemp -d) || exit 2
trap 'rm -rf -- "$CUDA100_TURNS"' EXIT
# The trials that always run on the emulator need no GPU machine.
export CUDA100_TURNS CUDA100_BACKEND=cuda CUDA100_GPU_ONLY=1

# side_by_side FUNCTION DAY...
side_by_side() {
  local day
  for day in "${@:2}"; do
    while [ "$(jobs -rp | wc -l)" -ge "$jobs" ]; do wait -n; done
    attempt "$1" "$day" &
  done
  wait
}

# attempt FUNCTION DAY does nothing for a day that has failed already.
attempt() {
  [ -e "$CUDA100_TURNS/$2.failed" ] || "$1" "$2" >>"$out/$2.log" 2>&1 || touch "$CUDA100_TURNS/$2.failed"
}

# keep NAME COMMAND... leaves the file only if the command succeeds. The shell takes an emptied program for one that does.
keep() {
  "${@:2}" --format json >"$out/$1.partial" || return 1
  [ -s "$out/$1.partial" ] || { echo "error: $2 printed no report; unpack the bundle again" && return 1; }
  mv -- "$out/$1.partial" "$out/$1.json"
}

# The sanitizers skip NVIDIA's own kernels, and the trials at full size, which racecheck would take minutes over.
test_day() {
  local program tool
  for program in "$1"/tests/*; do
    "$program" || return 1
    if [ -n "$sanitizer" ] && [ ! -e "$1/no-sanitizer" ]; then
      for tool in memcheck racecheck; do
        if [ -d "$1/program" ]; then
          CUDA100_SANITIZER=$sanitizer CUDA100_SANITIZER_TOOL=$tool "$program" || return 1
        else
          "$sanitizer" --tool "$tool" --error-exitcode 1 "$program" --quiet --skip every_step --skip yardstick/ || return 1
        fi
      done
    fi
  done
}

time_day() {
  local arch archs cases=(--sweep)
  mapfile -t archs < <(sort -rV archs)
  for arch in "${archs[@]}"; do
    keep "$1.$arch" "$1/$1" "${cases[@]}" --arch "$arch" || return 1
    [ -n "$sweeps_all" ] || [ -d "$1/program" ] || cases=(--sweep --main-case)
  done
}

compare_day() {
  keep "$1" "$1/$1" --compare "$seed"
}

# A day that is a whole program takes no turns, and has no peer.
programs=() others=()
for day in "${days[@]}"; do
  if [ -d "$day/program" ]; then programs+=("$day"); else others+=("$day"); fi
done

if [ -n "$compares" ]; then
  out=$out/compare
  mkdir -p -- "$out" && rm -f -- "$out"/day???.{json,log} && echo "$seed" >"$out/seed" || exit 2
fi
cp commit "$out/commit" && date +%F >"$out/date" || exit 2

if [ -n "$compares" ]; then
  days=("${others[@]}")
  side_by_side compare_day "${days[@]}"
else
  for day in "${days[@]}"; do rm -f -- "$out/$day".*.json "$out/$day.log"; done
  if [ -n "$has_tests" ] && [ ${#tests[@]} -gt 0 ]; then
    side_by_side test_day "${days[@]}"
    echo "The tests took $SECONDS s."
  fi
  side_by_side time_day "${others[@]}"
  for day in "${programs[@]}"; do attempt time_day "$day"; done
fi

status=0
for day in "${days[@]}"; do
  if [ -e "$CUDA100_TURNS/$day.failed" ]; then
    echo "$day FAILED; the end of $out/$day.log:"
    tail -n 15 "$out/$day.log"
    status=1
  else
    echo "$day passed"
  fi
done
echo "It took $SECONDS s in all."
exit $status
