//! The files of a day whose host is a whole CUDA program.
//!
//! The tool carries their template, because a workspace's `template/` is its owner's, and an update adds nothing to it.

use std::{fs, path::Path};

use anyhow::{Result, ensure};
use kernel_build::{Recipe, nvcc};
use minijinja::Value;

use crate::{
    program::{Gathered, copy},
    text_file,
    workspace::Workspace,
};

pub const LESSON: &str = include_str!("program/README.md.jinja");
const TEMPLATE: [(&str, &str); 6] = [
    ("Cargo.toml", include_str!("program/Cargo.toml.jinja")),
    ("README.md", LESSON),
    ("build.rs", include_str!("program/build.rs.jinja")),
    ("src/main.rs", include_str!("program/src/main.rs.jinja")),
    ("tests/program.rs", include_str!("program/tests/program.rs.jinja")),
    // The program keeps its author's layout.
    ("program/.clang-format", "DisableFormat: true"),
];

pub fn instantiate(workspace: &Workspace, program: &Gathered, target: &Path, values: &Value) -> Result<()> {
    let has_support = workspace.root.join("crates/program-day").is_dir();
    ensure!(has_support, "this workspace's tools are too old for --from; `init --update` brings them up to date");
    let recipe = &program.recipe;
    nvcc::refuse_shell_text(&[recipe.sources(), recipe.compiler_flags(), recipe.linker_flags()].concat())?;
    for (name, template) in TEMPLATE {
        text_file::replace(
            &target.join(name),
            (super::jinja().render_str(template, values.clone())? + "\n").as_bytes(),
        )?;
    }
    copy(&program.data, &target.join(Recipe::FOLDER))?;
    copy(&program.code, &target.join(Recipe::FOLDER))?;
    Ok(fs::write(target.join(Recipe::FILE), serde_json::to_string_pretty(recipe)? + "\n")?)
}
