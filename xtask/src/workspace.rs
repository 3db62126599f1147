//! The workspace that the command was run in, and its days.

use std::{
    env,
    ffi::{OsStr, OsString},
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use toml_edit::{DocumentMut, Item, Value};
use walkdir::WalkDir;
use xshell::{Shell, cmd};

use crate::{invocation, spinner, text_file};

pub const INTRODUCTION: &str = "introduction";
pub const CUDA_EXTENSIONS: [&str; 5] = ["cu", "cuh", "h", "hpp", "inl"];

pub struct Workspace {
    pub root: PathBuf,
}

/// A day, as its `Cargo.toml` describes it.
#[derive(Clone)]
pub struct Day {
    pub number: u32,
    pub dir: PathBuf,
    pub title: String,
    pub date: String,
    pub description: String,
    /// The name of the group of days that it is listed under.
    pub part: Option<String>,
    /// The earlier days that its lesson leans on.
    pub prerequisites: Vec<u32>,
    /// False for a day whose tests make a real GPU fail on purpose.
    pub is_sanitized: bool,
    /// Its host is a whole CUDA program.
    pub is_program: bool,
    /// False for such a day, and for one whose lesson is all on the host.
    pub is_practised: bool,
    /// The primitives that its lesson is the first to quote, and that practice gives all the same.
    pub given: Vec<String>,
    /// The kernels and block sizes that it launches in order to be refused.
    pub refused: Vec<(String, usize)>,
}

impl Workspace {
    pub fn find() -> Result<Workspace> {
        let here = env::current_dir()?;
        let root = here.ancestors().find(|dir| Workspace::is_root(dir));
        let cure = || format!("run the command from inside one, or make one with `{} init DIR`", invocation::name());
        let root = root.with_context(|| format!("this is not a 100 Days of CUDA workspace; {}", cure()))?;
        Ok(Workspace { root: root.to_owned() })
    }

    pub fn is_root(dir: &Path) -> bool {
        dir.join("Cargo.toml").is_file() && dir.join("template").is_dir()
    }

    /// False for a workspace that `init` made.
    pub fn is_course(&self) -> bool {
        self.root.join("xtask/starter").exists()
    }

    /// The folder of the chapter that comes before day 1, where there is one.
    pub fn introduction(&self) -> Option<PathBuf> {
        Some(self.root.join(INTRODUCTION)).filter(|dir| dir.join("README.md").is_file())
    }

    /// Where the learner's files for a day are.
    pub fn practice_folder(&self, day: &Day) -> PathBuf {
        self.root.join("practice").join(day.name())
    }

    /// Waits until no other command is adding to the workspace, and keeps them waiting until the result is dropped.
    pub fn wait_for_turn(&self) -> Result<fs::File> {
        let lock = || fs::File::open(&self.root).and_then(|folder| folder.lock().map(|()| folder));
        let locked = spinner::during("Waiting for another command to end", lock);
        locked.with_context(|| format!("could not lock {}", self.root.display()))
    }

    /// Makes `Cargo.lock` list the members that there are now, and changes no other package's version.
    pub fn update_lock_file(&self) -> Result<()> {
        let (shell, cargo) = (self.shell()?, cargo());
        let update = cmd!(shell, "{cargo} update --workspace --quiet").quiet().ignore_status();
        let output = spinner::during("Updating Cargo.lock", || update.output())?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "cargo does not accept the workspace:\n{}", complaint.trim_end());
        Ok(())
    }

    /// The number of everything named `dayNNN`, whole or not, in order.
    pub fn day_numbers(&self) -> Result<Vec<u32>> {
        let mut numbers = Vec::new();
        for entry in fs::read_dir(&self.root)? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            numbers.extend(day_number(&name).filter(|&number| day_name(number) == name));
        }
        numbers.sort_unstable();
        Ok(numbers)
    }

    pub fn days(&self) -> Result<Vec<Day>> {
        let is_member = |&number: &u32| self.root.join(day_name(number)).join("src").is_dir();
        self.day_numbers()?.into_iter().filter(is_member).map(|number| self.day(number)).collect()
    }

    /// The days named as `day007` or `7`, each once, or every day when none is.
    pub fn select(&self, names: &[String]) -> Result<Vec<Day>> {
        if names.is_empty() {
            return self.days();
        }
        let existing = self.day_numbers()?;
        let mut numbers = Vec::new();
        for name in names {
            let number = day_number(name).filter(|number| existing.contains(number));
            let number = number.with_context(|| format!("there is no day `{name}`; name one like day001"))?;
            if !numbers.contains(&number) {
                numbers.push(number);
            }
        }
        numbers.into_iter().map(|number| self.day(number)).collect()
    }

    fn day(&self, number: u32) -> Result<Day> {
        let dir = self.root.join(day_name(number));
        let path = dir.join("Cargo.toml");
        let manifest: DocumentMut =
            text_file::read(&path)?.parse().with_context(|| format!("in {}", path.display()))?;
        let item = |keys: &[&str]| keys.iter().try_fold(manifest.as_item(), |item, key| item.get(key));
        let text = |keys: &[&str]| {
            let as_text = |item: &Item| item.as_str().map(String::from).or(item.as_datetime().map(ToString::to_string));
            item(keys)
                .and_then(as_text)
                .with_context(|| format!("{} needs a string `{}`", path.display(), keys.join(".")))
        };
        let refused = item(&["package", "metadata", "day", "refused"]).map(|list| {
            let launch = |index| {
                let launch = list.get(index)?;
                Some((launch.get("kernel")?.as_str()?.to_owned(), launch.get("threads")?.as_integer()? as usize))
            };
            let example = "[{ kernel = \"name\", threads = 2048 }]";
            let launches = list.as_array().and_then(|all| (0..all.len()).map(launch).collect::<Option<Vec<_>>>());
            launches.with_context(|| format!("in {}, write `refused` like {example}", path.display()))
        });
        let given = item(&["package", "metadata", "day", "given"]).map(|list| {
            let names = list.as_array().and_then(|all| all.iter().map(|it| it.as_str().map(String::from)).collect());
            names.with_context(|| format!("in {}, write `given` like [\"block_reduce\"]", path.display()))
        });
        let is_on = |key: &str| {
            let switch = item(&["package", "metadata", "day", key]).map_or(Some(true), Item::as_bool);
            switch.with_context(|| format!("in {}, write `{key}` as true or false, with no quotes", path.display()))
        };
        let part = ["package", "metadata", "day", "part"];
        let prerequisites = item(&["package", "metadata", "day", "prerequisites"]).map(|list| {
            let number = |value: &Value| u32::try_from(value.as_integer()?).ok();
            let numbers = list.as_array().and_then(|all| all.iter().map(number).collect::<Option<Vec<_>>>());
            numbers.with_context(|| format!("in {}, write `prerequisites` like [2, 11]", path.display()))
        });
        let is_program = dir.join(kernel_build::Recipe::FILE).exists();
        Ok(Day {
            number,
            title: text(&["package", "metadata", "day", "title"])?,
            date: text(&["package", "metadata", "day", "date"])?,
            description: text(&["package", "description"])?,
            part: item(&part).map(|_| text(&part)).transpose()?,
            prerequisites: prerequisites.transpose()?.unwrap_or_default(),
            is_sanitized: is_on("sanitize")?,
            is_program,
            is_practised: is_on("practice")? && !is_program,
            given: given.transpose()?.unwrap_or_default(),
            refused: refused.transpose()?.unwrap_or_default(),
            dir,
        })
    }

    /// A shell in the root, which runs programs directly and quotes nothing.
    pub fn shell(&self) -> Result<Shell> {
        let shell = Shell::new()?;
        shell.change_dir(&self.root);
        Ok(shell)
    }

    /// The commit that is checked out, with `+` when sources differ from it.
    pub fn commit(&self) -> Result<String> {
        let shell = self.shell()?;
        // A repository that holds the workspace and ignores it has no commit of it.
        let is_committed = cmd!(shell, "git cat-file -e HEAD:./Cargo.toml").quiet().ignore_stderr().run();
        let Ok(commit) = is_committed.and_then(|()| cmd!(shell, "git rev-parse --short=9 HEAD").quiet().read()) else {
            return Ok("none".to_owned());
        };
        let sources = ["*.rs", "*.cu", "*.cuh", "*.h", "*.cpp", "*.toml"];
        let changes = cmd!(shell, "git status --porcelain --untracked-files=all -- {sources...}").quiet().read()?;
        Ok(commit + if changes.is_empty() { "" } else { "+" })
    }

    pub fn relative<'a>(&self, path: &'a Path) -> std::path::Display<'a> {
        path.strip_prefix(&self.root).unwrap_or(path).display()
    }
}

