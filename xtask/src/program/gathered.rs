//! A program's own files, gathered so that it can be built and run somewhere else.
//!
//! They are found by reading the text, since no compiler here takes the branches that another machine's will.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs,
    path::{self, Component, Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use kernel_build::Recipe;

use super::{Flags, is_source};

/// Where a machine's own libraries are. Another machine is trusted to have them in the same place.
const INSTALLED: [&str; 4] = ["/usr", "/opt", "/Library", "/Applications"];
/// Holds the files that arguments name outside the current folder.
const CARRIED: &str = "carried";

/// Each file's path in a copy, and the file that it is a copy of.
pub type Files = BTreeMap<PathBuf, PathBuf>;

pub struct Gathered {
    pub recipe: Recipe,
    /// The sources and their headers, from the folder that holds them all.
    pub code: Files,
    /// What an argument or a string in the code names, from the folder that the program runs in.
    pub data: Files,
}

impl Gathered {
    pub fn of(files: &[PathBuf], flags: &Flags, arguments: &[OsString]) -> Result<Gathered> {
        for file in files {
            ensure!(file.is_file(), "there is no file `{}`", file.display());
            ensure!(is_source(file), "`{}` is not a source file; name .cu, .cpp and .c files", file.display());
        }
        let own_folders: Vec<&PathBuf> = flags.includes.iter().filter(|folder| !is_installed(folder)).collect();
        for folder in &own_folders {
            ensure!(folder.is_dir(), "there is no folder `{}`", folder.display());
        }
        let Code { found, used_folders, strings } = Code::read(files, &own_folders)?;
        let holders = found.keys().filter_map(|file| file.parent()).chain(used_folders.iter().map(PathBuf::as_path));
        let root = holders.reduce(common_folder).context("name the program's files")?;
        let inside =
            |path: &Path| text(Some(tidy(path)?.strip_prefix(root)?).filter(|it| *it != "").unwrap_or(".".as_ref()));

        let mut includes = Vec::new();
        for folder in &flags.includes {
            if is_installed(folder) {
                includes.push(text(folder)?);
            } else if used_folders.contains(&tidy(folder)?) {
                includes.push(inside(folder)?);
            }
        }
        let (mut data, arguments) = named_by(arguments)?;
        let is_data =
            |name: &&PathBuf| is_below(name) && name.is_file() && tidy(name).is_ok_and(|it| !found.contains_key(&it));
        data.extend(strings.iter().filter(is_data).map(|name| (plain(name), name.clone())));
        let recipe = Recipe {
            files: files.iter().map(|file| inside(file)).collect::<Result<_>>()?,
            includes,
            macros: flags.macros.clone(),
            library_folders: flags.library_folders.iter().map(|it| text(&tidy(it)?)).collect::<Result<_>>()?,
            libraries: flags.libraries.clone(),
            relaxed_constexpr: flags.expt_relaxed_constexpr,
            arguments,
        };
        let code = found.iter().map(|(name, file)| Ok((name.strip_prefix(root)?.to_owned(), file.clone())));
        Ok(Gathered { recipe, code: code.collect::<Result<_>>()?, data })
    }
}

pub fn copy(files: &Files, into: &Path) -> Result<()> {
    for (name, original) in files {
        let bytes = fs::read(original).with_context(|| format!("could not read {}", original.display()))?;
        crate::text_file::replace(&into.join(name), &bytes)?;
    }
    Ok(())
}

#[derive(Default)]
struct Code {
    /// By absolute path.
    found: Files,
    used_folders: Vec<PathBuf>,
    strings: Vec<PathBuf>,
}

impl Code {
    fn read(files: &[PathBuf], folders: &[&PathBuf]) -> Result<Code> {
        let (mut code, mut pending) = (Code::default(), files.to_vec());
        while let Some(file) = pending.pop() {
            if code.found.insert(tidy(&file)?, file.clone()).is_some() {
                continue;
            }
            let bytes = fs::read(&file).with_context(|| format!("could not read {}", file.display()))?;
            for line in String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').split(['\n', '\r']) {
                let Some((name, is_quoted)) = included(line) else {
                    code.strings.extend(line.split('"').skip(1).step_by(2).map(PathBuf::from));
                    continue;
                };
                if is_quoted && let Some(beside) = file.parent().map(|it| it.join(name)).filter(|it| it.is_file()) {
                    pending.push(beside);
                } else if let Some(folder) = folders.iter().find(|folder| folder.join(name).is_file()) {
                    code.used_folders.push(tidy(folder)?);
                    pending.push(folder.join(name));
                }
            }
        }
        Ok(code)
    }
}

/// The header that a line includes by a relative path, and whether that is in quotes.
fn included(line: &str) -> Option<(&str, bool)> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?.trim_start();
    let (name, _) = rest.strip_prefix(['"', '<'])?.split_once(['"', '>'])?;
    Path::new(name).is_relative().then_some((name, rest.starts_with('"')))
}

/// The files among the arguments, and the arguments that name their copies.
fn named_by(arguments: &[OsString]) -> Result<(Files, Vec<String>)> {
    let (mut files, mut words) = (Files::new(), Vec::new());
    for word in arguments {
        let word = text(word.as_ref())?;
        let (flag, value) = word.split_at(word.find('=').filter(|_| word.starts_with('-')).map_or(0, |at| at + 1));
        let path = Path::new(value);
        match path.file_name().filter(|_| path.is_file()) {
            Some(name) if !is_below(path) => {
                let copy = Path::new(CARRIED).join(words.len().to_string()).join(name);
                words.push(flag.to_owned() + &text(&copy)?);
                files.insert(copy, path.to_owned());
            }
            name => {
                files.extend(name.map(|_| (plain(path), path.to_owned())));
                words.push(word);
            }
        }
    }
    Ok((files, words))
}

/// Whether it is in or under the current folder, and not hidden, as secrets are.
pub fn is_below(path: &Path) -> bool {
    let is_shown =
        |part: Component<'_>| matches!(part, Component::Normal(name) if !name.as_encoded_bytes().starts_with(b"."));
    plain(path).components().all(is_shown)
}

fn is_installed(folder: &Path) -> bool {
    INSTALLED.iter().any(|place| folder.starts_with(place)) || folder.join("cuda_runtime.h").exists()
}

fn plain(path: &Path) -> PathBuf {
    path.components().filter(|part| *part != Component::CurDir).collect()
}

/// Absolute, with no `..`. Links stay, since they are how the code names its files.
fn tidy(path: &Path) -> Result<PathBuf> {
    let mut tidied = PathBuf::new();
    for part in path::absolute(path)?.components() {
        if part == Component::ParentDir {
            tidied.pop();
        } else {
            tidied.push(part);
        }
    }
    Ok(tidied)
}

fn common_folder<'a>(one: &'a Path, other: &'a Path) -> &'a Path {
    one.ancestors().find(|folder| other.starts_with(folder)).unwrap_or(one)
}

fn text(path: &Path) -> Result<String> {
    Ok(path.to_str().with_context(|| format!("`{}` is not UTF-8; rename it", path.display()))?.to_owned())
}
