//! What the user types to run this program: `cargo xtask` in a workspace, and `cuda100` once it is installed.

use std::env;

use clap::Command;

const THROUGH_CARGO: &str = "cargo xtask";

pub fn name() -> &'static str {
    let is_run_by_cargo = env::var_os("CARGO_PKG_NAME").is_some_and(|package| package == env!("CARGO_PKG_NAME"));
    if is_run_by_cargo { THROUGH_CARGO } else { env!("CARGO_BIN_NAME") }
}

/// For text that may be read outside a workspace. Inside one, `cargo xtask` always works.
pub fn respell(text: &str) -> String {
    text.replace(THROUGH_CARGO, name())
}

/// The command line, with its usage and examples as this user would type them.
pub fn respell_help(command: Command) -> Command {
    let respell_one = |mut command: Command| {
        let usage = command.get_overridden_usage().map(|usage| respell(&usage.to_string()));
        if let Some(examples) = command.get_after_help().map(ToString::to_string) {
            command = command.after_help(respell(&examples));
        }
        if let Some(usage) = usage { command.override_usage(usage) } else { command }
    };
    respell_one(command).bin_name(name()).mut_subcommands(respell_one)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn every_help_explains_each_argument_and_has_examples_that_parse() {
        let all = crate::Command::command();
        for command in all.get_subcommands().chain([&all]) {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let examples: Vec<&str> = help.lines().filter_map(|line| Some(line.split_once(THROUGH_CARGO)?.1)).collect();
            assert!(!examples.is_empty(), "`{} --help` has no example", command.get_name());
            let bare = command.get_arguments().find(|argument| argument.get_help().is_none());
            assert!(bare.is_none(), "`{} --help` does not explain {bare:?}", command.get_name());
            for example in examples {
                let words = shlex::split(&format!("xtask {example}")).unwrap();
                all.clone().try_get_matches_from(words).unwrap_or_else(|error| panic!("{example}: {error}"));
            }
        }
    }
}
