# shellcheck shell=bash
# A shell that ssh starts for a command reads no profile, so it has neither cargo nor nvcc on its PATH.
if [ -f ~/.cuda100-settings ]; then
  set -a
  # shellcheck disable=SC1090
  source ~/.cuda100-settings </dev/null
  set +a
fi
PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH:${CUDA_PATH:-${CUDA_HOME:-/usr/local/cuda}}/bin
# ssh passes on the user's locale. A Mac's may not exist here, and the messages that we read must be in English.
export LC_ALL=C