impl Day {
    pub fn name(&self) -> String {
        day_name(self.number)
    }
}

pub fn day_name(number: u32) -> String {
    format!("day{number:03}")
}

pub fn day_number(name: &str) -> Option<u32> {
    name.to_lowercase().trim_start_matches("./").trim_start_matches("day").trim_end_matches('/').parse().ok()
}

/// Those at any depth, in order. Hidden entries and build output are passed over.
pub fn cuda_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_wanted = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !(entry.file_name().as_encoded_bytes().starts_with(b".") || entry.file_name() == "target")
    };
    let mut found = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_wanted) {
        let path = entry?.into_path();
        let is_cuda =
            path.extension().is_some_and(|it| CUDA_EXTENSIONS.iter().any(|known| it.eq_ignore_ascii_case(known)));
        found.extend((is_cuda && path.is_file()).then_some(path));
    }
    Ok(found)
}

/// What macOS leaves in folders, unseen by their owner.
pub fn is_finder_litter(name: &OsStr) -> bool {
    name == ".DS_Store" || name.as_encoded_bytes().starts_with(b"._")
}

pub fn is_empty(folder: &Path) -> Result<bool> {
    Ok(fs::read_dir(folder)?.all(|entry| entry.is_ok_and(|it| is_finder_litter(&it.file_name()))))
}

/// The cargo that started this program.
pub fn cargo() -> OsString {
    env::var_os("CARGO").unwrap_or("cargo".into())
}

pub fn today() -> String {
    jiff::ZonedDateTime::now().date().to_string()
}
