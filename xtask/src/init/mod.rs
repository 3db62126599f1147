//! `init`: makes a workspace with the tools and no days, or brings the tools in one up to date.

mod starter;

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use toml_edit::{DocumentMut, Item};
use xshell::cmd;

use self::starter::File;
use crate::{
    generated,
    text_file::{self, Update},
    workspace::Workspace,
};

/// These become the user's own, so an update leaves them alone.
const USERS_OWN: [&str; 6] = ["README.md", "LICENSE", ".gitignore", ".cargo", "Cargo.lock", "template"];

/// Make a workspace for your own hundred days: the tools, the template and the workflows, and no days
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  cargo xtask init ../my-days\n  cargo xtask init --update ../my-days")]
pub struct Arguments {
    /// A new or empty folder
    dir: PathBuf,
    /// Replace the tools in a workspace that init made with these, and leave its days alone
    #[arg(long)]
    update: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (files, shown) = (starter::files()?, arguments.dir.display());
    let workspace = Workspace { root: std::path::absolute(&arguments.dir)? };
    if arguments.update {
        update(&workspace, files).with_context(|| format!("could not update {shown}"))?;
        report::say(format!("Updated the tools in {shown}. Look over `git status` there, run its tests, and commit."));
        return Ok(());
    }
    let root = &workspace.root;
    let existed = fs::symlink_metadata(root).is_ok();
    ensure!(!existed || root.is_dir(), "{shown} is not a folder; name a new or empty one");
    fs::create_dir_all(root).with_context(|| format!("could not make {shown}"))?;
    ensure!(fs::read_dir(root)?.next().is_none(), "{shown} is not empty; name a new or empty folder");
    if let Err(error) = create(&workspace, &files) {
        // All that it holds is ours, and would make the next try refuse it.
        for entry in fs::read_dir(root)?.flatten() {
            let _ = fs::remove_dir_all(entry.path()).or_else(|_| fs::remove_file(entry.path()));
        }
        return Err(error.context(format!("could not make a workspace in {shown}")));
    }
    report::say(format!("Made a workspace in {shown}. Go there, then:\n"));
    report::say("    cargo xtask new-day \"First\"\n    cargo run -p day001");
    Ok(())
}

fn create(workspace: &Workspace, files: &[File]) -> Result<()> {
    files.iter().try_for_each(|file| write(workspace, file))?;
    generated::front_page(workspace)?.apply()?;
    generated::rules::everywhere(workspace)?.iter().try_for_each(Update::apply)?;
    workspace.update_lock_file()?;
    let shell = workspace.shell()?;
    cmd!(shell, "git init --quiet").quiet().run()?;
    // The workflows run for this branch.
    Ok(cmd!(shell, "git symbolic-ref HEAD refs/heads/main").quiet().run()?)
}

fn update(workspace: &Workspace, mut files: Vec<File>) -> Result<()> {
    ensure!(Workspace::is_root(&workspace.root), "it is not a workspace; leave out --update to make one");
    ensure!(!workspace.root.join("crates/conformance").exists(), "it is a copy of the course; use `git pull` there");
    let shell = workspace.shell()?;
    let changes = cmd!(shell, "git status --porcelain -- .").quiet().ignore_stderr().read();
    ensure!(changes.is_ok_and(|it| it.is_empty()), "commit everything in it to git first, so that this can be undone");

    files.retain(|file| !USERS_OWN.iter().any(|own| file.path.starts_with(own)));
    for manifest in files.iter_mut().filter(|file| file.path == Path::new("Cargo.toml")) {
        let mut theirs: DocumentMut = text_file::read(&workspace.root.join(&manifest.path))?.parse()?;
        merge(theirs.as_item_mut(), str::from_utf8(&manifest.bytes)?.parse::<DocumentMut>()?.as_item());
        manifest.bytes = theirs.to_string().into_bytes();
    }
    // A file that a tool no longer has could break its build. A crate of the user's own is no tool.
    let tools: Vec<&Path> =
        files.iter().filter(|it| it.path.ends_with("Cargo.toml")).filter_map(|it| it.path.parent()).collect();
    let is_in_tool = |path: &PathBuf| tools.iter().any(|tool| tool.file_name().is_some() && path.starts_with(tool));
    for path in workspace.files()?.into_iter().filter(is_in_tool) {
        if files.iter().all(|file| file.path != path) {
            fs::remove_file(workspace.root.join(path))?;
        }
    }
    files.iter().try_for_each(|file| write(workspace, file))?;
    generated::rules::where_present(workspace)?.iter().try_for_each(Update::apply)?;
    workspace.update_lock_file()
}

/// Our settings replace theirs. What they added, and their list of members and their licence, stay.
fn merge(theirs: &mut Item, ours: &Item) {
    let (Some(table), Some(ours)) = (theirs.as_table_mut(), ours.as_table()) else {
        return *theirs = ours.clone();
    };
    for (key, item) in ours {
        match table.get_mut(key) {
            Some(_) if matches!(key, "members" | "exclude" | "license") => {}
            Some(old) => merge(old, item),
            None => drop(table.insert(key, item.clone())),
        }
    }
}

/// An unchanged file keeps its time, so that cargo does not build it again.
fn write(workspace: &Workspace, file: &File) -> Result<()> {
    let path = workspace.root.join(&file.path);
    if fs::read(&path).ok().as_ref() != Some(&file.bytes) {
        text_file::replace(&path, &file.bytes)?;
    }
    if file.bytes.starts_with(b"#!") {
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755))?;
    }
    Ok(())
}
