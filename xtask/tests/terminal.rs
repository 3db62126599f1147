//! What the tool prints on a terminal, and into a pipe.

mod support;

use std::{io, process::Command};

use support::Folder;

const TOOL: &str = env!("CARGO_BIN_EXE_cuda100");
const PROBE: &str = "probe k.cu --kernel k --grid 1 --block 32 1";

fn with_faulty_kernel() -> Folder {
    let folder = Folder::new();
    folder.write("k.cu", "__global__ void k(int* a) { a[threadIdx.x] = 0; }\n");
    folder
}

#[test]
#[cfg(target_os = "linux")]
fn colour_and_progress_are_for_terminals() {
    let folder = with_faulty_kernel();
    let shown = |no_color| {
        let environment = [("TOOL", TOOL), ("TERM", "xterm"), ("NO_COLOR", no_color), ("SHELL", "/bin/sh")];
        let command = format!("\"$TOOL\" {PROBE}");
        folder.run("script", &environment, &["-qec", &command, "/dev/null"]).gives(1, "Compiling").stdout
    };
    const BOLD: &str = "\x1b[1m";
    assert!(shown("").contains(BOLD) && !shown("1").contains(BOLD));
    let piped = folder.xtask(&PROBE.split(' ').collect::<Vec<_>>()).gives(1, "error[out-of-bounds]");
    assert!(!piped.stdout.contains('\x1b') && piped.stderr.is_empty());
}

#[test]
fn a_closed_pipe_changes_no_verdict() {
    let folder = with_faulty_kernel();
    for (line, status) in [(PROBE, 1), ("review k.cu", 0), ("--help", 0), ("check", 2)] {
        let (_, closed) = io::pipe().unwrap();
        let mut command = Command::new(TOOL);
        command.current_dir(&folder.path).args(line.split(' ')).stdout(closed.try_clone().unwrap()).stderr(closed);
        assert_eq!(command.status().unwrap().code(), Some(status), "{line}");
    }
}
