//! Small programs as learners write them, each with its right verdict. `kernels/` has more of each kind.

mod support;

use std::fs;

use cuda100_review::{Options, Report, Severity};
use support::{review_text, root, try_review};

fn case(name: &str, block: Option<&str>) -> Report {
    let text = fs::read_to_string(root().join(format!("crates/review/tests/cases/{name}.cu"))).unwrap();
    let options = Options { block: block.map(|block| block.parse().unwrap()), ..Options::default() };
    let report = try_review(&text, options).unwrap();
    assert_eq!(report.not_reviewed, [], "{name}");
    report
}

/// The messages of a rule's findings, one to a line.
fn said(report: &Report, rule: &str) -> String {
    report.findings.iter().filter(|it| it.rule == rule).map(|it| format!("{}\n", it.message)).collect()
}

#[test]
fn a_grid_that_fits_its_buffer_needs_no_guard_and_is_probed_as_launched() {
    let report = case("exact-grid", None);
    assert_eq!(report.findings, []);
    assert!(report.to_text().contains("--grid 4 --block 256 --shared 1024 -- 1024\n"));
}

#[test]
fn a_grid_that_passes_its_buffer_is_high() {
    let report = review_text(&include_str!("cases/exact-grid.cu").replace("1024", "1000"));
    assert!(report.fails() && said(&report, "missing-guard").contains("24 more threads"));
}

#[test]
fn short_rows_are_blamed_on_the_block() {
    let report = case("byte-rows", Some("16,16"));
    assert!(!report.fails() && said(&report, "uncoalesced-access").contains("row of the block covers only 16 bytes"));
}

#[test]
fn extern_arrays_start_at_one_address() {
    let report = case("extern-alias", Some("64"));
    assert!(report.fails() && said(&report, "shared-alias").contains("same address"));
}

#[test]
fn launches_that_one_check_would_cover_are_one_finding() {
    assert_eq!(said(&case("launch-caller", None), "unchecked-launch").lines().count(), 1);
}

#[test]
fn a_function_may_declare_a_kernel() {
    assert!(case("local-declaration", None).to_text().contains("Passes"));
}

#[test]
fn one_store_races_with_itself() {
    assert!(said(&case("one-place", Some("64")), "missing-barrier").contains("`line`"));
}

#[test]
fn a_launch_through_a_pointer_gives_its_block() {
    assert_eq!(case("pointer-launch", None).kernels[0].block, [32, 16, 1]);
}

#[test]
fn a_sweep_of_sizes_may_allocate() {
    assert_eq!(said(&case("size-sweep", None), "allocation-in-pipeline"), "");
}

#[test]
fn each_instance_has_its_own_shared_memory() {
    assert_eq!(said(&case("template-shared", Some("64")), "missing-barrier"), "");
}

#[test]
fn a_kernel_cannot_use_the_hosts_functions_and_variables() {
    let report = case("host-only", None);
    let message = said(&report, "host-only");
    assert!(report.fails() && ["`std::min`", "`rand`", "`limit`"].iter().all(|it| message.contains(it)), "{message}");
    assert!(!report.to_text().contains("xtask probe"), "it would be refused");
}

#[test]
fn what_the_nano_lacks_comes_with_what_to_use() {
    let report = case("newer-than-nano", None);
    assert!(report.fails() && said(&report, "unsupported-feature").contains("`fmaxf`"));
}

#[test]
fn a_folders_report_folds_repeats_and_puts_a_race_first() {
    let habits = "__global__ void k(float* a, float* b) {
                    a[threadIdx.x * 8] = 0;
                    b[threadIdx.x * 8] = 0;
                  }
                  void f(float* a) { cudaFree(a); }";
    let race = "__global__ void late(int* a) { __shared__ int s[256]; s[threadIdx.x] = 1; *a = s[255 - threadIdx.x]; }";
    let files = [("a.cu", habits), ("b.cu", habits), ("c.cu", habits), ("d.cu", habits), ("z.cu", race)];
    let report = cuda100_review::review(&files.map(|it| it.0.to_owned()), &files, Options::default()).unwrap();
    assert_eq!((report.findings[0].rule, report.findings[0].severity), ("missing-barrier", Severity::High));
    assert_eq!(report.invocations[0].purpose, "`late` in z.cu");
    let text = report.to_text();
    assert_eq!(text.matches("Likewise on line 3.").count(), 4, "{text}");
    assert!(text.contains("unchecked-call, 4 times in 4 files") && !text.contains("unchecked-call at"), "{text}");
}
