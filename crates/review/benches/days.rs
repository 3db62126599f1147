//! The time to review every day, and ten times as much: as ten workspaces, one file or one kernel.

#[path = "../tests/support/mod.rs"]
mod support;

use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use cuda100_review::{Options, review};

fn days(criterion: &mut Criterion) {
    let files: Vec<String> = support::days().into_iter().flat_map(|day| day.1).collect();
    let kernels = include_str!("../tests/kernels/shared.cu");
    for times in [1, 10] {
        let paths: Vec<String> =
            (0..times).flat_map(|copy| files.iter().map(move |file| format!("{copy}:{file}"))).collect();
        criterion.bench_function(&format!("every day x{times}"), |bencher| {
            bencher.iter(|| review(&paths, &support::Workspace, Options::default()).unwrap());
        });
        let text: String = (0..10 * times).map(|copy| kernels.replace("void ", &format!("void copy{copy}_"))).collect();
        criterion.bench_function(&format!("one file x{times}"), |bencher| bencher.iter(|| support::review_text(&text)));
        let text = format!("__global__ void k(float* a) {{\n{}}}", "a[threadIdx.x * 8] = 0;\n".repeat(4000 * times));
        criterion
            .bench_function(&format!("one kernel x{times}"), |bencher| bencher.iter(|| support::review_text(&text)));
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(100)).measurement_time(Duration::from_secs(1));
    targets = days
}
criterion_main!(benches);
