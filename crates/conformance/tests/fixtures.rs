//! Every row of the tables in `kernels/`, on the emulator.

use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use conformance::{Fixture, computed, counted, digest, verdicts};
use gpu::{Faults, Gpu};
use testkit::on_emulator;

fn main() -> ExitCode {
    let trial = |kind: &str, fixture: Fixture, check: fn(&Gpu, &Fixture) -> Result<()>| {
        on_emulator(format!("{kind}/{}", fixture.cell("kernel")), move |gpu| check(gpu, &fixture))
    };
    let verdicts = verdicts().map(|fixture| trial("verdict", fixture, gives_its_verdict));
    let counts = counted().map(|fixture| trial("counts", fixture, counts_as_the_hardware_did));
    let results = computed().map(|fixture| trial("result", fixture, computes_as_the_hardware_did));
    testkit::run(verdicts.chain(counts).chain(results))
}

/// Exactly the expected kind, and where the source marks lines, on one of them. It says what the row says it does.
fn gives_its_verdict(gpu: &Gpu, fixture: &Fixture) -> Result<()> {
    let (expected, description) = (fixture.cell("fault"), fixture.description()?);
    let faults: Faults = match fixture.launch(gpu) {
        Ok(()) if expected == "none" => return Ok(()),
        Ok(()) => bail!("expected `{expected}`, and the launch was clean"),
        Err(error) => error.downcast()?,
    };
    let has_marks = description.sources[0].text.contains("// fault\n");
    for fault in &faults.list {
        let is_marked = description.line_text(fault.location).ends_with("// fault");
        ensure!(
            fault.kind.name() == expected && is_marked == has_marks,
            "expected `{expected}` on a marked line:\n{faults}"
        );
    }
    let words = fixture.cell("says");
    ensure!(faults.to_string().contains(words), "expected the words `{words}`:\n{faults}");
    Ok(())
}

fn counts_as_the_hardware_did(gpu: &Gpu, fixture: &Fixture) -> Result<()> {
    fixture.launch(gpu)?;
    let totals = gpu.take_profile().context("no profile")?.totals().to_json();
    let counters =
        fixture.cells.iter().filter(|(column, _)| column.starts_with("global_") || column.starts_with("shared_"));
    let differences: Vec<String> = (counters
        .filter(|(column, measured)| totals[**column].as_u64() != measured.parse().ok()))
    .map(|(column, measured)| format!("{column} is {}, and the hardware counted {measured}", totals[*column]))
    .collect();
    match fixture.cell("differs_because") {
        "" => ensure!(differences.is_empty(), "{}", differences.join("\n")),
        reason => ensure!(!differences.is_empty(), "the counts now agree; remove the excuse `{reason}`"),
    }
    Ok(())
}

fn computes_as_the_hardware_did(gpu: &Gpu, fixture: &Fixture) -> Result<()> {
    let (_, results) = fixture.compute(gpu)?;
    ensure!(
        digest(&results) == fixture.cell("digest"),
        "the results differ; `conformance digests` on a GPU shows where"
    );
    Ok(())
}
