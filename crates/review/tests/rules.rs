//! Each file in `kernels/` says what it should draw: `// finds RULE WORDS` or `// asks WORDS`.

mod support;

use std::fs;

use cuda100_review::{Evidence, Options, RULES, Severity, review};
use support::{review_text, root, try_review};

fn check(text: &str) {
    let report = review_text(text);
    let mut complaints: Vec<String> = report.not_reviewed.iter().map(|part| format!("{part:?}")).collect();
    for (number, line) in (1..).zip(text.lines()) {
        let expected = line.split_once("// finds ").map(|it| it.1.split_once(' ').unwrap_or((it.1, "")));
        let matters = |rule: &str, severity| severity < Severity::Low || expected.is_some_and(|it| it.0 == rule);
        let found: Vec<_> =
            report.findings.iter().filter(|it| it.line == number && matters(it.rule, it.severity)).collect();
        let is_expected = |rule, message: &str| expected.is_some_and(|it| it.0 == rule && message.contains(it.1));
        if found.is_empty() == expected.is_some() || !found.iter().all(|it| is_expected(it.rule, &it.message)) {
            complaints.push(format!(
                "{number}: {line}\n  found {:?}",
                found.iter().map(|it| &it.message).collect::<Vec<_>>()
            ));
        }
        let words = line.split_once("// asks ").map(|it| it.1);
        let asked: Vec<_> = report.open_questions.iter().filter(|it| it.line == number).map(|it| &it.message).collect();
        if asked.is_empty() == words.is_some() || !asked.iter().all(|it| words.is_some_and(|words| it.contains(words)))
        {
            complaints.push(format!("{number}: {line}\n  asked {asked:?}"));
        }
    }
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

#[test]
fn coalescing() {
    check(include_str!("kernels/coalescing.cu"));
}

#[test]
fn guards() {
    check(include_str!("kernels/guards.cu"));
}

#[test]
fn styles() {
    check(include_str!("kernels/styles.cu"));
}

#[test]
fn shared_memory() {
    check(include_str!("kernels/shared.cu"));
}

#[test]
fn resources() {
    check(include_str!("kernels/resources.cu"));
}

#[test]
fn host_code() {
    check(include_str!("kernels/host.cu"));
}

#[test]
fn host_only() {
    check(include_str!("kernels/host_only.cu"));
}

#[test]
fn const_and_restrict_are_asked_for_only_where_they_would_hold() {
    let rules = |text| review_text(text).findings.iter().map(|it| it.rule).collect::<Vec<_>>();
    assert_eq!(rules("__global__ void k(float* a, float* b) { a[0] = b[0]; }"), ["missing-const", "missing-restrict"]);
    assert!(rules("__global__ void k(float* __restrict__ a, const float* __restrict__ b) { a[0] = b[0]; }").is_empty());
    assert!(rules("__global__ void k(float* a) { unseen(a, a[0]); }").is_empty());
    assert!(rules("__global__ void k(int* a, int n) { if (n < 0) a[0] = a[1]; }").is_empty());
}

#[test]
fn the_block_comes_from_the_option_then_the_launch_then_the_bounds() {
    let kernel = "__global__ void __launch_bounds__(512) k(float* a) { a[threadIdx.x] = 0; }";
    let launched = format!("{kernel} void f(float* a) {{ k<<<2, 64>>>(a); }}");
    let block = |text: &str, block: Option<usize>| {
        let report = try_review(text, Options { block: block.map(Into::into), ..Options::default() }).unwrap();
        (report.kernels[0].block[0], report.kernels[0].evidence)
    };
    assert_eq!(block(&launched, Some(96)), (96, Evidence::Configuration));
    assert_eq!(block(&launched, None), (64, Evidence::Source));
    assert_eq!(block(kernel, None), (512, Evidence::Source));
    assert_eq!(block(&kernel.replace("__launch_bounds__(512)", ""), None), (256, Evidence::Inference));
}

#[test]
fn a_newer_chip_has_the_features_and_the_tools_of_its_time() {
    let text = "__global__ void k(double* a) { a[threadIdx.x * 8] = 0; }
__global__ void add(double* a) { atomicAdd(a + threadIdx.x, 1.0); }";
    let nano = review_text(text).to_text();
    let hopper = try_review(text, Options { chip: "sm_90".parse().unwrap(), block: None }).unwrap().to_text();
    assert!(
        nano.contains("unsupported-feature") && nano.contains("nvprof --kernels k ") && !nano.contains("ncu "),
        "{nano}"
    );
    assert!(
        !hopper.contains("unsupported-feature")
            && hopper.contains("ncu --kernel-name k ")
            && !hopper.contains("nvprof"),
        "{hopper}"
    );
}

#[test]
fn a_table_that_is_read_before_it_is_complete_is_a_race() {
    let races = |cells: usize| {
        let text = format!(
            "__global__ void k(int* a) {{ __shared__ int s[{cells}]; s[threadIdx.x] = 0; a[0] = s[a[threadIdx.x]]; }}"
        );
        let report = try_review(&text, Options { block: Some(256.into()), ..Options::default() }).unwrap();
        report.findings.iter().any(|finding| finding.rule == "missing-barrier")
    };
    assert!(races(256));
    assert!(!races(4096), "each thread may have a part of its own");
}

#[test]
fn waste_on_one_buffer_adds_up() {
    let severity = |lines: usize| {
        let strided: String = (0..lines).map(|line| format!("a[threadIdx.x * 2 + {line} * n] = 0;\n")).collect();
        let text =
            format!("__global__ void k(float* a, float* b, int n) {{ {} {strided} }}", "b[threadIdx.x] = 0;".repeat(8));
        review_text(&text).findings[0].severity
    };
    assert_eq!((severity(1), severity(8)), (Severity::Medium, Severity::High));
}

#[test]
fn the_first_round_of_a_search_is_not_high() {
    let report = review_text(
        "__global__ void k(const int* keys, int n) {
           for (int at = threadIdx.x * 64; at < n;) at += keys[at];
         }",
    );
    assert_eq!((report.findings[0].severity, report.open_questions.len()), (Severity::Medium, 1));
}

