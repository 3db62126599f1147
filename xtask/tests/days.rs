//! `new-day`, `progress`, `check`, `refresh` and `record`, in a workspace whose crates are empty.

mod support;

use std::{fs, os::unix::fs::symlink};

use report::{
    Build, Device, LadderRun, Report, Row, Section, Timing, Work,
    results::{self, Results},
};
use support::{Folder, repository};

const README: &str = "# Mine\n\nBefore.\n\n<!-- generated: progress -->\n<!-- /generated -->\n\nAfter.\n";

fn workspace() -> Folder {
    let folder = Folder::new();
    let mut manifest: toml_edit::DocumentMut =
        fs::read_to_string(repository().join("Cargo.toml")).unwrap().parse().unwrap();
    manifest.remove("profile");
    folder.write("Cargo.toml", &manifest.to_string());
    let crates =
        ["gpu", "harness", "testkit", "kernel-build"].map(|it| (format!("crates/{it}"), format!("cuda100-{it}")));
    for (dir, name) in crates.into_iter().chain([("xtask".into(), "xtask".into())]) {
        folder
            .write(&format!("{dir}/Cargo.toml"), &format!("[package]\nname = \"{name}\"\nversion.workspace = true\n"));
        folder.write(&format!("{dir}/src/lib.rs"), "");
    }
    symlink(repository().join("template"), folder.path.join("template")).unwrap();
    folder.write("README.md", README);
    folder
}

fn names(folder: &Folder) -> Vec<String> {
    let names = fs::read_dir(&folder.path).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<String> = names.filter(|name| name.contains("day")).collect();
    names.sort();
    names
}

fn write_run(folder: &Folder, device: &str, arch: &str, error: Option<&str>) {
    let timing = Some(Timing { seconds: 1e-3, spread: 0.0 });
    let step = Row { name: "one_per_thread".into(), error: error.map(Into::into), timing, ..Row::default() };
    let ladder = LadderRun {
        case: "Size 1".into(),
        work: Work::moving::<u8>(5_000_000),
        cpu_seconds: None,
        transfer_seconds: None,
        steps: vec![step],
        yardsticks: Vec::new(),
    };
    let build = Some(Build { arch: arch.into(), toolkit: "12.9".into(), driver: "13.0".into() });
    let device = Device { name: device.into(), arch: "sm_90".into(), build };
    let report = Report { device, sections: vec![Section::Ladder(ladder)] };
    folder.write("run/day001.any.json", &serde_json::to_string(&report).unwrap());
    folder.write("run/date", "2027-01-01\n");
    folder.write("run/commit", "abc\n");
}

#[test]
fn any_title_stays_text_in_the_manifest_and_the_table() {
    let folder = workspace();
    let titles =
        ["He said \"no\" \\ 'yes'", "a | b", "{{ x }} {% y %}", "fn", "3D", "行列", "-x", "<!-- /generated -->"];
    for (number, title) in (1..).zip(titles) {
        folder.xtask(&["new-day", title]).gives(0, &format!("day{number:03}"));
        let manifest: toml_edit::DocumentMut = folder.read(&format!("day{number:03}/Cargo.toml")).parse().unwrap();
        assert_eq!(manifest["package"]["metadata"]["day"]["title"].as_str(), Some(title));
    }
    let (readme, mut cells) = (folder.read("README.md"), Vec::<String>::new());
    for event in pulldown_cmark::Parser::new_ext(&readme, pulldown_cmark::Options::ENABLE_TABLES) {
        match (event, cells.last_mut()) {
            (pulldown_cmark::Event::Start(pulldown_cmark::Tag::TableCell), _) => cells.push(String::new()),
            (pulldown_cmark::Event::Text(text), Some(cell)) => cell.push_str(&text),
            _ => {}
        }
    }
    assert_eq!(cells.chunks(4).skip(1).map(|row| row[2].as_str()).collect::<Vec<_>>(), titles);
    assert!(folder.read("Cargo.lock").contains("day008"));
    folder.xtask(&["check"]).gives(0, "8");
}

