# shellcheck shell=bash
# Sets cargo up to build for 64-bit Arm, and to run its Linux programs under qemu. Source this file, after tools.sh.

ARM_LINUX=aarch64-unknown-linux-gnu
ARM_MAC=aarch64-apple-darwin
CROSS_RUST=1.94.0
install_debian g++-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
install_conda rust-aarch64 "rust=$CROSS_RUST" "rust-std-$ARM_LINUX=$CROSS_RUST" "rust-std-$ARM_MAC=$CROSS_RUST"

export RUSTC=$TOOLS/rust-aarch64/bin/rustc NVCC=none CUDA100_BACKEND=emulator
export CARGO_TARGET_DIR=target/aarch64 CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_PROFILE_DEV_DEBUG=false
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu"
unset CXX