#[test]
fn the_probe_for_a_missing_guard_has_a_spare_thread() {
    let text =
        review_text("__global__ void k(int* a, int n) { a[blockIdx.x * blockDim.x + threadIdx.x] = n; }").to_text();
    assert!(text.contains("--grid 1 --block 256 -- 255 255\n"), "{text}");
}

#[test]
fn a_kernel_that_never_asks_which_thread_it_is_gets_one() {
    assert!(review_text("__global__ void reset(int* a) { *a = 0; }").to_text().contains("--grid 1 --block 1 "));
}

#[test]
fn no_probe_is_suggested_that_could_not_fill_its_buffers() {
    let probes = |parameter| {
        review_text(&format!("struct S {{ int* p; }}; __global__ void k({parameter}) {{}}"))
            .to_text()
            .contains("xtask probe")
    };
    assert_eq!(["S s", "int* row", "S* s", "int** rows", "Unseen it"].map(probes), [true, true, false, false, false]);
}

#[test]
fn only_a_yardstick_may_use_what_the_nano_lacks() {
    let text = "#include <cub/cub.cuh>\nvoid sum() { k<<<1, 32>>>(); }\nEXPORT_TO_RUST(sum)";
    let count = |path: &str| review(&[path.to_owned()], &[(path, text)], Options::default()).unwrap().findings.len();
    assert_eq!((count("day001/src/cub.cu"), count("day001/src/sum.cu")), (0, 1));
}

#[test]
fn the_manual_has_one_row_for_each_rule() {
    let manual = fs::read_to_string(root().join("docs/review.md")).unwrap();
    for rule in RULES {
        assert_eq!(manual.matches(&format!("\n| `{}` |", rule.name)).count(), 1, "{}", rule.name);
    }
}
