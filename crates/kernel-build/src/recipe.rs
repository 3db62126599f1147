//! A day whose host is a whole CUDA program: what it is built from, and its build script.

use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::{
    nvcc::{self, Nvcc},
    script,
};

/// A day's `program.json`. Its paths start at the day's `program` folder.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recipe {
    pub files: Vec<String>,
    pub includes: Vec<String>,
    pub macros: Vec<String>,
    pub library_folders: Vec<String>,
    pub libraries: Vec<String>,
    pub relaxed_constexpr: bool,
    /// What the program is given when it is tested or recorded.
    pub arguments: Vec<String>,
}

impl Recipe {
    pub const FILE: &str = "program.json";
    pub const FOLDER: &str = "program";

    pub fn of_day(day: &Path) -> Result<Recipe> {
        let path = day.join(Recipe::FILE);
        let text = fs::read_to_string(&path).with_context(|| format!("could not read {}", path.display()))?;
        let recipe: Recipe = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .with_context(|| format!("{} needs correcting", path.display()))?;
        ensure!(!recipe.files.is_empty(), "{} lists no `files`; name the program's .cu file there", path.display());
        Ok(recipe)
    }

    /// The sources, which no name can make look like a flag.
    pub fn sources(&self) -> Vec<String> {
        self.files.iter().map(|file| if file.starts_with('-') { format!("./{file}") } else { file.clone() }).collect()
    }

    /// As both nvcc and `cargo xtask run` take them.
    pub fn compiler_flags(&self) -> Vec<String> {
        let relaxed = self.relaxed_constexpr.then(|| "--expt-relaxed-constexpr".to_owned());
        joined("-I", &self.includes).chain(joined("-D", &self.macros)).chain(relaxed).collect()
    }

    /// Likewise.
    pub fn linker_flags(&self) -> Vec<String> {
        joined("-L", &self.library_folders).chain(joined("-l", &self.libraries)).collect()
    }

    /// Lets the program find libraries where it was linked with them. Only nvcc takes these.
    pub fn search_flags(&self) -> Vec<String> {
        joined("-Xlinker=-rpath=", &self.library_folders).collect()
    }
}

fn joined<'a>(flag: &'a str, values: &'a [String]) -> impl Iterator<Item = String> + 'a {
    values.iter().map(move |value| format!("{flag}{value}"))
}

/// Builds the day's program for each GPU, if there is an nvcc. `program_day::program!()` then includes the builds.
pub fn program_day() {
    script::fail_on(build());
}

fn build() -> Result<()> {
    nvcc::VARIABLES.iter().for_each(|variable| println!("cargo::rerun-if-env-changed={variable}"));
    println!("cargo::rerun-if-changed={}", Recipe::FILE);
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").context("kernel_build::program_day belongs in build.rs")?);
    let (recipe, nvcc, mut builds) = (Recipe::of_day(Path::new("."))?, Nvcc::find()?, String::new());
    let words = [recipe.sources(), recipe.compiler_flags(), recipe.linker_flags()].concat();
    if let Some(nvcc) = &nvcc {
        nvcc::refuse_shell_text(&words)?;
        let folder = std::path::absolute(Recipe::FOLDER)?;
        env::set_current_dir(&folder).context("the day has no `program` folder")?;
        let as_os = |flags: &[Vec<String>]| flags.concat().into_iter().map(OsString::from).collect::<Vec<_>>();
        let sources = recipe.sources();
        let sources: Vec<&Path> = sources.iter().map(Path::new).collect();
        let rest = as_os(&[recipe.linker_flags(), recipe.search_flags()]);
        for arch in nvcc.archs()? {
            let flags = as_os(&[vec![format!("-arch={arch}")], recipe.compiler_flags()]);
            let built = nvcc.program(&sources, &flags, &rest, &out_dir.join(arch.to_string()))?;
            built.warnings.trim().lines().for_each(|line| println!("cargo::warning={line}"));
            for input in built.inputs.iter().filter(|input| input.is_relative()) {
                println!("cargo::rerun-if-changed={}", Path::new(Recipe::FOLDER).join(input).display());
            }
            builds += &format!("({}, include_bytes!(concat!(env!(\"OUT_DIR\"), \"/{arch}/program\"))),", arch.0);
        }
    }
    let (arguments, toolkit) = (&recipe.arguments, nvcc.map(|nvcc| nvcc.version).unwrap_or_default());
    let program = format!(
        "program_day::Program {{ day: env!(\"CARGO_PKG_NAME\"), words: &{words:?}, arguments: &{arguments:?}, \
         toolkit: {toolkit:?}, builds: &[{builds}] }}"
    );
    Ok(fs::write(out_dir.join("program.rs"), program)?)
}
