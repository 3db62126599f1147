//! The review of every day, against the lessons and the recorded counts.

mod support;

use std::{fs, path::Path};

use cuda100_review::{Finding, Options, Report, Severity, review_for_chips};
use report::results;
use support::{Score, Workspace, days, root};

/// The steps that are slow or wrong on purpose, each with the rule that its lesson is about. Each has a comment that
/// allows that rule. No other kernel may draw anything high, even with a comment. `teams_*` names a family of kernels.
const SLOW_STEPS: &[(&str, &str, &str)] = &[
    ("day002", "down_columns", "uncoalesced-access"),
    ("day004", "unguarded", "missing-guard"),
    ("day006", "one_pixel", "uncoalesced-access"),
    ("day007", "dealt_columns", "uncoalesced-access"),
    ("day011", "gather", "uncoalesced-access"),
    ("day012", "array_of_structs", "uncoalesced-access"),
    ("day013", "direct", "uncoalesced-access"),
    ("day013", "tiled", "bank-conflict"),
    ("day021", "racy", "missing-barrier"),
    ("day025", "in_global", "hot-atomic"),
    ("day026", "per_thread", "hot-atomic"),
    ("day031", "blelloch", "bank-conflict"),
    ("day032", "direct", "uncoalesced-access"),
    ("day036", "shared_memory", "bank-conflict"),
    ("day037", "path_per_thread", "uncoalesced-access"),
    ("day041", "thread_per_row", "uncoalesced-access"),
    ("day043", "outer_products", "bank-conflict"),
    ("day043", "outer_products", "uncoalesced-access"),
    ("day051", "direct", "uncoalesced-access"),
    ("day051", "staged", "bank-conflict"),
    ("day066", "path_per_thread", "hot-atomic"),
    ("day066", "path_per_thread", "uncoalesced-access"),
    ("day071", "stored_state", "uncoalesced-access"),
    ("day078", "strided", "uncoalesced-access"),
    ("day078", "tiled", "uncoalesced-access"),
    ("day088", "plain_boxes", "bank-conflict"),
    ("day091", "portable", "uncoalesced-access"),
    ("day095", "thread_per_key", "uncoalesced-access"),
    // These are best steps. Only the narrowest teams and tiles, and some sides, draw anything high.
    ("day041", "teams_*", "uncoalesced-access"),
    ("day045", "dot", "uncoalesced-access"),
    ("day046", "packed_*", "bank-conflict"),
    // In these the access is rare, or the review cannot see what makes it sound. The comment in each says which.
    ("day059", "pixels_to_quarter_words", "uncoalesced-access"),
    ("day062", "unite_tiles", "uncoalesced-access"),
    ("day064", "two_frames", "missing-barrier"),
    ("day070", "all_distances", "bank-conflict"),
    ("day070", "screen_chunks", "bank-conflict"),
    ("day070", "search_slices", "bank-conflict"),
    ("day078", "along_memory", "uncoalesced-access"),
    ("day083", "fused_head", "uncoalesced-access"),
    ("day096", "rejection", "divergent-barrier"),
];

/// Each file is reviewed for the chip that its build script names.
fn review_as_built(files: &[String]) -> Report {
    let own_chip = |path: &String| {
        Some((path.clone(), kernel_build::target_of(Path::new(path))?.arch.to_string().parse().unwrap()))
    };
    review_for_chips(files, &Workspace, Options::default(), &files.iter().filter_map(own_chip).collect()).unwrap()
}

/// The course's days, each with its review. A day of your own is in no part, and is not held to these tests.
fn course() -> impl Iterator<Item = (String, Report)> {
    let is_of_course = |day: &(String, _)| {
        let manifest = fs::read_to_string(root().join(&day.0).join("Cargo.toml")).unwrap();
        manifest.lines().any(|line| line.starts_with("part ="))
    };
    let reviewed = |(day, files): (String, Vec<String>)| (day, review_as_built(&files));
    let course: Vec<_> = days().into_iter().filter(is_of_course).collect();
    let is_there = |row: &(&str, _, _)| course.iter().any(|day| day.0 == row.0);
    assert!(SLOW_STEPS.iter().all(is_there), "SLOW_STEPS names a day that is not in the course");
    course.into_iter().map(reviewed)
}

