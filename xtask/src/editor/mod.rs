//! `editor`: sets up snippets, clangd and the rules for coding assistants, around whatever the user has.

mod clangd;
mod snippets;
mod stamped;

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use clap::ValueEnum;
use report::{say, warn};

use self::stamped::Stamped;
use crate::{Verdict, generated, text_file::Update, workspace::Workspace};

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// Snippets for UltiSnips and SnipMate, in ~/.vim
    Vim,
    /// The same, in ~/.config/nvim
    Neovim,
    /// Snippets for VS Code and the editors built on it, in .vscode
    Vscode,
    /// Completion and errors in CUDA files, with no toolkit
    Clangd,
    /// The conventions, for coding assistants
    Rules,
}

/// Set up snippets, clangd and the rules for coding assistants, and keep all that you have
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  cargo xtask editor\n  cargo xtask editor vim clangd")]
pub struct Arguments {
    /// What to set up [default: all, with Vim and Neovim only where they are installed]
    #[arg(value_enum, ignore_case = true)]
    parts: Vec<Part>,
}

pub fn run(arguments: &Arguments) -> Result<Verdict> {
    let is_wanted = |part: &Part| match part {
        Part::Vim => which::which("vim").is_ok(),
        Part::Neovim => which::which("nvim").is_ok(),
        _ => true,
    };
    let mut parts = arguments.parts.clone();
    if parts.is_empty() {
        Workspace::find()?;
        parts.extend(Part::value_variants().iter().copied().filter(is_wanted));
    }
    // One file that cannot be read or written is no reason to go without the rest.
    let errors: Vec<_> = parts.into_iter().filter_map(|part| set_up(part).err()).collect();
    if arguments.parts.is_empty() {
        say("\ndocs/editors.md lists the snippets, and the plugins that read these files.");
    }
    errors.iter().for_each(|error| warn(format!("error: {error:#}")));
    Ok(if errors.is_empty() { Verdict::Pass } else { Verdict::Fail })
}

fn set_up(part: Part) -> Result<()> {
    match part {
        Part::Vim => set_up_vim(&vim_folder()?),
        Part::Neovim => set_up_vim(&config_folder()?.join("nvim")),
        Part::Vscode => {
            let path = Workspace::find()?.root.join(".vscode/cuda100.code-snippets");
            place(&Stamped { path, comment: "//", lines: snippets::for_vs_code()?, can_follow: false })
        }
        Part::Clangd => {
            let workspace = Workspace::find()?;
            let (path, lines) = (workspace.root.join(".clangd"), clangd::settings(&workspace));
            place(&Stamped { path, comment: "#", lines, can_follow: true })
        }
        Part::Rules => generated::rules::everywhere(&Workspace::find()?)?.iter().try_for_each(write),
    }
}

/// Both plugins read every file in a folder named for the language, beside the user's own `cuda.snippets`.
fn set_up_vim(folder: &Path) -> Result<()> {
    for (language, _) in snippets::LANGUAGES {
        let plugins =
            [("UltiSnips", snippets::for_ultisnips(language)?), ("snippets", snippets::for_snipmate(language)?)];
        for (plugin, lines) in plugins {
            let path = folder.join(plugin).join(language).join("cuda100.snippets");
            place(&Stamped { path, comment: "#", lines, can_follow: false })?;
        }
    }
    Ok(())
}

fn place(stamped: &Stamped) -> Result<()> {
    match stamped.update()? {
        Some(update) => return write(&update),
        None => say(format!("Kept     {}: you wrote or edited it. Move it aside to get ours", shown(&stamped.path))),
    }
    Ok(())
}

fn write(update: &Update) -> Result<()> {
    let verb = match (update.is_needed(), update.path.exists()) {
        (false, _) => "Current",
        (true, true) => "Updated",
        (true, false) => "Wrote",
    };
    update.apply()?;
    say(format!("{verb:8} {}", shown(&update.path)));
    Ok(())
}

fn shown(path: &Path) -> String {
    let below = |folder: PathBuf, mark: &str| Some(format!("{mark}{}", path.strip_prefix(folder).ok()?.display()));
    let in_workspace = Workspace::find().ok().and_then(|workspace| below(workspace.root, ""));
    in_workspace.or_else(|| below(home().ok()?, "~/")).unwrap_or_else(|| path.display().to_string())
}

/// Vim 9.1 moves to the configuration folder when its only vimrc is there.
fn vim_folder() -> Result<PathBuf> {
    let (home, newer) = (home()?, config_folder()?.join("vim"));
    let has_moved = newer.join("vimrc").exists() && ![".vimrc", ".vim/vimrc"].iter().any(|it| home.join(it).exists());
    Ok(if has_moved { newer } else { home.join(".vim") })
}

fn config_folder() -> Result<PathBuf> {
    match env::var_os("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty()) {
        Some(folder) => Ok(folder.into()),
        None => Ok(home()?.join(".config")),
    }
}

fn home() -> Result<PathBuf> {
    env::home_dir().context("could not find your home folder; set HOME")
}
