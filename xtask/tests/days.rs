//! `new-day`, `progress`, `check`, `refresh` and `record`, in a workspace whose crates are empty.

mod support;

use std::{fs, os::unix::fs::symlink, process::Command, thread};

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
    let crates = ["gpu", "harness", "testkit", "kernel-build", "program-day"]
        .map(|it| (format!("crates/{it}"), format!("cuda100-{it}")));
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
        is_sampled: false,
        headline: None,
        cpu_seconds: None,
        transfer_seconds: None,
        steps: vec![step],
        yardsticks: Vec::new(),
    };
    let build = Some(Build { arch: arch.into(), toolkit: "12.9".into(), driver: "13.0".into() });
    let device =
        Device { name: device.into(), arch: "sm_90".into(), build, rated_bandwidth: Some(1e10), pytorch: None };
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
    folder.xtask(&["check", "2", "1", "day002"]).gives(0, "checked: 2.");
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
fn lessons_in_a_part_lead_to_each_other_and_only_the_courses_are_held_to_its_standard() {
    let folder = workspace();
    folder.write("docs/glossary.md", "### Warp\n");
    for (day, title, more) in [("day001", "First *one*", ""), ("day002", "Second", "prerequisites = [1]\n")] {
        folder.xtask(&["new-day", title]).gives(0, "");
        let (manifest, lesson) = (format!("{day}/Cargo.toml"), format!("{day}/README.md"));
        folder.write(&manifest, &folder.read(&manifest).replace("date =", &format!("part = \"A & B\"\n{more}date =")));
        let ends = "<!-- generated: header -->\n<!-- /generated -->\n<!-- generated: footer -->\n<!-- /generated -->\n";
        folder.write(&lesson, &format!("{}\nThe target was two warps.\n\n{ends}", folder.read(&lesson)));
    }
    folder.xtask(&["refresh"]).gives(0, "");
    assert!(folder.read("day001/README.md").contains("[Day 2: Second](../day002) →"));
    let second = folder.read("day002/README.md");
    assert!(second.contains("(../README.md#a--b)<br>\n**Builds on:** [Day 1: First \\*one\\*](../day001)"), "{second}");
    assert!(second.contains("two [warps][].") && second.contains("[Warps]: ../docs/glossary.md#warp"));
    folder.xtask(&["new-day", "Mine"]).gives(0, "");
    assert!(folder.read("README.md").contains("### A \\& B") && folder.read("README.md").contains("### More days"));
    folder.xtask(&["check"]).gives(0, "");

    folder.write("xtask/starter/README.md", "");
    folder.xtask(&["check", "1"]).gives(1, "has no drawing").gives(1, "cites no source").gives(1, "\"target was\"");
    folder.xtask(&["check", "3"]).gives(0, "");
    folder.write("day002/Cargo.toml", &folder.read("day002/Cargo.toml").replace("[1]", "[3]"));
    folder.xtask(&["refresh"]).gives(2, "day 3 does not come before this one");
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

/// The file was recorded with the first release.
#[test]
fn a_first_release_results_file_opens_whole_and_its_cpu_time_is_no_speed_up() {
    let folder = workspace();
    folder.xtask(&["new-day", "First"]).gives(0, "");
    let old = include_str!("results-1.json");
    folder.write("day001/results/nvidia-h200.json", old);
    let opened = serde_json::to_value(&results::load_all(&folder.path.join("day001")).unwrap()[0]).unwrap();
    assert_eq!(opened, serde_json::from_str::<serde_json::Value>(old).unwrap());
    folder.write("README.md", &format!("{README}\n<!-- generated: scoreboard -->\n<!-- /generated -->\n"));
    folder.xtask(&["refresh"]).gives(0, "");
    let shown = folder.read("README.md") + &folder.read("day001/README.md");
    assert!(shown.contains("| 4,397 GB/s | 1.04 × copy |") && shown.contains("Built for sm_53"), "{shown}");
    assert!(old.contains("cpu_seconds") && !shown.contains("× CPU"), "{shown}");
}

/// A run of two steps, the slower of which is the headline, beside yardsticks that take twice its time.
fn write_run_beside(folder: &Folder, file: &str, yardsticks: &[&str]) {
    write_run(folder, "Card", "sm_90", None);
    let mut report: Report = serde_json::from_str(&folder.read("run/day001.any.json")).unwrap();
    let row = |name: &str, seconds| Row {
        name: name.into(),
        timing: Some(Timing { seconds, spread: 0.0 }),
        ..Row::default()
    };
    let Section::Ladder(ladder) = &mut report.sections[0] else { unreachable!() };
    ladder.steps.push(row("accurate", 2e-3));
    ladder.headline = Some("accurate".into());
    ladder.yardsticks = yardsticks.iter().map(|name| row(name, 4e-3)).collect();
    folder.write(file, &serde_json::to_string(&report).unwrap());
}

#[test]
fn the_scoreboard_is_of_the_headline_step_and_no_caveat_is_lost() {
    let folder = workspace();
    folder.xtask(&["new-day", "First"]).gives(0, "");
    folder.write("README.md", &format!("{README}\n<!-- generated: scoreboard -->\n<!-- /generated -->\n"));
    write_run_beside(&folder, "run/day001.any.json", &["copy", "A library with a long name (a | b, and in order)"]);
    folder.xtask(&["record", "--from", "run"]).gives(0, "Recorded");
    let readme = folder.read("README.md");
    let row = "| `accurate` | 2.50 GB/s | 2.00 × copy, 2.00 × A library with a long name (a \\| b, and in order) |";
    assert!(readme.contains(row) && readme.contains("1.00 × copy is 12% of the 10.0 GB/s"), "{readme}");
    assert!(folder.read("day001/results/card.svg").contains("order)"));
}

#[test]
fn a_comparison_is_published_only_when_every_day_with_a_peer_ran() {
    let folder = workspace();
    folder.xtask(&["new-day", "First"]).gives(0, "");
    folder.xtask(&["new-day", "Second"]).gives(0, "");
    folder.xtask(&["new-day", "With no peer"]).gives(0, "");
    folder.write("day002/src/peer.py", "");
    folder.write("docs/measuring.md", "<!-- generated: pytorch -->\n<!-- /generated -->\n");
    folder.xtask(&["compare", "--from", "run"]).gives(2, "no comparison is there");
    write_run_beside(&folder, "run/compare/day001.json", &["PyTorch eager", "PyTorch compiled"]);
    ["seed", "date", "commit"].iter().for_each(|name| folder.write(&format!("run/compare/{name}"), "7\r\n"));
    folder.xtask(&["compare", "--from", "run"]).gives(0, "Nothing was published");
    folder.write("run/compare/day002.log", "its own reason");
    folder.xtask(&["compare", "--from", "run"]).gives(1, "its own reason");
    assert!(!folder.path.join("docs/results").exists());

    folder.write("run/compare/day002.json", &folder.read("run/compare/day001.json").replace("0.004", "0.016"));
    folder.xtask(&["compare", "--from", "run"]).gives(0, "Recorded docs/results/pytorch-card.json");
    assert!(folder.read("docs/measuring.md").contains("| PyTorch eager | 4.00 | 2.00 | Day 1. First, at 1 |"));
    fs::remove_file(folder.path.join("docs/results/pytorch-card.json")).unwrap();
    folder.xtask(&["check"]).gives(1, "docs/measuring.md is out of date");
}

#[test]
fn a_chart_of_several_days_follows_their_results() {
    let folder = workspace();
    folder.xtask(&["new-day", "First"]).gives(0, "");
    folder.xtask(&["new-day", "Second"]).gives(0, "");
    let lesson = folder.read("day002/README.md");
    folder.write(
        "day002/README.md",
        &format!("{lesson}\n<!-- generated: climb day001 day002 -->\n<!-- /generated -->\n"),
    );
    write_run(&folder, "Card A", "sm_90", None);
    folder.write("run/day002.any.json", &folder.read("run/day001.any.json").replace("one_per_thread", "later_step"));

    folder.xtask(&["record", "--from", "run", "day002"]).gives(0, "Recorded");
    let chart = || folder.read("day002/results/climb-card-a.svg");
    assert!(chart().contains("later_step") && !chart().contains("Day 1"));
    folder.xtask(&["record", "--from", "run", "day001"]).gives(0, "Recorded");
    assert!(chart().contains("Day 1") && chart().contains("one_per_thread"));
    folder.xtask(&["check"]).gives(0, "");

    fs::remove_file(folder.path.join("day001/results/card-a.json")).unwrap();
    folder.xtask(&["check", "day002"]).gives(1, "climb-card-a.svg is out of date");
    folder.write("day002/README.md", &format!("{lesson}\n<!-- generated: climb ../x -->\n<!-- /generated -->\n"));
    folder.xtask(&["check", "day002"]).gives(1, "`../x` is no day");
}

#[test]
fn a_wrong_run_or_a_newer_format_changes_nothing() {
    let folder = workspace();
    folder.xtask(&["new-day", "First"]).gives(0, "");
    write_run(&folder, "Card", "sm_90", Some("index 3"));
    folder.xtask(&["record", "--from", "run"]).gives(1, "wrong result");
    assert!(!folder.path.join("day001/results").exists());
    write_run(&folder, "Card", "sm_90", None);
    folder.write("day001/results/card.json", "{\"format\": 2}");
    folder.xtask(&["record", "--from", "run"]).gives(2, "update the tools");
    assert_eq!(folder.read("day001/results/card.json"), "{\"format\": 2}");
}

#[test]
fn record_tells_a_wrong_day_from_one_that_could_not_run() {
    let folder = workspace();
    folder.xtask(&["record"]).gives(2, "no days to record");
    folder.xtask(&["new-day", "First"]).gives(0, "");
    for (status, code, mention) in [(1, 1, "wrong result"), (2, 2, "could not be built or run"), (101, 2, "or run")] {
        folder.write_program("cargo", &format!("#!/bin/sh\necho its own reason >&2\nexit {status}\n"));
        let ran = folder.xtask_with(&[("CARGO", folder.path.join("cargo").to_str().unwrap())], &["record", "1"]);
        let said = ran.gives(code, mention).gives(code, "its own reason").stderr;
        assert!(!said.contains("--from") && said.contains("wrong") == (code == 1), "{said}");
    }
    folder.write("run/date", "");
    folder.xtask(&["record", "--from", "run"]).gives(2, "--from takes the folder");
}

#[test]
#[ignore = "needs git; .ci/run runs it"]
fn a_recorded_commit_is_one_that_holds_the_sources() {
    let folder = workspace();
    folder.xtask(&["new-day", "First"]).gives(0, "");
    write_run(&folder, "Card", "sm_90", None);
    folder.write_program("cargo", "#!/bin/sh\ncat run/day001.any.json\n");
    let commit = || {
        folder.xtask_with(&[("CARGO", folder.path.join("cargo").to_str().unwrap())], &["record"]).gives(0, "");
        results::load_all(&folder.path.join("day001")).unwrap()[0].runs[0].commit.clone()
    };
    let git = |line: &str| folder.succeed("git", &line.split(' ').collect::<Vec<_>>());
    git("init --quiet ..");
    git("-c user.name=A -c user.email=a@example.com commit --quiet --allow-empty -m Other");
    assert_eq!(commit(), "none");
    folder.commit_all();
    git("config status.showUntrackedFiles no");
    assert!(!commit().ends_with('+'));
    folder.write("day001/src/new.cuh", "");
    assert!(commit().ends_with('+'));
}

#[test]
fn days_that_are_made_at_once_each_get_a_number() {
    let folder = workspace();
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| folder.xtask(&["new-day", "A"]).gives(0, "Made")))));
    assert_eq!(names(&folder), ["day001", "day002", "day003", "day004"]);
    folder.xtask(&["check"]).gives(0, "Lessons checked: 4");
}

