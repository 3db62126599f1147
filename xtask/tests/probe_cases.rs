//! Each file in `probe-cases` gives the answer on its first line, to the command on that line.

mod support;

use std::fs;

use support::{Folder, repository};

/// A file, the exit code, and part of what is printed.
const ANSWERS: &[(&str, i32, &str)] = &[
    ("curand-device", 0, "no faults"),
    ("fast-pow", 0, "nan\n"),
    ("groups", 0, "no faults"),
    ("host-header", 0, "no faults"),
    ("host-only", 2, "host-only.cu:5: error: `rand` runs only on the host"),
    ("include-dir", 0, "no faults"),
    ("last-block", 1, "the last atomic ticket"),
    ("level-read", 1, "plain read"),
    ("memcpy-unchecked", 1, "error[race]"),
    ("newer-than-nano", 2, "`__hmax2` is not in CUDA 10.2"),
    ("overload", 0, "no faults"),
    ("rounding", 0, "no faults"),
    ("same-value", 1, "same value"),
    ("scoped-atomic", 0, "no faults"),
    ("shared-alignment", 1, "error[misaligned]"),
    ("struct-pointer", 0, "no faults"),
    ("texture-argument", 0, "no faults"),
    ("unset-local", 1, "error[uninitialized]"),
    ("unused-nvidia-header", 0, "no faults"),
    ("volatile-race", 1, "error[race]"),
];

#[test]
fn each_case_gives_its_answer() {
    let (cases, folder) = (repository().join("xtask/tests/probe-cases"), Folder::new());
    let files = fs::read_dir(&cases).unwrap().map(|entry| entry.unwrap().path());
    assert_eq!(files.filter(|path| path.extension().is_some_and(|it| it == "cu")).count(), ANSWERS.len());
    folder.write("inc/width.h", &fs::read_to_string(cases.join("inc/width.h")).unwrap());

    let mut wrong = Vec::new();
    for &(name, code, words) in ANSWERS {
        let file = format!("{name}.cu");
        let text = fs::read_to_string(cases.join(&file)).unwrap();
        folder.write(&file, &text);
        let (command, _) = text.strip_prefix("// cuda100 ").unwrap().split_once("RIGHT:").unwrap();
        let ran = folder.xtask(&command.split_whitespace().collect::<Vec<_>>());
        let output = ran.stdout + &ran.stderr;
        if ran.code != code || !output.contains(words) {
            wrong.push(format!("{file}: wanted {code} and `{words}`, got {}:\n{output}", ran.code));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
