//! `bundle`: packs programs, tests and a script for a GPU machine that has no Rust.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use kernel_build::{Recipe, nvcc::Nvcc};
use xshell::{Shell, cmd};

use crate::{
    program,
    programs::{self, Program, Targets},
    remote::Sources,
    transcribe,
    workspace::{Day, Workspace},
};

const SCRIPT: &str = include_str!("bundle_run.sh");
const FOLDER: &str = "cuda100-bundle";
/// The programs are mostly the same bytes, which a dictionary longer than each of them finds.
const XZ_OPTIONS: &str = "--lzma2=preset=1,dict=64MiB";

/// Pack days' programs and tests for a GPU machine that has no Rust
#[derive(clap::Args)]
#[command(after_help = "Example: CUDAARCHS=\"53;90\" cargo xtask bundle day001 day002")]
pub struct Arguments {
    /// Such as day007 or 7 [default: all]
    days: Vec<String>,
    /// The archive to write
    #[arg(long, value_name = "FILE", default_value = "target/cuda100-bundle.tar.xz")]
    output: PathBuf,
    /// Leave out the tests, which is quicker to build and smaller
    #[arg(long)]
    no_tests: bool,
}

pub fn run(workspace: &Workspace, arguments: &Arguments) -> Result<()> {
    let days = workspace.select(&arguments.days)?;
    ensure!(!days.is_empty(), "there are no days to pack; start one with `cargo xtask new-day`");
    ensure!(cfg!(target_os = "linux"), "a bundle holds this machine's programs, so it must be made on Linux");
    let nvcc = Nvcc::find()?.context("a bundle is for a GPU, and nvcc was not found; install the CUDA toolkit")?;
    let archs: Vec<String> = nvcc.archs()?.iter().map(ToString::to_string).collect();

    let staging = tempfile::tempdir()?;
    let folder = staging.path().join(FOLDER);
    let targets = if arguments.no_tests { Targets::Programs } else { Targets::ProgramsAndTests };
    let programs = programs::build_only(workspace, &days, targets)?;
    days.iter().try_for_each(|day| stage(day, &programs, &folder.join(day.name())))?;
    fs::write(folder.join("archs"), archs.join("\n") + "\n")?;
    fs::write(folder.join("commit"), workspace.commit()? + "\n")?;
    fs::write(folder.join("run.sh"), SCRIPT)?;
    fs::set_permissions(folder.join("run.sh"), fs::Permissions::from_mode(0o755))?;
    let quoting = transcribe::with_commands(&days)?;
    if !quoting.is_empty() {
        let program = |day: &Day| Some(folder.join(day.name()).join(day.name()));
        transcribe::stage(workspace, &quoting, program, &folder.join(transcribe::FOLDER))?;
    }

    let (shell, output, staged) = (workspace.shell()?, std::path::absolute(&arguments.output)?, staging.path());
    fs::create_dir_all(output.parent().unwrap_or(&output))?;
    let tar = cmd!(shell, "tar --create --xz --file {output} --directory {staged} {FOLDER}").env("XZ_OPT", XZ_OPTIONS);
    crate::spinner::during("Packing", || tar.quiet().run()).context("packing needs tar and xz")?;
    let (shown, size) = (arguments.output.display(), report::units::bytes(fs::metadata(&output)?.len() as f64));
    report::say(format!("Wrote {shown} ({size}), built for {}. On the GPU machine:\n", archs.join(" and ")));
    report::say(format!(
        "    tar -xf {} && {FOLDER}/run.sh results\n",
        output.file_name().unwrap_or_default().display()
    ));
    report::say("Then bring that folder back, and run `cargo xtask record --from results`.");
    if !quoting.is_empty() {
        let script = format!("{FOLDER}/{}/run.sh results", transcribe::FOLDER);
        report::say(format!(
            "For what the lessons quote, it is `{script}`, and `cargo xtask transcribe --from results`."
        ));
    }
    Ok(())
}

fn stage(day: &Day, programs: &[Program], folder: &Path) -> Result<()> {
    fs::create_dir_all(folder.join("tests"))?;
    for program in programs.iter().filter(|program| program.belongs_to(day)) {
        let place = if program.is_test() { folder.join("tests") } else { folder.to_owned() };
        let (shell, built, packed) = (Shell::new()?, &program.executable, place.join(program.name()));
        cmd!(shell, "strip -o {packed} {built}").quiet().run().context("packing needs `strip`, from binutils")?;
    }
    if day.is_program {
        // The program runs in this folder, and may read any file in it.
        let files = Sources::of_folder(&day.dir.join(Recipe::FOLDER))?;
        let shown = files.hashes.keys().filter(|name| program::is_below(name));
        program::copy(
            &shown.map(|name| (name.clone(), files.root.join(name))).collect(),
            &folder.join(Recipe::FOLDER),
        )?;
    }
    if !day.is_sanitized {
        fs::write(folder.join("no-sanitizer"), "")?;
    }
    Ok(())
}
