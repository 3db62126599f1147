//! `deploy`, `run` and `doctor`, against a real OpenSSH server whose cargo is a stand-in.

mod support;

use std::{fs, os::unix::fs::symlink, path::Path, sync::atomic::Ordering, thread};

use support::{
    Folder,
    board::{Board, COPY},
    server::wait_until,
};

#[test]
fn with_no_host_it_says_how_to_give_one() {
    let folder = Folder::new();
    folder.write("Cargo.toml", "");
    folder.write("template/build.rs", "");
    folder.xtask_with(&[("CUDA100_HOST", "")], &["deploy"]).gives(2, "set CUDA100_HOST");
    folder.xtask_with(&[("CUDA100_HOST", "")], &["deploy", "day001"]).gives(2, "no host");
}

#[test]
fn this_machine_is_ready_without_a_gpu_and_not_without_a_compiler() {
    let folder = Folder::new();
    folder.xtask_with(&[("CXX", "no-such-compiler")], &["doctor"]).gives(1, "C++ compiler: run `");
    if which::which("nvidia-smi").is_err() && !Path::new("/dev/nvhost-gpu").exists() {
        folder.xtask_with(&[("NVCC", "none")], &["doctor"]).gives(0, "It is ready");
    }
}

#[test]
#[ignore = "needs sshd; .ci/run runs it"]
fn results_and_pictures_come_back() {
    let board = Board::new();
    board.deploy(&[]).gives(0, "[3/3] day003: run").gives(0, "Days passed: 3 of 3");
    assert!(["day001", "day002", "day003"].iter().all(|day| board.is_recorded(day)));
    assert_eq!(fs::read(board.days.path.join("day002/output/a picture.png")).unwrap(), b"\x89PNG\r\n\0\n\n");
    assert!(board.days.read("README.md").contains("[day003](day003)"));
    assert!(board.calls().lines().all(|call| call.ends_with("[jobs=2 backend=cuda only archs=]")));
}

#[test]
#[ignore = "needs sshd; .ci/run runs it"]
fn only_what_changed_is_sent_and_run() {
    let board = Board::new();
    let lock = |version: &str| {
        let packages = format!(
            "[[package]]\nname = 'day002'\ndependencies = ['half']\n[[package]]\nname = 'half'\nversion = '{version}'\n"
        );
        board.days.write("Cargo.lock", &packages);
    };
    let after = |sent: &str, arguments: &[&str]| {
        board.deploy(arguments).gives(0, sent);
        board.tested()
    };
    board.days.write("day003/src/lib.rs", "use day001::reference;");
    lock("1");
    assert_eq!(after("", &[]), [1, 2, 3]);
    assert_eq!(after("Every day has passed", &[]), []);
    assert_eq!(after("Files sent: 0 ", &[]), []);

    board.days.write("day001/src/lib.rs", "// Changed.");
    assert_eq!(after("Files sent: 1 ", &[]), [1, 3]);
    board.add_day("day004");
    board.days.write("Cargo.lock", &(board.days.read("Cargo.lock") + "[[package]]\nname = 'day004'\n"));
    assert_eq!(after("", &[]), [4]);
    fs::remove_dir_all(board.days.path.join("day004")).unwrap();
    lock("2");
    assert_eq!(after("", &[]), [2]);
    assert!(!board.server.home.has(&format!("{COPY}/day004")));
    board.days.write("crates/gpu/src/lib.rs", "// Changed.");
    assert_eq!(after("", &[]), [1, 2, 3]);
    assert_eq!(after("", &["2"]), [2]);
    assert_eq!(after("", &["--all"]), [1, 2, 3]);

    let configured = [("CUDA100_HOST", "nano"), ("CUDA100_SSH_CONFIG", &board.server.ssh_config())];
    board.days.xtask_with(&configured, &["deploy", "day003"]).gives(0, "1 of 1");
}

#[test]
#[ignore = "needs sshd; .ci/run runs it"]
fn the_sanitizer_and_the_benchmark_run_days_that_passed_without_them() {
    let board = Board::new();
    board.days.write("day002/Cargo.toml", &(board.days.read("day002/Cargo.toml") + "sanitize = false\n"));
    board.deploy(&[]).gives(0, "3 of 3");
    board.deploy(&["--sanitize"]).gives(2, "needs compute-sanitizer or cuda-memcheck");
    board.install("cuda-memcheck", "#!/bin/sh\n");
    board.calls();
    board.deploy(&["--sanitize"]).gives(0, "2 of 2");
    assert_eq!(board.calls().matches("['cuda-memcheck', '--tool', 'racecheck'").count(), 2);
    board.deploy(&["--sanitize"]).gives(0, "Every day has passed");
    board.deploy(&["--bench"]).gives(0, "3 of 3");
    assert_eq!(board.calls().matches("bench --profile dev").count(), 3);
}

