//! Small kernels with known verdicts and counts, which hold the emulator to what a GPU does.

use std::collections::HashMap;

use anyhow::{Context, Result, anyhow};
use gpu::{Buffer, Gpu, Launch, Module, bytes_of};
use harness::Source;
use module::{Description, Type};

gpu::kernels!(cast_only_types = "cast_only_types");
gpu::kernels!(cooperative = "cooperative");
gpu::kernels!(counts = "counts");
gpu::kernels!(faults = "faults");
gpu::kernels!(functions = "functions");
gpu::kernels!(group_faults = "group_faults");
gpu::kernels!(groups = "groups");
gpu::kernels!(halves = "halves");
gpu::kernels!(hopper = "hopper");
gpu::kernels!(integers = "integers");
gpu::kernels!(intrinsics = "intrinsics");
gpu::kernels!(large = "large");
gpu::kernels!(lookalikes = "lookalikes");
gpu::kernels!(matmul = "matmul");
gpu::kernels!(mistakes = "mistakes");
gpu::kernels!(overlapping = "overlapping");
gpu::kernels!(patterns = "patterns");
gpu::kernels!(random = "random");
gpu::kernels!(roundings = "roundings");
gpu::kernels!(signals = "signals");
gpu::kernels!(textures = "textures");
gpu::kernels!(traffic = "traffic");
gpu::kernels!(undefined = "undefined");

/// A row of one of the tables in `kernels/`.
#[derive(Clone)]
pub struct Fixture {
    pub module: &'static Module,
    pub cells: HashMap<&'static str, &'static str>,
}

pub fn table(module: &'static Module, text: &'static str) -> impl Iterator<Item = Fixture> {
    let header: Vec<&str> = text.lines().next().unwrap_or_default().split('\t').collect();
    text.lines()
        .skip(1)
        .map(move |row| Fixture { module, cells: header.iter().copied().zip(row.split('\t')).collect() })
}

/// Rows with a `fault` column.
pub fn verdicts() -> impl Iterator<Item = Fixture> {
    (table(&faults::MODULE, include_str!("../kernels/faults.tsv")))
        .chain(table(&mistakes::MODULE, include_str!("../kernels/mistakes.tsv")))
        .chain(table(&lookalikes::MODULE, include_str!("../kernels/lookalikes.tsv")))
        .chain(table(&group_faults::MODULE, include_str!("../kernels/group_faults.tsv")))
        .chain(table(&undefined::MODULE, include_str!("../kernels/undefined.tsv")))
        .chain(table(&signals::MODULE, include_str!("../kernels/signals.tsv")))
        .chain(casts())
}

/// Rows with a column per counter.
pub fn counted() -> impl Iterator<Item = Fixture> {
    table(&counts::MODULE, include_str!("../kernels/counts.tsv"))
        .chain(table(&traffic::MODULE, include_str!("../kernels/traffic.tsv")))
        .chain(casts().filter(|row| row.cell("fault") == "none"))
}

fn casts() -> impl Iterator<Item = Fixture> {
    table(&cast_only_types::MODULE, include_str!("../kernels/cast_only_types.tsv"))
}

/// Rows with a `digest` column.
pub fn computed() -> impl Iterator<Item = Fixture> {
    table(&intrinsics::MODULE, include_str!("../kernels/intrinsics.tsv"))
        .chain(table(&roundings::MODULE, include_str!("../kernels/roundings.tsv")))
        .chain(table(&integers::MODULE, include_str!("../kernels/integers.tsv")))
        .chain(table(&groups::MODULE, include_str!("../kernels/groups.tsv")))
        .chain(table(&random::MODULE, include_str!("../kernels/random.tsv")))
}

/// Rows with the `values` that a GPU's first threads gave, and how far ours may be: `relative` plus `absolute`.
pub fn approximated() -> impl Iterator<Item = Fixture> {
    table(&functions::MODULE, include_str!("../kernels/functions.tsv"))
        .chain(table(&random::MODULE, include_str!("../kernels/normals.tsv")))
}

/// Rows with a texture's settings, a point, and what a GPU read there.
pub fn sampled() -> impl Iterator<Item = Fixture> {
    table(&textures::MODULE, include_str!("../kernels/textures.tsv"))
}

impl Fixture {
    pub fn cell(&self, column: &str) -> &'static str {
        self.cells.get(column).copied().unwrap_or_default()
    }

    pub fn description(&self) -> Result<Description> {
        Ok(serde_json::from_str(self.module.description)?)
    }

    /// Launches a kernel that takes `(T* out, const T* in, int n)`, and waits for it.
    pub fn launch(&self, gpu: &Gpu) -> Result<()> {
        let (name, description) = (self.cell("kernel"), self.description()?);
        let kernel = description.kernels.iter().find(|kernel| kernel.name == name).context("no such kernel")?;
        let (mut buffers, mut arguments, mut source) = (Vec::new(), Vec::new(), Source::new(3));
        for (parameter, word) in kernel.parameters.iter().zip(self.cell("args").split(' ')) {
            let Type::Pointer { to, .. } = &parameter.ty else {
                arguments.push(word.parse::<i32>()?.to_le_bytes().to_vec());
                continue;
            };
            let bytes = word.trim_start_matches("unwritten:").parse::<usize>()? * to.bytes();
            // `Gpu::alloc` poisons what it returns, which would hide it from compute-sanitizer's initcheck.
            let buffer: Buffer<f32> = match word.starts_with("unwritten:") {
                true => gpu.alloc_unpoisoned(bytes / 4)?,
                false => gpu.upload(&source.floats(bytes / 4, 0.0..1.0))?,
            };
            arguments.push(buffer.ptr().address().to_le_bytes().to_vec());
            buffers.push(buffer);
        }
        let [grid, block] =
            ["grid", "block"].map(|column| self.cell(column).parse::<gpu::Dim3>().map_err(|why| anyhow!(why)));
        let launch = Launch::new(grid?, block?).shared_bytes(self.cell("shared").parse().unwrap_or(0));
        // SAFETY: none, for the faulty ones. The emulator stops them, and on a GPU each has a process of its own.
        unsafe { gpu.launch(self.module, name, launch, &arguments.iter().map(Vec::as_slice).collect::<Vec<_>>()) }?;
        gpu.synchronize()
    }

    /// Runs a kernel that `operands.cuh` frames, and returns its inputs and its results.
    pub fn compute(&self, gpu: &Gpu) -> Result<(Vec<u32>, Vec<u64>)> {
        let words = Source::new(5).words(3 * intrinsics::THREADS);
        let (input, output) = (gpu.upload(&words)?, gpu.alloc::<u64>(intrinsics::THREADS)?);
        let (launch, addresses) =
            (Launch::new(intrinsics::THREADS / 256, 256), [input.ptr().address(), output.ptr().address()]);
        // SAFETY: each thread reads three words and writes one result.
        unsafe { gpu.launch(self.module, self.cell("kernel"), launch, &addresses.each_ref().map(bytes_of)) }?;
        Ok((words, output.download()?))
    }
}

pub fn digest(results: &[u64]) -> String {
    let mix = |hash: u64, result: &u64| (hash.rotate_left(29) ^ result).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    format!("{:016x}", results.iter().fold(0, mix))
}
