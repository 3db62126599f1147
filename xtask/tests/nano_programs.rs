//! `nano FILE.cu`: a whole program's registers, memory and time.

mod support;

use std::fs;

use kernel_build::nvcc::Nvcc;
use support::{Folder, Ran, board::Board, repository};

const CACHE: (&str, &str) = ("XDG_CACHE_HOME", concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"));

/// Its argument chooses what it does.
const PROGRAM: &str = r#"#include <cstdio>
#include <cstdlib>
namespace mine {
template <int K> __global__ void fill(float* v) { v[blockIdx.x * blockDim.x + threadIdx.x] = K; }
}
__global__ void spin(float* v, int turns) {
  float x = v[0];
  for (int i = 0; i < turns; ++i) x = x * x + 0.1f;
  if (x < 0) v[1] = x;
}
int main(int, char** words) {
  float *v, last;
  cudaMalloc(&v, sizeof(float) << 22);
  mine::fill<7><<<1 << 14, 256>>>(v);
  cudaMemcpy(&last, v + (1 << 22) - 1, sizeof last, cudaMemcpyDeviceToHost);
  if (last != 7) return 3;
  switch (words[1][0]) {
    case 'm': cudaMalloc(&v, size_t{5} << 30); break;
    case 't': spin<<<1 << 20, 256>>>(v, 10000); break;
    case 'b': spin<<<1, 2048>>>(v, 1); break;
    case 'f': return 4;
    case 's': for (int i = 0; i < 1000; ++i) spin<<<1 << 16, 256>>>(v, 1000);
  }
  fputs("nonsense", fopen("out.txt", "w"));
  return words[1][0] == 's';
}
"#;

fn case(name: &str) -> Folder {
    let folder = Folder::new();
    folder
        .write("main.cu", &fs::read_to_string(repository().join("xtask/tests/program-cases/nano").join(name)).unwrap());
    folder
}

fn without_nvcc(folder: &Folder, arguments: &[&str]) -> Ran {
    folder.xtask_with(&[CACHE, ("NVCC", "none")], &[&["nano", "main.cu", "--"], arguments].concat())
}

#[track_caller]
fn assert_clean(ran: Ran) -> Ran {
    let ran = ran.gives(0, "fits a Nano");
    assert_eq!(ran.stderr, "");
    ran
}

#[test]
fn a_launch_past_the_watchdog_is_located_with_no_nvcc() {
    let ran = without_nvcc(&case("watchdog.cu"), &[]).gives(1, "error[watchdog]: `product` takes an estimated 9.3");
    ran.gives(1, "main.cu:23:").gives(1, "Not checked: registers").gives(1, "--on USER@HOST");
    assert_clean(without_nvcc(&case("mended/watchdog.cu"), &[])).gives(0, "1.19 GiB");
}

#[test]
fn a_launch_with_too_many_registers_is_located() {
    if Nvcc::find().unwrap().is_none_or(|nvcc| nvcc.oldest_arch() != hardware::Arch::NANO) {
        return eprintln!("skipped: there is no nvcc for sm_53");
    }
    let nano = |folder: Folder| folder.xtask_with(&[CACHE], &["nano", "main.cu"]);
    nano(case("too_many_registers.cu")).gives(1, "error[registers]").gives(1, "main.cu:21:").gives(1, "32768");
    assert!(!assert_clean(nano(case("mended/too_many_registers.cu"))).stdout.contains("Not checked"));
}

#[test]
fn each_limit_is_found_at_its_line_and_an_ordinary_program_is_left_alone() {
    let folder = Folder::new();
    folder.write("main.cu", PROGRAM);
    folder.write("out.txt", "precious");
    assert_clean(without_nvcc(&folder, &["ordinary"])).gives(0, "fill<7>").gives(0, "never ran: `spin`");
    without_nvcc(&folder, &["memory"]).gives(1, "error[memory]").gives(1, "main.cu:18:");
    without_nvcc(&folder, &["time"]).gives(1, "error[watchdog]").gives(1, "main.cu:19:");
    without_nvcc(&folder, &["block"]).gives(1, "2048").gives(1, "main.cu:20:");
    without_nvcc(&folder, &["fails"]).gives(1, "not checked to its end");
    // The watchdog times each launch by itself, and a program may well fail on results that were never computed.
    assert_clean(without_nvcc(&folder, &["sampled"])).gives(0, "only sampled");
    assert_eq!(folder.read("out.txt"), "precious");
    folder.xtask(&["nano", "absent.cu"]).gives(2, "no file `absent.cu`");
}

#[test]
#[ignore = "needs sshd; .ci/run runs it"]
fn the_nanos_own_nvcc_gives_the_registers() {
    let board = Board::new();
    let nvcc = r#"#!/bin/sh
case $* in
  *--version*) echo 'release 10.2, V10.2.300' ;;
  *-ptx*) echo '.entry _ZN4mine4fillILi7EEEvPf() {}' >../kernels.ptx ;;
  *) echo "Compiling entry function '_ZN4mine4fillILi7EEEvPf' Used 200 registers" >&2 ;;
esac"#;
    board.install("nvcc", nvcc);
    board.days.write("main.cu", PROGRAM);
    let environment = [CACHE, ("NVCC", "none"), ("CUDA100_SSH_CONFIG", &board.server.ssh_config())];
    let ran = board.days.xtask_with(&environment, &["nano", "main.cu", "--on", "nano", "--", "fails"]);
    ran.gives(1, "at 200 registers").gives(1, "main.cu:14:").gives(1, "nvcc 10.2");
}
