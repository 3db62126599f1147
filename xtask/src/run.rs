//! `run`: one day on another machine, with any of its flags. `cargo run -p dayNNN -- --on USER@HOST` comes here.

use std::{
    ffi::{OsStr, OsString},
    fs, io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail, ensure};
use report::warn;

use crate::{
    Verdict,
    remote::{self, Machine, Sources},
    text_file,
    workspace::Workspace,
};

/// Run one day on another machine, and record nothing
#[derive(clap::Args)]
#[command(after_help = "Example: cargo xtask run day001 --on me@nano.local -- --size 2^20")]
pub struct Arguments {
    /// Such as day007 or 7
    day: String,
    /// The machine, as ssh takes it
    #[arg(long, env = remote::HOST_VARIABLE, hide_env_values = true, value_name = "USER@HOST")]
    on: String,
    /// The day's own flags. The files that --input and --output name are on this machine
    #[arg(last = true)]
    flags: Vec<OsString>,
    #[command(flatten)]
    remote: remote::Options,
}

/// A file that one of the day's flags names.
struct Carried {
    here: PathBuf,
    there: PathBuf,
}

pub fn run(workspace: &Workspace, arguments: &Arguments) -> Result<Verdict> {
    let day = workspace.select(std::slice::from_ref(&arguments.day))?.remove(0);
    let mut flags: Vec<OsString> = arguments.flags.iter().flat_map(|flag| separate(flag)).map(Into::into).collect();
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

    let mut machine = Machine::open(workspace, &Sources::of(workspace)?, &arguments.on, &arguments.remote, backend)?;
    machine.send(input.map(|input| (input.here, input.there)).as_slice())?;
    let words = [vec!["run_with".into(), day.name().into()], flags].concat();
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