#[test]
#[ignore = "needs sshd; .ci/run runs it"]
fn a_failing_day_is_named_and_hides_no_other() {
    let board = Board::new();
    board.days.write("day002/src/lib.rs", "fails");
    board.deploy(&["--summary", "target/summary.md"]).gives(1, "Failed: day002.");
    assert!(board.is_recorded("day001") && !board.is_recorded("day002") && board.is_recorded("day003"));
    assert!(board.days.read("target/deploy/day002.log").contains("3 of 7 elements are wrong"));
    let summary = board.days.read("target/summary.md");
    assert!(summary.contains("| day002 | A \\| \\*b\\* | FAILED") && summary.contains("````text"), "{summary}");

    // A day that fails later keeps what was recorded, and is tried until it passes.
    board.days.write("day001/src/lib.rs", "fails");
    board.tested();
    board.deploy(&[]).gives(1, "Failed: day001, day002.");
    assert!(board.is_recorded("day001") && board.tested() == [1, 2]);
}

#[test]
#[ignore = "needs sshd; .ci/run runs it"]
fn a_day_that_hangs_is_stopped() {
    let board = Board::new();
    board.days.write("day002/src/lib.rs", "hangs");
    board.deploy(&["--timeout", "5"]).gives(1, "Stopped after 5 s").gives(1, "Failed: day002.");
    assert!(board.is_recorded("day003"));
}

#[test]
#[ignore = "needs sshd; .ci/run runs it"]
fn a_wrong_or_unknown_host_key_is_refused_whatever_the_configuration_says() {
    let board = Board::new();
    let client = &board.server.client;
    client.write("config", &(client.read("config") + "  StrictHostKeyChecking no\n"));
    for known_hosts in [format!("board {}", client.read("other_key.pub")), String::new()] {
        client.write("known_hosts", &known_hosts);
        board.deploy(&[]).gives(2, "Host key verification failed").gives(2, "find out why");
        assert!(!board.server.home.has("cuda100") && client.read("known_hosts") == known_hosts);
    }
}

#[test]
#[ignore = "needs sshd; .ci/run runs it"]
fn after_a_connection_drops_in_a_day_the_next_run_carries_on() {
    let board = Board::new();
    let home = &board.server.home;
    board.days.write("day002/src/lib.rs", "hangs");
    thread::scope(|scope| {
        let deploy = scope.spawn(|| board.deploy(&[]));
        wait_until("day 2 hangs", || home.has("hanging"));
        board.server.wire.cut();
        deploy.join().unwrap().gives(2, "day002 did not finish: the connection dropped");
    });
    wait_until("its job is stopped", || !Path::new("/proc").join(home.read("hanging").trim()).join("cwd").exists());
    assert!(board.is_recorded("day001") && board.tested() == [1, 2]);
    home.write("released", "");
    board.deploy(&[]).gives(0, "2 of 2");
    assert_eq!(board.tested(), [2, 3]);
}

#[test]
#[ignore = "needs sshd; .ci/run runs it"]
fn a_file_that_was_cut_short_is_sent_again() {
    let board = Board::new();
    let (data, copy) = ("0123456789".repeat(400_000), format!("{COPY}/day001/src/data"));
    board.days.write("day001/src/data", &data);
    board.server.wire.cut_after.store(3_000_000, Ordering::Relaxed);
    board.deploy(&[]).gives(2, "the connection dropped");
    assert!((1..data.len()).contains(&board.server.home.read(&copy).len()));
    board.deploy(&[]).gives(0, "3 of 3");
    assert!(board.server.home.read(&copy) == data);
}

#[test]
#[ignore = "needs sshd; .ci/run runs it"]
fn after_a_full_disk_the_next_run_carries_on() {
    let board = Board::new();
    board.days.write("day002/src/lib.rs", "fills");
    board.install("tar", "#!/bin/sh\nhead -c 3000 | /bin/tar \"$@\"\n/bin/echo more >/dev/full\n");
    board.deploy(&[]).gives(2, "disk is full");
    fs::remove_file(board.server.home.path.join(".cargo/bin/tar")).unwrap();
    board.deploy(&[]).gives(2, "day002 did not finish: the other machine's disk is full");
    assert!(board.is_recorded("day001") && board.tested() == [1, 2]);
    board.server.home.write("released", "");
    board.deploy(&[]).gives(0, "2 of 2");
}

