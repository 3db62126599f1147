//! `run`: one day on another machine, with any of its flags. `cargo run -p dayNNN -- --on USER@HOST` comes here.
//! Given files in place of a day, it hands them to [`program`].

use std::{
    ffi::{OsStr, OsString},
    fs, io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail, ensure};
use report::warn;

use crate::{
    Verdict, program,
    remote::{self, Machine, Sources},
    text_file,
    workspace::Workspace,
};

/// Build and run a whole CUDA program, with or without a GPU, here or on another machine; or run one day there
///
/// On the emulator, a program's kernels and host code are checked. Its exit status is its own, except that it is 1 on a
/// fault and 2 when it could not be built.
#[derive(clap::Args)]
#[command(
    after_help = "Example: cargo xtask run add.cu -I include -- 1000\nExample: cargo xtask run add.cu --on me@nano.local\nExample: cargo xtask run day001 --on me@nano.local -- --size 2^20"
)]
pub struct Arguments {
    /// A program's .cu, .cpp and .c files; or a day, such as day007 or 7
    #[arg(required = true, value_name = "FILE|DAY")]
    targets: Vec<PathBuf>,
    /// Build and run on that machine, as ssh takes it [default for a day: $CUDA100_HOST]
    #[arg(long, value_name = "USER@HOST")]
    on: Option<String>,
    /// The program's arguments, or the day's own flags. The files that a day's --input and --output name are on this machine
    #[arg(last = true)]
    flags: Vec<OsString>,
    #[command(flatten)]
    remote: remote::Options,
    #[command(flatten)]
    program: program::Options,
}

/// A file that one of the day's flags names.
struct Carried {
    here: PathBuf,
    there: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<Verdict> {
    match &arguments.targets[..] {
        [day] if !program::is_file(day) => {
            let on = arguments.on.clone().or(std::env::var(remote::HOST_VARIABLE).ok());
            let Some(on) = on else {
                bail!("`{}` is not a file. Name a .cu file, or a day and a machine with --on", day.display())
            };
            ensure!(!arguments.program.are_given(), "a day's own flags go after `--`");
            run_day(&Workspace::find()?, &day.to_string_lossy(), &on, arguments)
        }
        files => {
            let on = arguments.on.as_deref().map(|host| (host, &arguments.remote));
            match program::run(files, &arguments.program, &arguments.flags, on)? {}
        }
    }
}

fn run_day(workspace: &Workspace, day: &str, on: &str, arguments: &Arguments) -> Result<Verdict> {
    let day = workspace.select(&[day.to_owned()])?.remove(0);
    // What follows a second `--` is for a day's CUDA program.
    let (flags, programs_own) = arguments.flags.split_at(arguments.flags.iter().take_while(|it| *it != "--").count());
    let mut flags: Vec<OsString> = flags.iter().flat_map(|flag| separate(flag)).map(Into::into).collect();
    let [input, output] = ["input", "output"].map(|name| carry(&mut flags, name));
    if let Some(Carried { here, .. }) = &input {
        ensure!(here.is_file(), "there is no file `{}` for --input", here.display());
        let is_same = |output: &Carried| fs::canonicalize(&output.here).ok() == fs::canonicalize(here).ok();
        ensure!(
            !output.as_ref().is_some_and(is_same),
            "the result would overwrite the input; give --output another name"
        );
    }
    let is_emulated = flags.windows(2).any(|pair| pair[0] == "--backend" && pair[1].eq_ignore_ascii_case("emulator"));
    let backend = if is_emulated { "emulator" } else { "cuda" };

    let mut machine = Machine::open(workspace, &Sources::of(workspace)?, on, &arguments.remote, backend)?;
    machine.send(input.map(|input| (input.here, input.there)).as_slice())?;
    let words = [vec!["run_with".into(), day.name().into()], flags, programs_own.to_vec()].concat();
    let status = machine.session.request(&words, &[], &mut io::stdout())?.status;
    machine.fetch_pictures(workspace, &day)?;
    if let Some(Carried { here, there }) = output.filter(|_| status == 0) {
        text_file::replace(&std::path::absolute(&here)?, &machine.fetch(&there)?)?;
        warn(format!("Brought back {}", here.display()));
    }
    verdict(status)
}

/// What a command on the other machine meant by its exit status.
pub fn verdict(status: u8) -> Result<Verdict> {
    match status {
        0 => Ok(Verdict::Pass),
        1 => Ok(Verdict::Fail),
        _ => bail!("it could not run on the other machine (status {status})"),
    }
}

/// Splits `--input=FILE` in two, and likewise the other flags that are read here.
fn separate(flag: &OsStr) -> Vec<&OsStr> {
    let split = |name: &'static str| {
        let value = flag.as_bytes().strip_prefix(name.as_bytes())?.strip_prefix(b"=")?;
        Some(vec![name.as_ref(), OsStr::from_bytes(value)])
    };
    ["--input", "--output", "--backend"].into_iter().find_map(split).unwrap_or(vec![flag])
}

/// Points the flag at a place on the other machine. The next run's update clears that place.
fn carry(flags: &mut [OsString], name: &str) -> Option<Carried> {
    let at = flags.iter().position(|flag| *flag == *format!("--{name}"))?;
    let value = flags.get_mut(at + 1)?;
    let there = Path::new(".carried").join(name).join(Path::new(value).file_name()?);
    Some(Carried { here: std::mem::replace(value, there.clone().into()).into(), there })
}