#[test]
#[ignore = "needs git; .ci/run runs it"]
fn a_killed_new_day_leaves_nothing_that_git_sees_and_finders_files_are_not_copied() {
    let folder = workspace();
    fs::remove_file(folder.path.join("template")).unwrap();
    folder.succeed("cp", &["-R", repository().join("template").to_str().unwrap(), "template"]);
    fs::write(folder.path.join("template/._README.md.jinja"), b"\0\x05\x16\x07\xff").unwrap();
    folder.write("template/src/.DS_Store", "");
    folder.commit_all();

    // Reading this pipe holds the command up, with the day half made.
    folder.succeed("mkfifo", &["template/pipe.jinja"]);
    let mut command = Command::new(env!("CARGO_BIN_EXE_cuda100"));
    let mut killed = command.current_dir(&folder.path).args(["new-day", "First"]).spawn().unwrap();
    let pipe = fs::File::create(folder.path.join("template/pipe.jinja")).unwrap();
    killed.kill().unwrap();
    killed.wait().unwrap();
    drop(pipe);
    fs::remove_file(folder.path.join("template/pipe.jinja")).unwrap();
    assert_eq!(names(&folder), [".new-day"]);
    assert_eq!(folder.succeed("git", &["status", "--porcelain"]), "");

    folder.xtask(&["new-day", "First"]).gives(0, "Made day001");
    assert!(names(&folder) == ["day001"] && !folder.has("day001/src/.DS_Store"));
}