#[test]
#[ignore = "needs sshd; .ci/run runs it"]
fn a_second_deploy_waits_for_the_first() {
    let board = Board::new();
    let home = &board.server.home;
    board.days.write("day001/src/lib.rs", "hangs");
    board.install("flock", "#!/bin/sh\n[ $1 != 9 ] || touch ~/released\nexec /usr/bin/flock \"$@\"\n");
    thread::scope(|scope| {
        let first = scope.spawn(|| board.deploy(&[]));
        wait_until("day 1 hangs", || home.has("hanging"));
        board.deploy(&[]).gives(0, "Waiting for another run").gives(0, "Every day has passed");
        first.join().unwrap().gives(0, "3 of 3");
    });
}

#[test]
#[ignore = "needs sshd; .ci/run runs it"]
fn awkward_names_stay_text_and_nothing_else_is_touched() {
    let board = Board::new();
    let (home, folder) = (&board.server.home, "-it's \"$(echo x)\" `echo y`; * é");
    let long = "long ".repeat(40);
    let names = ["-rf", "a b'c\"d", "$HOME", "*", "back\\slash", "new\nline", "行列", &long];
    names.iter().for_each(|name| board.days.write(&format!("day001/{name}"), name));
    symlink("../Cargo.toml", board.days.path.join("day001/link")).unwrap();
    for unsent in [".env", "target/debug/day001", "day001/output/mine.png"] {
        board.days.write(unsent, "private");
    }
    home.write("thesis.txt", "precious");
    let deploy = || board.deploy(&[&format!("--remote-dir={folder}"), "day002"]);

    deploy().gives(0, "1 of 1");
    assert!(names.iter().all(|name| home.read(&format!("{folder}/source/day001/{name}")) == *name));
    assert_eq!(home.read(&format!("{folder}/source/day001/link")), "[workspace]\n");
    assert!([".env", "target", "day001/output"].iter().all(|name| !home.has(&format!("{folder}/source/{name}"))));
    fs::remove_file(board.days.path.join("day001/*")).unwrap();
    // The other one is the last run's picture.
    deploy().gives(0, "Files sent: 3 ").gives(0, "Removed: 2.");
    assert!(!home.has(&format!("{folder}/source/day001/*")) && home.has(&format!("{folder}/source/day001/-rf")));

    board.deploy(&["--remote-dir", "~"]).gives(2, "holds files that no deploy put there");
    assert!(home.read("thesis.txt") == "precious" && !home.has("source") && board.days.has("day001/output/mine.png"));
    board.xtask(&["deploy", "--", "-V"]).gives(2, "name the host as USER@HOST");
}

#[test]
#[ignore = "needs sshd; .ci/run runs it"]
fn one_day_runs_there_with_its_flags_and_files() {
    let board = Board::new();
    let run = |flags: &[&str]| board.xtask(&[&["run", "2", "--on", "nano", "--"], flags].concat());
    let ran = run(&["--step", "a b; $(echo c)", ""]).gives(0, "Compiling day002");
    assert_eq!(ran.stdout, "<--step>\n<a b; $(echo c)>\n<>\n");
    assert!(board.days.has("day002/output/a picture.png") && !board.is_recorded("day002"));
    run(&["--wrong"]).gives(1, "");

    board.days.write("target/my photo.png", "pixels");
    run(&["--input=target/my photo.png", "--output", "target/new/out.png"]).gives(0, "Brought back target/new/out.png");
    assert_eq!(board.days.read("target/new/out.png"), "PIXELS");
    run(&["--input", "README.md", "--output", "./README.md"]).gives(2, "overwrite the input");
    run(&["--input", "absent.png"]).gives(2, "no file `absent.png`");
}

#[test]
#[ignore = "needs sshd; .ci/run runs it"]
fn a_machine_with_a_card_builds_for_it() {
    let board = Board::new();
    board.install("nvidia-smi", "#!/bin/sh\necho 8.6\n");
    board.install("nvcc", "#!/bin/sh\nprintf 'sm_80\\nsm_86\\n'\n");
    board.deploy(&["1"]).gives(0, "1 of 1");
    assert!(board.calls().contains("archs=86]"));
    board.server.home.write(".cuda100-settings", "CUDAARCHS=80 CARGO_BUILD_JOBS=7\n");
    board.deploy(&["1"]).gives(0, "1 of 1");
    assert!(board.calls().contains("[jobs=7 backend=cuda only archs=80]"));
}

