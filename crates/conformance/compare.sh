#!/usr/bin/env bash
# On a machine with a GPU, measures what the tables in kernels/ record: compute-sanitizer's verdicts, Nsight Compute's
# counts, and the digests of the intrinsics' results.
# Usage: compare.sh PATH_TO_THE_CONFORMANCE_PROGRAM FOLDER
set -u
export program=$1 CUDA100_BACKEND=cuda
out=$2
mkdir -p -- "$out"

# Prints the tools that complain about one fixture, or `hangs` or `silent`.
verdict() {
  local tool report found=
  for tool in memcheck racecheck synccheck initcheck; do
    report=$(timeout -s KILL 20 compute-sanitizer --tool "$tool" "$program" "$1" 2>&1)
    [ $? -eq 137 ] && found=,hangs && break
    grep -Eq 'SUMMARY: [1-9]' <<<"$report" && found+=,$tool
    [ "$found" = ,memcheck ] && break
  done
  found=${found:-,silent}
  printf '%s\t%s\n' "$1" "${found#,}"
}
export -f verdict

"$program" digests >"$out/digests.tsv"
"$program" values >"$out/values.tsv"

metrics=l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum,l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum
metrics+=,l1tex__t_requests_pipe_lsu_mem_global_op_st.sum,l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum
metrics+=,l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum,l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum
ncu --clock-control none --csv --metrics "$metrics" "$program" counted >"$out/counts.csv"

"$program" list | xargs -P "$(nproc)" -n 1 bash -c 'verdict "$1"' _ >"$out/verdicts.tsv"
