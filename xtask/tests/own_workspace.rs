//! `init`, and a user's days in the workspace that it makes.

mod support;

use std::{env, fs, path::Path};

use support::{
    Folder, Ran, repository,
    server::Server,
    vim::{Plugin, Vim},
};

/// CI names a tool that it has installed.
fn init(arguments: &[&str], folder: &Path) -> Ran {
    let arguments = [&["init"], arguments, &[folder.to_str().unwrap()]].concat();
    let tool = env::var("CUDA100_INSTALLED").unwrap_or(env!("CARGO_BIN_EXE_cuda100").into());
    Folder::new().run(&tool, &[], &arguments)
}

#[test]
fn the_starter_links_to_all_of_every_tool() {
    let names = |folder: &Path| fs::read_dir(folder).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap());
    let tools = names(&repository().join("crates"))
        .filter(|it| !["conformance", "gpt2", "mac-loader", "primitives-tests"].contains(&&**it));
    // A crate's Python scripts check the course's own days.
    let is_needed = |it: &String| !it.starts_with('.') && it != "tests" && it != "benches" && !it.ends_with(".py");
    let mut cures = String::new();
    for tool in tools.filter(|it| !it.starts_with('.')).map(|name| format!("crates/{name}")) {
        for part in names(&repository().join(&tool)).filter(is_needed) {
            let link = format!("xtask/starter/{tool}/{}", part.replace("Cargo.toml", "Cargo.toml.in"));
            if !repository().join(&link).exists() {
                cures += &format!("mkdir -p xtask/starter/{tool} && ln -s ../../../../{tool}/{part} {link}\n");
            }
        }
    }
    assert!(cures.is_empty(), "init would leave files out. Run:\n{cures}");
}

#[test]
#[ignore = "needs git; .ci/run runs it"]
fn init_gives_the_tools_and_nothing_of_our_days() {
    let mine = Folder::new();
    init(&[], &mine.path).gives(0, "cargo xtask new-day");
    assert!(mine.read("README.md").contains("| ---: | --- | --- | --- |\n\n<!-- /generated -->"));
    assert!(
        !mine.has("day001") && !mine.has("crates/conformance") && mine.has(".github/workflows/deploy-to-jetson.yml")
    );
    let ours = ["grep", "--untracked", "-E", r"day0[0-9]|conformance", "--", ".ci", ".github", "Cargo.lock"];
    mine.run("git", &[], &ours).gives(1, "");
    mine.run("git", &[], &["grep", "--untracked", "-F", "](../day", "--", "docs"]).gives(1, "");
    assert!(mine.read("AGENTS.md").contains("## Kernels") && mine.has(".cursor/rules/cuda.mdc"));
    mine.xtask(&["check"]).gives(0, "Lessons checked: 0");
    mine.write("nowhere", "ProxyCommand false\n");
    mine.xtask(&["deploy", "nano", "--ssh-config", "nowhere"]).gives(0, "no days to deploy");
    mine.succeed("cargo", &["metadata", "--locked", "--no-deps", "--format-version=1"]);

    init(&[], &mine.path).gives(2, "is not empty");
    init(&[], &mine.path.join("README.md")).gives(2, "is not a folder");
    init(&[], &mine.path.join("a new/folder")).gives(0, "Made a workspace");
}

#[test]
#[ignore = "needs git; .ci/run runs it"]
fn an_update_keeps_the_days_and_the_lock_files_versions() {
    let mine = Folder::new();
    init(&[], &mine.path).gives(0, "");
    mine.xtask(&["new-day", "First"]).gives(0, "Made day001");
    mine.write("crates/mine/src/lib.rs", "");
    mine.write("crates/mine/Cargo.toml", "[package]\nname = 'mine'\nedition = '2024'\n");
    mine.commit_all();
    fs::remove_file(mine.path.join("Cargo.lock")).unwrap();
    init(&["--update"], &mine.path).gives(0, "Updated the tools");
    assert_eq!(mine.succeed("git", &["status", "--porcelain"]), " M Cargo.lock\n");
    assert_eq!(mine.succeed("git", &["diff", "--numstat"]), "4\t0\tCargo.lock\n");
}

#[test]
fn nano_passes_nothing_without_an_nvcc_that_knows_the_board() {
    let tools = Folder::new();
    tools.write_program("nvcc", "#!/bin/sh\necho 'Cuda compilation tools, release 13.0, V13.0.48'\n");
    for (nvcc, why) in [("none".into(), "has no nvcc"), (tools.path.join("nvcc"), "13.0 cannot build for sm_53")] {
        let environment = [("NVCC", nvcc.to_str().unwrap())];
        let ran = support::run_in(repository(), env!("CARGO_BIN_EXE_cuda100"), &environment, &["nano"]);
        ran.gives(2, why).gives(2, "nano --on USER@HOST");
    }
}

