//! `new-day`: copies `template/` to the next `dayNNN`, or makes that day of a whole CUDA program.

mod program;

use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use minijinja::{Environment, Value, context};
use tempfile::TempDir;

pub use self::program::LESSON as PROGRAM_LESSON;
use crate::{
    generated,
    program::{Flags, Gathered},
    text_file,
    workspace::{self, Workspace, day_name},
};

const STAGING: &str = ".new-day";
const LAST_DAY: u32 = 999;
const LONGEST_TEXT: usize = 300;
const LONGEST_STEM: usize = 40;

/// Start the next day from template/, or from a whole CUDA program
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  cargo xtask new-day \"Matrix transpose\" --description \"Tiles in shared memory\"\n  cargo xtask new-day \"Blur\" --from blur.cu -I include -- 512"
)]
pub struct Arguments {
    /// The heading of its lesson
    #[arg(allow_hyphen_values = true)]
    title: String,
    /// One line for the progress table
    #[arg(long, default_value = "", hide_default_value = true)]
    description: String,
    /// What to call the .cu file, the tests and the benchmark [default: from the title]
    #[arg(long, conflicts_with = "from")]
    name: Option<String>,
    /// Make this day in place of the next
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=i64::from(LAST_DAY)))]
    day: Option<u32>,
    /// Copy this program's .cu, .cpp and .c files, with their headers, and make it the day's host
    #[arg(long, num_args = 1.., value_name = "FILE")]
    from: Vec<PathBuf>,
    #[command(flatten)]
    flags: Flags,
    /// The arguments to test and record the program with
    #[arg(last = true)]
    own: Vec<OsString>,
}

pub fn run(workspace: &Workspace, arguments: &Arguments) -> Result<()> {
    let (title, description) = (one_line(&arguments.title, "title")?, one_line(&arguments.description, "description")?);
    ensure!(!title.is_empty(), "the title is empty; give one, as in `cargo xtask new-day \"Matrix transpose\"`");
    let Arguments { from, flags, own, .. } = arguments;
    ensure!(
        !from.is_empty() || !flags.are_given() && own.is_empty(),
        "flags and arguments are for a program; name it with --from"
    );
    let program = (!from.is_empty()).then(|| Gathered::of(from, flags, own)).transpose()?;
    let _turn = workspace.wait_for_turn()?;
    let number = arguments.day.unwrap_or(workspace.day_numbers()?.last().map_or(1, |last| last + 1));
    ensure!(number <= LAST_DAY, "day{LAST_DAY} is the last there can be; choose a free number with --day");
    let (package, stem) = (day_name(number), stem(arguments.name.as_ref().unwrap_or(&title)));
    let dir = workspace.root.join(&package);
    ensure!(fs::symlink_metadata(&dir).is_err(), "{package} already exists; choose a free number with --day");

    // Cargo takes any `dayNNN/src` for a member, so the day is put together under another name.
    let staging = staging_folder(workspace)?;
    let staged = staging.path().join(&package);
    let values = context! {
        number => number,
        package => package.clone(),
        stem => stem.clone(),
        title => title,
        description => description,
        date => workspace::today(),
    };
    match &program {
        Some(program) => program::instantiate(workspace, program, &staged, &values)?,
        None => instantiate(&workspace.root.join("template"), &staged, &stem, &values)?,
    }
    generated::lesson(&staged)?.iter().try_for_each(text_file::Update::apply)?;
    fs::rename(&staged, &dir).with_context(|| format!("could not make {package}"))?;

    if let Err(error) = register(workspace) {
        fs::rename(&dir, &staged)?;
        let _ = workspace.update_lock_file();
        return Err(error.context(format!("{package} was not made")));
    }
    report::say(match program {
        Some(Gathered { code, data, .. }) => {
            let names: Vec<String> = code.keys().chain(data.keys()).map(|name| name.display().to_string()).collect();
            format!("Made {package}, with copies of {} in {package}/program. Now:\n", names.join(", "))
        }
        None => format!("Made {package}. Write your kernels in {package}/src/{stem}.cu, then:\n"),
    });
    report::say(format!("    cargo run -p {package}\n    cargo test -p {package}"));
    Ok(())
}

/// Should this program be killed, git does not see the folder, and the next `new-day` removes it.
fn staging_folder(workspace: &Workspace) -> Result<TempDir> {
    let _ = fs::remove_dir_all(workspace.root.join(STAGING));
    let staging = tempfile::Builder::new().prefix(STAGING).rand_bytes(0).tempdir_in(&workspace.root)?;
    fs::write(staging.path().join(".gitignore"), "*\n")?;
    Ok(staging)
}

fn register(workspace: &Workspace) -> Result<()> {
    let progress = generated::progress(workspace)?;
    workspace.update_lock_file()?;
    progress.apply()
}

/// Files that end in `.jinja` are rendered, and the rest are copied. `STEM` in a file's name becomes the stem.
fn instantiate(template: &Path, target: &Path, stem: &str, values: &Value) -> Result<()> {
    fs::create_dir(target)?;
    for entry in fs::read_dir(template)? {
        let entry = entry?;
        if workspace::is_finder_litter(&entry.file_name()) {
            continue;
        }
        let (source, name) = (entry.path(), entry.file_name().to_string_lossy().replace("STEM", stem));
        if source.is_dir() {
            instantiate(&source, &target.join(name), stem, values)?;
        } else if let Some(name) = name.strip_suffix(".jinja") {
            let rendered = jinja().render_str(&text_file::read(&source)?, values.clone());
            fs::write(target.join(name), rendered.with_context(|| format!("in {}", source.display()))? + "\n")?;
        } else {
            fs::copy(&source, target.join(name))?;
        }
    }
    Ok(())
}

fn jinja() -> Environment<'static> {
    let mut jinja = Environment::new();
    jinja.add_filter("toml", |text: String| toml_edit::Value::from(text).to_string());
    jinja.add_filter("markdown", |text: String| report::escape_markdown(&text));
    jinja
}

fn one_line(text: &str, what: &str) -> Result<String> {
    ensure!(text.chars().count() <= LONGEST_TEXT, "the {what} is over {LONGEST_TEXT} characters; shorten it");
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    Ok(words.collect::<Vec<_>>().join(" "))
}

/// A name that is safe as a file, a Cargo target and a string in any of our languages.
fn stem(title: &str) -> String {
    let mut stem = report::results::slug(title).replace('-', "_");
    stem.truncate(LONGEST_STEM);
    match stem.trim_end_matches('_') {
        "" => "kernels".to_owned(),
        stem => stem.to_owned(),
    }
}
