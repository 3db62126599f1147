//! Day 3: ask the GPU for its limits, and measure the two that it does not tell.

mod chart;
mod roofline;

use gpu::{Buffer, DeviceInfo, Gpu, Launch};
use harness::{Output, Result, Source, Table, ensure, units};

use self::kernels::BLOCK_SIZE;
pub use self::roofline::{Point, Roofline};

gpu::kernels!("roofline");

const SCALE: f32 = 0.999;
const SHIFT: f32 = 0.001;

pub fn attributes(info: &DeviceInfo) -> Table {
    let (count, bytes) = (|count: usize| units::grouped(count as u64), |bytes: usize| units::bytes(bytes as f64));
    let answer = |is_so: bool| if is_so { "yes" } else { "no" }.to_owned();
    let mut table = Table::new("What the device says of itself", ["Attribute", "Value"]);
    for (attribute, value) in [
        ("Compute capability", info.arch.to_string()),
        ("SMs", count(info.sm_count)),
        ("Highest clock", info.clock_hz.map_or("none".to_owned(), |hz| units::figure(hz / 1e6) + " MHz")),
        ("Threads per SM", count(info.threads_per_sm)),
        ("Threads per block", count(info.threads_per_block)),
        ("Registers per block", count(info.registers_per_block)),
        ("Shared memory per block", bytes(info.shared_bytes_per_block)),
        ("L2 cache", bytes(info.l2_bytes)),
        ("Memory", bytes(info.memory_bytes)),
        ("Shares the CPU's memory", answer(info.is_integrated)),
        ("Has a watchdog", answer(info.has_watchdog)),
    ] {
        table.row([attribute.to_owned(), value]);
    }
    table
}

pub fn repeat_multiply_add(
    gpu: &Gpu,
    repeats: usize,
    input: &Buffer<[f32; 4]>,
    output: &mut Buffer<[f32; 4]>,
) -> Result<()> {
    let n = input.len();
    ensure!(output.len() == n, "the buffers must be equally long, and have {n} and {} elements", output.len());
    let launch = Launch::new(n.div_ceil(BLOCK_SIZE), BLOCK_SIZE);
    // SAFETY: both buffers hold n elements, and the kernel guards its index.
    unsafe { kernels::repeat_multiply_add(gpu, launch, input, output, n, repeats, SCALE, SHIFT) }
}

/// Runs the kernel on `n` vectors. A fused multiply-add rounds alike everywhere, so the CPU must get the same bits.
pub fn check(gpu: &Gpu, repeats: usize, n: usize) -> Result<()> {
    let (values, mut output) = (random_vectors(n), gpu.alloc(n)?);
    repeat_multiply_add(gpu, repeats, &gpu.upload(&values)?, &mut output)?;
    let repeat = |value: f32| (0..repeats).fold(value, |value, _| value.mul_add(SCALE, SHIFT));
    Output::vector("out")
        .expect_equal(&output.download()?, &values.iter().map(|four| four.map(repeat)).collect::<Vec<_>>())
}

fn random_vectors(n: usize) -> Vec<[f32; 4]> {
    let mut source = Source::new(3);
    (0..n).map(|_| [(); 4].map(|()| source.float(-1.0..1.0))).collect()
}