#[test]
fn a_day_is_never_overwritten_and_a_failure_leaves_nothing() {
    let folder = workspace();
    folder.write("day001/notes.txt", "mine");
    folder.write("day001 copy/src/lib.rs", "");
    folder.xtask(&["new-day", "First", "--day", "1"]).gives(2, "already exists");
    folder.xtask(&["new-day", "  "]).gives(2, "empty");
    folder.write("README.md", "# No table\n");
    folder.xtask(&["new-day", "Second"]).gives(2, "no progress table");
    assert_eq!(names(&folder), ["day001", "day001 copy"]);
    assert_eq!(folder.read("day001/notes.txt"), "mine");
    assert!(!folder.read("Cargo.lock").contains("day002"));
}

#[test]
fn progress_rewrites_only_the_table_and_keeps_how_the_file_was_saved() {
    let folder = workspace();
    folder.xtask(&["new-day", "First"]).gives(0, "");
    let example = "```\n<!-- generated: progress -->\n<!-- /generated -->\n```\n";
    let as_saved = |text: &str| format!("\u{feff}{text}{example}").replace('\n', "\r\n");
    let current = as_saved(&folder.read("README.md"));
    folder.write("README.md", &as_saved(README));
    folder.xtask(&["check"]).gives(1, "README.md is out of date; run `cargo xtask refresh`");
    folder.xtask(&["progress"]).gives(0, "");
    assert_eq!(folder.read("README.md"), current);
    folder.write("README.md", &current.replace("\r\n", "\r"));
    folder.xtask(&["check"]).gives(0, "");
}

#[test]
fn check_finds_a_missing_section_and_code_that_drifted() {
    let folder = workspace();
    folder.xtask(&["new-day", "First"]).gives(0, "");
    folder
        .write("day001/src/first.cu", &folder.read("day001/src/first.cu").replace("factor * in[i]", "in[i] * factor"));
    folder.xtask(&["check"]).gives(1, "day001/README.md is out of date");
    folder.xtask(&["refresh"]).gives(0, "");
    assert!(folder.read("day001/README.md").contains("in[i] * factor"));
    folder.write("day001/README.md", &folder.read("day001/README.md").replace("## Overview", "Overview"));
    folder.xtask(&["check", "1"]).gives(1, "add `## Overview`");
    folder.xtask(&["check", "day009"]).gives(2, "no day `day009`");
}

#[test]
fn recording_one_device_or_build_keeps_the_others() {
    let folder = workspace();
    folder.xtask(&["new-day", "First"]).gives(0, "");
    for (device, arch) in [("Card A", "sm_53"), ("Card B", "sm_90"), ("Card A", "sm_90"), ("Card A", "sm_90")] {
        write_run(&folder, device, arch, None);
        folder.xtask(&["record", "--from", "run"]).gives(0, "Recorded");
    }
    let runs = |device: &Results| device.runs.len();
    assert_eq!(results::load_all(&folder.path.join("day001")).unwrap().iter().map(runs).collect::<Vec<_>>(), [2, 1]);
    assert!(folder.read("day001/README.md").contains("| one_per_thread | yes | 1.00 ms | ±0.0% | 5.00 |"));
    assert!(folder.read("day001/results/card-b.svg").contains("one_per_thread"));
    folder.xtask(&["check"]).gives(0, "");
}

#[test]
fn a_wrong_run_or_a_newer_format_changes_nothing() {
    let folder = workspace();
    folder.xtask(&["new-day", "First"]).gives(0, "");
    write_run(&folder, "Card", "sm_90", Some("index 3"));
    folder.xtask(&["record", "--from", "run"]).gives(2, "wrong result");
    assert!(!folder.path.join("day001/results").exists());
    write_run(&folder, "Card", "sm_90", None);
    folder.write("day001/results/card.json", "{\"format\": 2}");
    folder.xtask(&["record", "--from", "run"]).gives(2, "update the tools");
    assert_eq!(folder.read("day001/results/card.json"), "{\"format\": 2}");
}
