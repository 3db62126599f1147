//! Launches fixtures for `compare.sh`, which watches them with NVIDIA's tools.

use anyhow::{Context, Result};
use conformance::{approximated, computed, counted, digest, verdicts};
use gpu::{Backend, Gpu};

fn main() -> Result<()> {
    let request = std::env::args().nth(1).context("give `list`, `counted`, `digests`, `values` or a fixture's name")?;
    let open = || Gpu::open(Backend::from_env()?);
    match request.as_str() {
        // An endless loop would hold the GPU.
        "list" => {
            verdicts().filter(|it| it.cell("fault") != "timeout").for_each(|it| println!("{}", it.cell("kernel")))
        }
        "counted" => counted().try_for_each(|fixture| fixture.launch(&open()?))?,
        "digests" => {
            let (gpu, emulator) = (open()?, Gpu::open(Backend::Emulator)?);
            for fixture in computed() {
                let ((words, real), (_, emulated)) = (fixture.compute(&gpu)?, fixture.compute(&emulator)?);
                println!("{}\t{}", fixture.cell("kernel"), digest(&real));
                for t in (0..real.len()).filter(|&t| real[t] != emulated[t]).take(4) {
                    let (name, operands) = (fixture.cell("kernel"), &words[3 * t..][..3]);
                    eprintln!(
                        "{name}: thread {t} with {operands:08x?} gives {:x}, and {:x} emulated",
                        real[t], emulated[t]
                    );
                }
            }
        }
        "values" => {
            let gpu = open()?;
            for fixture in approximated() {
                let results = fixture.compute(&gpu)?.1.into_iter().take(fixture.cell("values").split(' ').count());
                let values: Vec<String> = results.map(|bits| format!("{:?}", f64::from_bits(bits))).collect();
                println!("{}\t{}", fixture.cell("kernel"), values.join(" "));
            }
        }
        name => verdicts().find(|it| it.cell("kernel") == name).context("no such fixture")?.launch(&open()?)?,
    }
    Ok(())
}
