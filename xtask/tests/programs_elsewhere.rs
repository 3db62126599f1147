//! `run FILE.cu --on`, against a real OpenSSH server whose nvcc is a stand-in, and which has no Rust.

mod support;

use std::{fs, path::Path, thread};

use support::{Folder, Ran, board::Board, server::wait_until};

/// It builds the sources as C, which is quick.
const NVCC: &str = r#"#!/bin/bash
[ "$1" != --version ] || exec echo 'Cuda compilation tools, release 10.2, V10.2.300'
echo "$*" >>~/calls
for word; do [[ $word =~ ^-(std|lineinfo|Wno|arch) ]] || words+=("$word"); done
exec cc -x c "${words[@]}""#;

const PROGRAM: &str = r#"#include <stdio.h>
#include <unistd.h>
#include "../common/it's here.h"
#include <deep/status.h>
int main(int count, char** words) {
  char mode = count > 1 ? words[1][0] : 0;
  if (mode == 'c') for (int byte; (byte = getchar()) != EOF;) putchar(byte);
  if (mode == 'a') for (int i = 2; i < count; ++i) printf("<%s>", words[i]);
  if (mode == 'w') for (int i = 2; i < count; ++i) fputs("+", fopen(words[i], "a"));
  if (mode == 'w') fputs("+", fopen("lo" "g", "a"));
  if (mode == 'h') dprintf(fileno(fopen(words[2], "w")), "%d", getpid()), pause();
  fputs(GREETING, stderr);
  return STATUS;
}
"#;

struct Setting {
    board: Board,
    mine: Folder,
}

impl Setting {
    fn new() -> Setting {
        let (board, mine) = (Board::new(), Folder::new());
        board.install("nvcc", NVCC);
        fs::remove_file(board.server.home.path.join(".cargo/bin/cargo")).unwrap();
        mine.write("app/my main.cu", &format!("\u{feff}{}", PROGRAM.replace('\n', "\r\n")));
        mine.write("common/it's here.h", "#ifdef __aarch64__\n  # include \"only there.h\"\n#endif\n");
        mine.write("common/only there.h", "");
        mine.write("include/deep/status.h", "#define STATUS 42\n");
        mine.write("app/diary.txt", "private");
        Setting { board, mine }
    }

    /// `input` is a shell's command.
    fn run(&self, input: &str, arguments: &[&str]) -> Ran {
        let line = format!("cd app && {input} | \"$@\"");
        let run = [
            env!("CARGO_BIN_EXE_cuda100"),
            "run",
            "my main.cu",
            "-I../include",
            "-DGREETING=\"hi there\"",
            "--on=nano",
        ];
        let config = self.board.server.ssh_config();
        self.mine.run("sh", &[("CUDA100_SSH_CONFIG", &config)], &[&["-c", &line, "sh"], &run[..], arguments].concat())
    }
}

#[test]
#[ignore = "needs sshd; .ci/run runs it"]
fn its_headers_arguments_input_output_and_status_travel() {
    let it = Setting::new();
    let ran = it.run("true", &["--", "arguments", "a b; $(echo c)", "", "-x"]).gives(42, "hi there");
    assert_eq!(ran.stdout, "<a b; $(echo c)><><-x>");
    let calls = it.board.calls();
    assert!(calls.contains("-std=c++14 -O2 -lineinfo -Wno-deprecated-gpu-targets -arch=sm_53 -Iinclude"), "{calls}");
    let sent = it.board.server.home.succeed("find", &["cuda100-programs", "-type", "f"]);
    assert!(sent.contains("code/common/only there.h") && !sent.contains("diary"), "{sent}");

    let input = "é\\n\\c %s\0\x01a\x1e\n\n".repeat(10_000) + "no newline";
    it.mine.write("input", &input);
    assert!(it.run("cat ../input", &["--", "copy"]).gives(42, "Files sent: 0").stdout == input);
    it.run("yes", &["--format", "json", "--", "arguments", "1"]).gives(42, r#""stdout": "<1>""#);
    assert!(!it.board.calls().contains("main.cu"));

    it.mine.write("include/deep/status.h", "#define STATUS 0\n");
    it.run("true", &[]).gives(0, "nvcc 10.2 built it for sm_53");
    it.mine.write("include/deep/status.h", "#error mistyped\n");
    it.run("true", &[]).gives(2, "mistyped");
    it.run("true", &["-DX=$(id)"]).gives(2, "would let a shell read");
    it.run("true", &["--explain"]).gives(2, "leave out --on");
}

#[test]
#[ignore = "needs sshd; .ci/run runs it"]
fn files_that_it_writes_come_back_and_replace_none_that_it_never_saw() {
    let it = Setting::new();
    ["app/given", "app/log", "outside"].iter().for_each(|name| it.mine.write(name, "old"));
    it.run("true", &["--", "write", "given", "../outside", "new"]).gives(42, "Left log there");
    let now = ["app/given", "outside", "app/new", "app/log"].map(|name| it.mine.read(name));
    assert_eq!(now, ["old+", "old+", "+", "old"]);
}

#[test]
#[ignore = "needs sshd; .ci/run runs it"]
fn a_program_that_hangs_ends_with_its_time_or_its_connection() {
    let it = Setting::new();
    let home = &it.board.server.home;
    let hang = |name: &str, seconds| {
        it.run("true", &["--timeout", seconds, "--", "hang", home.path.join(name).to_str().unwrap()])
    };
    it.run("true", &[]).gives(42, "");
    hang("first", "3").gives(137, "Stopped after 3 s");
    thread::scope(|scope| {
        let run = scope.spawn(|| hang("second", "600"));
        wait_until("it hangs", || home.has("second") && !home.read("second").is_empty());
        it.board.server.wire.cut();
        run.join().unwrap().gives(2, "the connection dropped");
    });
    wait_until("it is stopped", || !Path::new("/proc").join(home.read("second")).join("cwd").exists());
}