/// It shares our build folder, to save building other people's crates again, and so it must run alone.
#[test]
#[ignore = "needs sshd and nvcc, and takes minutes; .ci/run runs it"]
fn a_first_day_goes_all_the_way() {
    let (mine, target) = (Folder::new(), repository().join("target").display().to_string());
    let _cleanup = ForgetUsers(&target);
    let inherited = env::vars().filter(|(name, _)| name.starts_with("CUDA") || ["PATH", "NVCC"].contains(&&**name));
    let home = |name: &str, default| env::var(name).unwrap_or(format!("{}/{default}", env::var("HOME").unwrap()));
    let mut there: Vec<(String, String)> = inherited.collect();
    there.extend(
        [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")].map(|(it, default)| (it.into(), home(it, default))),
    );
    let server = Server::start(&there.iter().map(|(name, value)| (&**name, value.clone())).collect::<Vec<_>>());
    server.home.write(".cuda100-settings", &format!("CARGO_TARGET_DIR='{target}'\n"));
    let environment = [("CARGO_TARGET_DIR", &*target), ("CUDA100_SSH_CONFIG", &server.ssh_config())];
    let cargo = |line: &str| mine.run("cargo", &environment, &line.split(' ').collect::<Vec<_>>());

    init(&[], &mine.path).gives(0, "");
    keep_times(&mine);
    let title = r#"3D "fn" | {{ tiles }} \ 行列"#;
    mine.run("cargo", &environment, &["xtask", "new-day", title, "--name", "first"]).gives(0, "Made day001");
    cargo("run --locked --package day001").gives(0, "one_per_thread");
    cargo("fmt --package day001 --check").gives(0, "");
    cargo("clippy --locked --package day001 --all-targets -- -D warnings").gives(0, "");
    mine.run("./.ci/run", &environment, &[]).gives(0, "test result: ok").gives(0, "All fit a Nano");
    nano_refuses_what_a_nano_would(&mine, &|| cargo("xtask nano 1"));
    add_a_step_from_snippets(&mine);
    cargo("test --package day001 -- typed").gives(0, "typed_step/");
    cargo("xtask init ../more").gives(2, "run init in the course's folder");

    mine.commit_all();
    server.home.write(".bashrc", "PATH=$PATH:~/bin\n");
    server.home.write_program("bin/cuda-memcheck", "#!/bin/sh\necho \"under $2\"\nshift 4\nexec \"$@\"\n");
    cargo("xtask deploy nano --backend emulator --sanitize --bench").gives(0, "under racecheck").gives(0, "1 of 1");
    let commit = mine.succeed("git", &["rev-parse", "--short=9", "HEAD"]);
    assert!(mine.read("day001/README.md").contains(&format!("at commit {}.", commit.trim())));
    cargo("xtask check").gives(0, "All are current");
    cargo("xtask deploy nano --backend emulator").gives(0, "Every day has passed");
    cargo("run --package day001 -- --size 77 --on nano --backend emulator").gives(0, "Size 77");
    cargo("xtask nano --on nano").gives(0, "All fit a Nano");
    // The emulator never stands in for a GPU unasked.
    cargo("xtask deploy nano").gives(1, "there is no GPU");
    a_program_becomes_a_day(&mine, &target, &cargo);
}

fn a_program_becomes_a_day(mine: &Folder, target: &str, cargo: &dyn Fn(&str) -> Ran) {
    let program = r#"#include <cstdio>
#include "count.h"
__global__ void fill(int* v) { v[threadIdx.x] = VALUE; }
int main(int, char** words) {
  int *v, last = 0;
  cudaMalloc(&v, kCount * sizeof(int));
  fill<<<1, 32>>>(v);
  cudaMemcpy(&last, v + 31, sizeof last, cudaMemcpyDeviceToHost);
  printf("%s %d\r\n```\n<!-- /generated -->\n", words[1], last);
  return words[1][0] == 'f';
}
"#;
    mine.write("book/fill.cu", program);
    mine.write("book/count.h", "constexpr int kCount = 32;\n");
    cargo("xtask new-day Fill --from book/fill.cu -DVALUE=7 -- got").gives(0, "Made day002");
    cargo("run --locked --package day002").gives(0, "got 7");
    cargo("run --package day002 -- -- fail").gives(1, "fail 7");
    cargo("xtask record 2").gives(0, "Recorded");
    assert!(mine.read("day002/README.md").contains("````text\ngot 7\n```\n<!-- /generated -->\n````"));
    cargo("xtask check").gives(0, "All are current");
    cargo("xtask nano 2").gives(0, "fill").gives(0, "Registers are as nvcc");
    cargo("xtask deploy nano 2 --backend emulator").gives(0, "test result: ok").gives(0, "1 of 1");

    // The stand-in for a Nano's driver runs no kernel, but it takes the day down the path for a GPU.
    cargo("xtask bundle 2 --output away/bundle.tar.xz").gives(0, "Wrote");
    mine.succeed("tar", &["-xf", "away/bundle.tar.xz", "-C", "away"]);
    let away = mine.path.join("away").display().to_string();
    for name in ["libcuda.so", "libcuda.so.1"] {
        fs::copy(format!("{target}/debug/examples/libnano_driver.so"), format!("{away}/{name}")).unwrap();
    }
    let board = [("LD_LIBRARY_PATH", &*away), (stand_in::LOG_VARIABLE, "/dev/null")];
    mine.run("away/cuda100-bundle/run.sh", &board, &["away/results"]).gives(0, "day002 passed");
    cargo("xtask record 2 --from away/results").gives(0, "Recorded");
    assert!(mine.read("day002/README.md").contains("The program printed this.\n\n````text\ngot 0"));
    mine.write("away/cuda100-bundle/day002/day002", "");
    mine.run("away/cuda100-bundle/run.sh", &board, &["away/results", "--no-tests"]).gives(1, "printed no report");

    mine.write("day002/program/count.h", "constexpr int kCount = 31;\n");
    cargo("test --package day002").gives(101, "fill.cu:3");
}

/// Gives each copy of a source its original's time, so that cargo need not build the tools again here.
fn keep_times(mine: &Folder) {
    for name in mine.succeed("git", &["ls-files", "--others", "crates", "xtask"]).lines() {
        let time = fs::metadata(repository().join(name)).unwrap().modified().unwrap();
        fs::File::open(mine.path.join(name)).unwrap().set_modified(time).unwrap();
    }
}

fn add_a_step_from_snippets(mine: &Folder) {
    let vim = Vim::with_snippets();
    let kernel = vim.type_in(Plugin::UltiSnips, "a.cu", "kern\ttyped\t\tstride\t\t\tout[i] = 1.75f * in[i];");
    let launcher = vim.type_in(Plugin::UltiSnips, "a.rs", "launcher\ttyped\t");
    assert_eq!(vim.type_in(Plugin::SnipMate, "a.rs", "launcher\ttyped\t"), launcher);
    let step = "fn typed_step(gpu: &Gpu, day: &mut Day) -> Result<()> { typed(gpu, &day.input, &mut day.output) }";
    let host =
        mine.read("day001/src/lib.rs").replace("steps![one_per_thread", "steps![one_per_thread, typed_step") + step;
    mine.write("day001/src/first.cu", &(mine.read("day001/src/first.cu") + &kernel));
    mine.write("day001/src/lib.rs", &(host + &launcher));
}

fn nano_refuses_what_a_nano_would(mine: &Folder, nano: &dyn Fn() -> Ran) {
    let with = |changes: &[(&str, &str, &str)]| {
        let originals: Vec<String> = changes.iter().map(|(file, ..)| mine.read(file)).collect();
        for ((file, from, to), text) in changes.iter().zip(&originals) {
            assert!(text.contains(from), "the template has no `{from}`");
            mine.write(file, &text.replacen(from, to, 1));
        }
        let ran = nano();
        changes.iter().zip(originals).for_each(|((file, ..), text)| mine.write(file, &text));
        ran
    };
    let (kernels, header, host) = ("day001/src/first.cu", "day001/src/first.cuh", "day001/src/lib.rs");
    let hungry = "{ volatile float* v = (float*)nullptr + blockDim.y; float r[48];
        if (blockDim.y > 1) { for (int i = 0; i < 48; ++i) r[i] = v[i]; for (int i = 0; i < 48; ++i) v[i] = r[47 - i]; } }";
    let (hungry_step, spare) =
        (format!("int n) {{ {hungry}"), format!("extern \"C\" __global__ void spare() {hungry} extern"));

    with(&[(kernels, "int n) {", &hungry_step), (header, "= 256", "= 1024")])
        .gives(1, "a Nano would refuse `one_per_thread` with 1024 threads: at ");
    with(&[(kernels, "void one_per_thread", "void __launch_bounds__(128) one_per_thread")])
        .gives(1, "at most 128 threads");
    with(&[(kernels, "extern", &spare)]).gives(1, "never launched `spare`");
    let large = "const SIZES: harness::Sizes<usize> =
        harness::Sizes { nano: 1 << 26, ..<usize as harness::UsualSizes>::SIZES }; fn check";
    with(&[(host, "fn check", large)]).gives(1, "a 2 GB Nano can spare");
    let slow = "fn work(&self) -> Option<harness::Work> {
        Some(harness::Work::moving::<f32>(1).with_flops(self.input.len() as f64 * 1e6)) } fn check";
    with(&[(host, "fn check", slow)]).gives(1, "too near the watchdog");
    with(&[(
        "day001/src/main.rs",
        "harness::run::<",
        "std::process::exit(3);\n#[allow(unreachable_code)]\nharness::run::<",
    )])
    .gives(1, "not checked: its dry run stopped");
}

/// Cargo would take the user's days and `xtask`, in the shared build folder, for ours.
struct ForgetUsers<'a>(&'a str);

impl Drop for ForgetUsers<'_> {
    fn drop(&mut self) {
        for entry in fs::read_dir(Path::new(self.0).join("debug/.fingerprint")).into_iter().flatten().flatten() {
            if ["day001-", "day002-", "xtask-"].iter().any(|name| entry.file_name().to_string_lossy().starts_with(name))
            {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
    }
}