/// Whether it is allowed or not.
fn draws(report: &Report, kernel: &str, rule: &str) -> bool {
    let mut all = report.findings.iter().chain(report.allowed.iter().map(|allowed| &allowed.finding));
    all.any(|finding| finding.rule == rule && finding.kernel.as_deref() == Some(kernel))
}

#[test]
fn every_day_has_kernels_that_are_reviewed() {
    for (day, files) in days() {
        assert!(!review_as_built(&files).kernels.is_empty(), "{day}");
    }
}

#[test]
fn slow_steps_draw_their_lesson_and_the_rest_nothing_high() {
    for (day, report) in course() {
        assert_eq!(report.not_reviewed, [], "{day}");
        let worst = report.findings.first().filter(|finding| finding.severity <= Severity::High);
        assert_eq!(worst, None, "{day}: fix this, or allow it if the step is slow on purpose");

        let slow: Vec<_> = SLOW_STEPS.iter().filter(|row| row.0 == day).collect();
        let covers = |&&(_, kernel, rule): &&(&str, &str, &str), finding: &Finding| {
            let name = finding.kernel.as_deref().unwrap_or_default();
            finding.rule == rule && kernel.strip_suffix('*').map_or(name == kernel, |start| name.starts_with(start))
        };
        for row in &slow {
            assert!(
                report.allowed.iter().any(|allowed| covers(row, &allowed.finding)),
                "{row:?} is not drawn and allowed"
            );
        }
        for finding in report.allowed.iter().map(|it| &it.finding).filter(|finding| finding.severity <= Severity::High)
        {
            assert!(slow.iter().any(|row| covers(row, finding)), "{day}: SLOW_STEPS has no row for {finding:#?}");
        }
    }
}

/// The recorded counts are a whole step's, so a step whose sectors are 50% to 90% used is not scored. Neither is one
/// whose share is low with under two sectors to a request, as a broadcast's or a lone lane's is, nor one with an open
/// question, unless it also has a finding.
#[test]
fn the_memory_rules_agree_with_the_recorded_counts() {
    let mut scores = [Score::default(), Score::default()];
    for (day, report) in course() {
        let recorded = results::load_all(&root().join(&day)).unwrap();
        let ladders = recorded.iter().flat_map(|results| &results.runs).filter_map(|run| run.report.ladders().next());
        for step in
            ladders.flat_map(|ladder| &ladder.steps).filter(|step| report.kernels.iter().any(|it| it.name == step.name))
        {
            let Some(&used) = step.counts.get("used_share") else { continue };
            let total = |end| {
                step.counts
                    .iter()
                    .filter(|it| it.0.starts_with("global_") && it.0.ends_with(end))
                    .map(|it| it.1)
                    .sum::<f64>()
            };
            let is_wasteful = used <= 0.5 && total("_sectors") >= 2.0 * total("_requests");
            let conflicts = step.counts.get("bank_conflicts").is_some_and(|&count| count > 0.0);
            let verdicts = [
                ("uncoalesced-access", "coalesced?", (is_wasteful || used > 0.9).then_some(is_wasteful)),
                (
                    "bank-conflict",
                    "bank conflicts?",
                    step.counts.keys().any(|key| key.starts_with("shared_")).then_some(conflicts),
                ),
            ];
            for (score, (rule, question, is_counted)) in scores.iter_mut().zip(verdicts) {
                let is_open = report
                    .open_questions
                    .iter()
                    .any(|it| it.kernel.as_ref() == Some(&step.name) && it.message.contains(question));
                let is_found = draws(&report, &step.name, rule);
                if let Some(is_counted) = is_counted.filter(|_| is_found || !is_open) {
                    score.add(is_counted, is_found, || format!("{day}: {}", step.name));
                }
            }
        }
    }
    println!("The days\n  uncoalesced-access: {}\n  bank-conflict: {}", scores[0], scores[1]);
    for score in scores {
        let disagreements = score.false_alarms.len() + score.misses.len();
        assert!(score.agreed_positive >= 5 && score.agreed_negative >= 40, "too few steps were scored: {score}");
        assert!(disagreements <= 2 + (score.agreed_positive + score.agreed_negative) / 20, "{score}");
    }
}