#[test]
fn check_names_the_sections_that_still_hold_a_prompt() {
    let folder = workspace();
    folder.xtask(&["new-day", "First"]).gives(0, "");
    let all =
        "Overview; Implementation Details; Key CUDA Concepts; Performance Considerations; Learnings and Observations.";
    assert!(!folder.xtask(&["check"]).gives(0, all).stdout.contains("complete"));
    let lesson = folder.read("day001/README.md").replace("Say what", "I say what").replace("Give each", "I give each");
    folder.write("day001/README.md", &lesson.replace("List the terms", "Warps.\n\nList the\nterms"));
    folder.xtask(&["check"]).gives(0, "Yet to be written: Key CUDA Concepts.");
    folder.write("day001/README.md", &lesson.replace("List the terms", "Warps"));
    folder.xtask(&["check"]).gives(0, "All are complete");
}

#[test]
fn a_switch_that_is_neither_true_nor_false_is_refused() {
    let folder = workspace();
    folder.xtask(&["new-day", "First"]).gives(0, "");
    folder
        .write("day001/Cargo.toml", &folder.read("day001/Cargo.toml").replace("\ndate", "\nsanitize = 'false'\ndate"));
    folder.xtask(&["check"]).gives(2, "write `sanitize` as true or false");
}

#[test]
fn a_day_made_from_a_program_has_copies_of_its_files_and_remembers_its_flags() {
    let (folder, theirs) = (workspace(), Folder::new());
    let main = "#include \"../lib/k.cuh\"\r\n#include <n.h>\r\nauto in = \"weights.bin\";\r\n";
    [
        ("app/main.cu", main),
        ("lib/k.cuh", "__global__ void k(float* v) { v[0] = 1; }"),
        ("inc/n.h", ""),
        ("inc/unused.h", ""),
    ]
    .iter()
    .for_each(|(name, text)| theirs.write(name, text));
    folder.write("weights.bin", "1 2 3");
    let [source, include] = ["app/main.cu", "inc"].map(|name| theirs.path.join(name).display().to_string());
    let flags = ["-I", &include, "-I/usr/include/opencv4", "-DN=\"a b\"", "-lm", "--", "7"];
    folder.xtask(&[&["new-day", "Mine", "--from", &source], &flags[..]].concat()).gives(0, "Made day001");

    assert!(folder.read("day001/program/app/main.cu") == main && theirs.read("app/main.cu") == main);
    assert!(["lib/k.cuh", "inc/n.h", "weights.bin"].iter().all(|name| folder.has(&format!("day001/program/{name}"))));
    assert!(!folder.has("day001/program/inc/unused.h"));
    let recipe = kernel_build::Recipe::of_day(&folder.path.join("day001")).unwrap();
    let words = [recipe.sources(), recipe.compiler_flags(), recipe.linker_flags(), recipe.arguments].concat();
    assert_eq!(words, ["app/main.cu", "-Iinc", "-I/usr/include/opencv4", "-DN=\"a b\"", "-lm", "7"]);

    assert!(folder.read("README.md").contains("| Mine | [day001](day001) |"));
    folder.xtask(&["refresh"]).gives(0, "");
    folder.xtask(&["check"]).gives(0, "Overview; Implementation Details;");
    assert!(folder.xtask(&["review", "1"]).stdout.contains("k.cuh"));
    folder.xtask(&["practice"]).gives(0, "a whole program: 1.");
    folder.xtask(&["practice", "1"]).gives(0, "it is a whole CUDA program");

    folder.xtask(&["new-day", "Next", "--from", "absent.cu"]).gives(2, "no file `absent.cu`");
    folder.xtask(&["new-day", "Next", "--from", "weights.bin"]).gives(2, "not a source file");
    folder.xtask(&["new-day", "Next", "-DN=1"]).gives(2, "--from");
    assert_eq!(names(&folder), ["day001"]);
}