#[test]
#[ignore = "needs sshd; .ci/run runs it"]
fn the_doctor_finds_what_a_deploy_would_miss() {
    let board = Board::new();
    let (home, cuda) = (&board.server.home, board.server.home.path.join("cuda"));
    board.install("rustc", "#!/bin/sh\necho 'rustc 1.65.0 (0 2022-11-02)'\n");
    board.xtask(&["doctor", "nano"]).gives(1, "1.65.0").gives(1, "rustup update").gives(1, "10.2");
    assert!(!home.has("cuda100"));

    // An nvcc that is only in the toolkit's folder is found, as on a Nano.
    home.write(".cuda100-settings", &format!("CUDA_PATH='{}'\n", cuda.display()));
    fs::create_dir_all(cuda.join("bin")).unwrap();
    fs::rename(home.path.join(".cargo/bin/nvcc"), cuda.join("bin/nvcc")).unwrap();
    board.deploy(&["1"]).gives(0, "1 of 1");
    fs::remove_dir_all(cuda).unwrap();
    board.deploy(&[]).gives(2, "it has no nvcc").gives(2, "cargo xtask doctor");
    board.xtask(&["doctor", "nano"]).gives(1, "nvcc: for a GPU, install CUDA");
}

#[test]
#[ignore = "needs sshd; .ci/run runs it"]
fn a_linked_folder_or_a_repository_inside_a_day_is_sent_less_what_is_ignored() {
    let (board, shared) = (Board::new(), Folder::new());
    let (days, there) = (&board.days, |name: &str| board.server.home.has(&format!("{COPY}/day001/{name}")));
    let unsent = [".env", "a.key", "deep/big.bin"];
    unsent.iter().chain(&["deep/a.cuh"]).for_each(|name| shared.write(name, ""));
    shared.write("deep/.gitignore", "/big.bin\n");
    days.write(".gitignore", &(days.read(".gitignore") + "*.key\n"));
    symlink(&shared.path, days.path.join("day001/shared")).unwrap();
    symlink("nowhere", days.path.join("day001/dangling")).unwrap();
    days.commit_all();
    days.write("day001/vendored/b.cuh", "");
    days.succeed("git", &["init", "--quiet", "day001/vendored"]);

    board.deploy(&[]).gives(0, "day001/dangling is a link that leads nowhere");
    assert!(there("shared/deep/a.cuh") && there("vendored/b.cuh") && !there("vendored/.git"));
    assert!(unsent.iter().all(|name| !there(&format!("shared/{name}"))));
    board.tested();
    shared.write("deep/a.cuh", "// Changed.");
    board.deploy(&[]).gives(0, "1 of 1");
    assert_eq!(board.tested(), [1]);

    symlink("..", days.path.join("day001/up")).unwrap();
    board.deploy(&[]).gives(2, "could not send day001/up");
}

#[test]
#[ignore = "needs sshd; .ci/run runs it"]
fn a_macs_locale_does_not_reach_the_build_and_a_mac_is_not_deployed_to() {
    let board = Board::new();
    board.server.home.write(".bashrc", "export LC_CTYPE=UTF-8 LANG=de_DE.UTF-8\n");
    board.install("cargo", "#!/bin/sh\nlocale 2>&1 | grep LC_MESSAGES\n");
    board.xtask(&["run", "1", "--on", "nano"]).gives(0, "LC_MESSAGES=\"C\"");
    board.install("uname", "#!/bin/sh\necho Darwin\n");
    board.deploy(&[]).gives(2, "it runs Darwin, and days are deployed only to Linux");
}

#[test]
fn doctor_reads_a_compiler_with_arguments_and_a_disk_with_a_space_in_its_name() {
    let folder = Folder::new();
    let doctor = |disk: &str| {
        folder.write_program("df", &format!("#!/bin/sh\necho Filesystem\necho '{disk}'\n"));
        let path = format!("{}:{}", folder.path.display(), std::env::var("PATH").unwrap());
        folder.xtask_with(&[("PATH", &path), ("CXX", "env c++")], &["doctor"]).stdout
    };
    let said = doctor("//me@nas/My Files 9437184 1048576 8388608    12%    /Volumes/My Files");
    assert!(said.contains("8.00 GiB") && !said.contains("C++ compiler: "), "{said}");
    assert!(doctor("").contains("unknown"));
}
