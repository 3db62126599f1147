//! How the build gathers the starter, and the starter's own script.

#[allow(dead_code, reason = "cargo runs its `main`")]
#[path = "../build.rs"]
mod build;
mod support;

use std::{fs, path::Path};

use support::{Folder, repository};

#[test]
fn links_that_git_wrote_as_text_are_followed() {
    let course = Folder::new();
    let files = [
        ("docs/dot-product.md", "A page."),
        ("docs/._dot-product.md", "Litter."),
        (".gitignore", "/target"),
        ("starter/docs", "../docs"),
        ("starter/dot-gitignore", "../.gitignore"),
        ("starter/xtask/Cargo.toml.in", "../ is no link here"),
    ];
    files.iter().for_each(|(name, text)| course.write(name, text));
    let found = build::files(&course.path.join("starter"), Path::new("")).unwrap();
    let describe = |(name, source)| format!("{}: {}", build::in_workspace(name), fs::read_to_string(source).unwrap());
    let found: Vec<String> = found.iter().map(|(name, source)| describe((name, source))).collect();
    assert_eq!(found, ["docs/dot-product.md: A page.", ".gitignore: /target", "xtask/Cargo.toml: ../ is no link here"]);
}

#[test]
fn on_a_mac_its_checks_install_nothing() {
    let mine = Folder::new();
    for (name, source) in [(".ci/run", "xtask/starter/dot-ci/run"), (".ci/tools.sh", ".ci/tools.sh")] {
        mine.write(name, &fs::read_to_string(repository().join(source)).unwrap());
    }
    mine.write("day001/src/lib.rs", "");
    mine.write_program("bin/uname", "#!/bin/sh\necho Darwin\n");
    mine.write_program("bin/dirname", "#!/bin/sh\necho .ci\n");
    mine.write_program("bin/cargo", "#!/bin/sh\necho \"$*\"\n");
    let ran = mine.run("/bin/bash", &[("PATH", mine.path.join("bin").to_str().unwrap())], &[".ci/run"]).gives(0, "");
    assert_eq!(ran.stdout, "test --locked --package=day001\nxtask check\n");
}
