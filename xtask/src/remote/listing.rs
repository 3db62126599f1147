//! The files that another machine is sent.

use std::{
    ffi::OsStr,
    fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;
use xshell::{Shell, cmd};

use crate::{text_file, workspace::Workspace};

const NEEDS_GIT: &str = "could not list the workspace's files, which needs git";
const IGNORE_FILE: &str = ".gitignore";

/// Every file that is not hidden and that git does not ignore, committed or not, from the root. A link counts as what
/// it leads to.
pub fn files(workspace: &Workspace) -> Result<Vec<PathBuf>> {
    let (root, shell, scratch) = (&workspace.root, workspace.shell()?, tempfile::tempdir()?);
    // An empty repository lends its way of reading .gitignore to a folder that has none of its own.
    if !root.join(".git").exists() {
        shell.set_var("GIT_DIR", scratch.path().join("git"));
        cmd!(shell, "git init --quiet --bare").quiet().run().context(NEEDS_GIT)?;
    }
    let mut paths = ask_git(&shell, root)?;
    // Only `init` reads the starter, whose links lead to what is sent anyway.
    paths.retain(|path| is_sent(path) && !path.starts_with("xtask/starter"));

    // Git looks into neither a linked folder nor another repository, so it is shown empty files with the same names.
    let outline = scratch.path().join("outline");
    for folder in paths.iter().filter(|path| root.join(path).is_dir()) {
        let cure = || format!("could not send {}; mend it, or name it in {IGNORE_FILE}", folder.display());
        copy_outline(root, folder, &outline).with_context(cure)?;
    }
    if outline.exists() {
        shell.set_var("GIT_INDEX_FILE", scratch.path().join("no-index"));
        paths.extend(ask_git(&shell, &outline)?.into_iter().filter(|path| is_sent(path)));
    }
    for path in paths.iter().filter(|path| root.join(path).is_symlink() && !root.join(path).exists()) {
        report::warn(format!("warning: {} is a link that leads nowhere, so it is not sent", path.display()));
    }
    paths.retain(|path| root.join(path).is_file());
    Ok(paths)
}

/// Hidden files are where secrets are kept, and no build needs any but cargo's settings.
fn is_sent(path: &Path) -> bool {
    !path.iter().any(is_hidden) || path == Path::new(".cargo/config.toml")
}

fn is_hidden(name: &OsStr) -> bool {
    name.as_bytes().starts_with(b".")
}

fn ask_git(shell: &Shell, tree: &Path) -> Result<Vec<PathBuf>> {
    let list = cmd!(shell, "git --work-tree {tree} ls-files -z --cached --others --exclude-standard");
    let names = list.quiet().output().context(NEEDS_GIT)?.stdout;
    Ok(names.split(|&byte| byte == 0).filter(|it| !it.is_empty()).map(|it| OsStr::from_bytes(it).into()).collect())
}

/// Makes an empty file in `outline` for each under `folder`, and copies every .gitignore that bears on them.
fn copy_outline(root: &Path, folder: &Path, outline: &Path) -> Result<()> {
    let place = root.join(folder);
    let holder = fs::canonicalize(place.parent().unwrap_or(root))?;
    ensure!(!holder.starts_with(fs::canonicalize(&place)?), "it is a link to a folder that holds it");
    let copy_rules = |folder: &Path| match text_file::read_if_present(&root.join(folder).join(IGNORE_FILE))? {
        Some(rules) => text_file::replace(&outline.join(folder).join(IGNORE_FILE), rules.as_bytes()),
        None => Ok(()),
    };
    folder.ancestors().skip(1).try_for_each(copy_rules)?;
    for entry in WalkDir::new(place).follow_links(true).into_iter().filter_entry(|it| !is_hidden(it.file_name())) {
        let entry = entry?;
        let name = entry.path().strip_prefix(root)?;
        if entry.file_type().is_dir() {
            fs::create_dir_all(outline.join(name))?;
            copy_rules(name)?;
        } else {
            fs::write(outline.join(name), "")?;
        }
    }
    Ok(())
}
