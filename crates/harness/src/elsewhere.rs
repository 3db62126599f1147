//! `--on USER@HOST`. The work is `cargo xtask run`'s, so that no day has to build it.

use std::{
    env,
    os::unix::process::CommandExt,
    process::{Command, ExitCode},
};

use report::warn;

/// Becomes `cargo xtask run`, with this program's other arguments. Returns only if it cannot.
pub fn run_on(host: &str) -> ExitCode {
    let (Some(cargo), Some(day)) = (env::var_os("CARGO"), env::var_os("CARGO_PKG_NAME")) else {
        warn("error: --on sends the day's sources, so start the day with `cargo run -p dayNNN -- --on USER@HOST`");
        return ExitCode::from(2);
    };
    let mut arguments: Vec<_> = env::args_os().skip(1).collect();
    if let Some(at) = arguments.iter().position(|argument| argument == "--on") {
        arguments.drain(at..at + 2);
    }
    arguments.retain(|argument| !argument.as_encoded_bytes().starts_with(b"--on="));
    let error =
        Command::new(cargo).args(["xtask", "run", &format!("--on={host}")]).arg(day).arg("--").args(arguments).exec();
    warn(format!("error: could not start cargo: {error}"));
    ExitCode::from(2)
}
