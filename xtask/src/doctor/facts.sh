# shellcheck shell=bash
# Prints what `doctor` judges, as lines of NAME=VALUE. It also runs on a Mac, whose bash is 3.2.

facts() {
  first() { "$@" 2>/dev/null | tr -d '\0' | head -n 1; }
  echo "system=$(uname -sm)"
  echo "board=$(first cat /proc/device-tree/model)"
  echo "rust=$(first rustc --version)"
  echo "cargo=$(first cargo --version)"
  # As for a build, CXX is a program's path, or else a command such as `ccache g++`.
  local compiler=("${CXX:-c++}")
  [ -f "${compiler[0]}" ] || read -r -a compiler <<<"${compiler[0]}"
  echo "compiler=$(first "${compiler[@]}" --version)"
  echo "nvcc=$("${NVCC:-nvcc}" --version 2>/dev/null | sed -n 's/.*release \([0-9.]*\).*/\1/p')"
  echo "sanitizer=$(command -v compute-sanitizer cuda-memcheck | head -n 1)"
  echo "libcuda=$(PATH=$PATH:/sbin ldconfig -p 2>/dev/null | sed -n 's/.*libcuda\.so\.1 .*=> //p' | head -n 1)"
  local card
  card=$(nvidia-smi --query-gpu=name,driver_version --format=csv,noheader 2>/dev/null) && echo "card=${card%%$'\n'*}"
  [ ! -e /dev/nvhost-gpu ] || echo "tegra=$([ -w /dev/nvhost-gpu ] && echo open || echo closed)"
  # The first column, the disk's name, may have spaces in it.
  echo "free_kib=$(df -Pk . | sed -n '2s/.* \([0-9][0-9]*\)  *[0-9][0-9]*% .*/\1/p')"
  echo "git=$(first git --version)"
  echo "ssh=$(command -v ssh)"
}
