//! Hopper's copy engine, `wgmma` and clusters: their layouts against a real GPU's, and the mistakes that they allow.

use std::process::ExitCode;

use conformance::hopper::{self as kernels, *};
use gpu::{Backend, DeviceMut, DevicePtr, FaultKind, Faults, Gpu, Half, Launch, Swizzle, TensorMap};
use harness::{Result, Source, bail, ensure, expect_equal, worst_error};
use testkit::{expect_fault, on_emulator, on_gpu, trial};

/// Each case's digest on an H100. A trial that fails on a GPU prints the row that it found.
const TABLE: &str = include_str!("../kernels/hopper.tsv");
const SWIZZLES: [Swizzle; 4] = [Swizzle::None, Swizzle::Bytes128, Swizzle::Bytes64, Swizzle::Bytes32];

type Product = unsafe fn(&Gpu, Launch, DevicePtr<u32>, u64, DeviceMut<f32>) -> Result<()>;

type Computation = Box<dyn Fn(&Gpu) -> Result<Vec<u32>> + Send + Sync>;

fn main() -> ExitCode {
    let halves: fn(f32) -> u32 = |value| Half::nearest(value).to_bits().into();
    let bfloats: fn(f32) -> u32 = |value| value.to_bits() >> 16;
    let forms: [(_, Product, _); 5] = [
        ("halves", multiply_halves, Some(halves)),
        ("transposed", multiply_transposed, Some(halves)),
        ("from_registers", multiply_from_registers, Some(halves)),
        ("bfloats", multiply_bfloats, Some(bfloats)),
        ("tf32", multiply_tf32, None),
    ];
    let mut trials = Vec::new();
    for (mode, swizzle) in (0..).zip(SWIZZLES) {
        let mut recorded = |name: String, compute: Computation| {
            trials.push(trial(format!("layout/{name}"), move |gpu| expect_recorded(&name, &compute(gpu)?)));
        };
        recorded(format!("box/{swizzle:?}"), Box::new(move |gpu| move_boxes(gpu, swizzle)));
        for (name, kernel, narrow) in forms {
            let words = move || {
                let mut source = Source::new(89);
                let mut whole = || source.below(15) as f32 - 7.0;
                let mut word = || narrow.map(|it| it(whole()) | it(whole()) << 16).unwrap_or_else(|| whole().to_bits());
                (0..OPERAND_BYTES / 2).map(|_| word()).collect::<Vec<_>>()
            };
            let bits =
                move |gpu: &Gpu| Ok(multiply(gpu, kernel, &words(), mode)?.into_iter().map(f32::to_bits).collect());
            recorded(format!("{name}/{swizzle:?}"), Box::new(bits));
        }
    }

    let mistakes = [
        ("reads_before_the_wait", READS_BEFORE_WAIT, FaultKind::Uninitialized, "wgmma.cuh"),
        ("releases_before_the_wait", RELEASES_EARLY, FaultKind::Race, "wait for its wgmmas"),
        ("producer_never_waits", PRODUCER_NEVER_WAITS, FaultKind::BarrierDivergence, "all of its arrivals"),
        ("releases_its_own_block_only", RELEASES_OWN_BLOCK_ONLY, FaultKind::Race, "tma.cuh"),
        ("too_few_bytes", TOO_FEW_BYTES, FaultKind::BarrierDivergence, "was sent 16 bytes more than it expects"),
        ("too_many_bytes", TOO_MANY_BYTES, FaultKind::BarrierDivergence, "expects 16 bytes more than were copied"),
        ("wrong_phase", WRONG_PHASE, FaultKind::Race, "every reader waits at a load's barrier"),
        ("sums_before_the_wait", SUMS_BEFORE_WAIT, FaultKind::Race, "// Too soon."),
        ("a_lane_skips", LANE_SKIPS, FaultKind::BadMask, "whole warp"),
        ("a_warp_skips", WARP_SKIPS, FaultKind::BadMask, "one warp of a warpgroup runs 16 wgmmas"),
        ("no_wgmma_fence", NO_WGMMA_FENCE, FaultKind::Race, "no fence before it"),
        ("no_proxy_fence", NO_PROXY_FENCE, FaultKind::Race, "fence.proxy.async"),
        ("no_wait_for_the_store", NO_WAIT_FOR_STORE, FaultKind::Race, "a block ends while the copy engine"),
        ("overwrites_the_store", OVERWRITES_STORE, FaultKind::Race, "before the wait for it"),
        ("no_barrier_after_init", NO_BARRIER_AFTER_INIT, FaultKind::Race, "after a barrier's `init`"),
        ("a_block_ends_early", ENDS_EARLY, FaultKind::OutOfBounds, "has ended"),
    ];
    trials.extend(mistakes.map(|(name, mistake, kind, words)| {
        on_emulator(format!("faulty/{name}"), move |gpu| {
            match run_pipeline(gpu, mistake).map_err(|it| it.downcast::<Faults>()) {
                Err(Ok(faults)) if faults.contains(kind) && faults.to_string().contains(words) => Ok(()),
                other => bail!("expected `{words}`, and got {other:?}"),
            }
        })
    }));
    trials.extend([
        trial("sound/pipeline", |gpu| run_pipeline(gpu, SOUND)),
        trial("sound/shared_memory_of_the_next_block", |gpu| pass_round(gpu, [2, 6], true)),
        on_emulator("faulty/no_barrier_for_the_cluster", |gpu| {
            expect_fault(pass_round(gpu, [2, 3], false), FaultKind::OutOfBounds)
        }),
        on_emulator("faulty/a_grid_of_partial_clusters", |gpu| {
            expect_fault(pass_round(gpu, [3, 4], true), FaultKind::LaunchLimit)
        }),
        on_gpu("rounding_agrees_to_a_few_ulps", rounding_agrees),
        trial("a_bad_map_is_refused_with_its_rule", |gpu| {
            gpu.require(90)?;
            let refused = TensorMap::new(gpu, gpu.zeros::<f32>(30)?.matrix([5, 6])?, [4, 4], Swizzle::None);
            ensure!(refused.is_err_and(|it| it.to_string().contains("rows must be padded")));
            Ok(())
        }),
    ]);
    testkit::run(trials)
}

fn expect_recorded(name: &str, words: &[u32]) -> Result<()> {
    let digest = words
        .iter()
        .fold(0xcbf2_9ce4_8422_2325, |hash: u64, &word| (hash ^ u64::from(word)).wrapping_mul(0x100_0000_01b3));
    let row = format!("{name}\t{digest:016x}");
    ensure!(TABLE.lines().any(|line| line == row), "hopper.tsv lacks this row:\n{row}");
    Ok(())
}

/// What lands in shared memory and what is stored again, for boxes inside the matrix and over each of its corners.
fn move_boxes(gpu: &Gpu, swizzle: Swizzle) -> Result<Vec<u32>> {
    let (shape, box_shape) = ([21, 44], [16, if swizzle == Swizzle::None { 12 } else { swizzle as usize / 4 }]);
    let (matrix, mut seen) = (gpu.upload(&Source::new(88).words(21 * 44))?, Vec::new());
    for [row, col] in [[2, 4], [-3, -4], [11, 40]] {
        let (stored, mut landed) = (gpu.zeros::<u32>(12 * 20)?, gpu.alloc(box_shape[0] * box_shape[1])?);
        let from = TensorMap::new(gpu, matrix.matrix(shape)?, box_shape, swizzle)?;
        let to = TensorMap::new(gpu, stored.matrix([12, 20])?, box_shape, swizzle)?;
        // SAFETY: the box fits the kernel's array, and `landed` has its size.
        unsafe { move_box(gpu, Launch::new(1, 32), from, to, col, row, 4 * landed.len(), &mut landed) }?;
        seen.extend(landed.download()?.into_iter().chain(stored.download()?));
    }
    Ok(seen)
}

/// The descriptor's two strides differ, so that taking one for the other shows.
fn multiply(gpu: &Gpu, kernel: Product, words: &[u32], swizzle_mode: u64) -> Result<Vec<f32>> {
    let (words, mut sums) = (gpu.upload(words)?, gpu.alloc(128 * SUMS)?);
    let layout = (2048 / 16) << 16 | (1024 / 16) << 32 | swizzle_mode << 62;
    // SAFETY: there are words for both operands, and sums for each thread. These strides stay inside an operand.
    unsafe { kernel(gpu, Launch::new(1, 128), words.ptr(), layout, sums.ptr_mut()) }?;
    sums.download()
}

/// The emulator rounds each sum once, to the nearest. A GPU aligns the terms to the largest, and drops what falls off.
fn rounding_agrees(gpu: &Gpu) -> Result<()> {
    let mut source = Source::new(89);
    let mut half = || u32::from(Half::nearest(source.float(-1.0..1.0)).to_bits());
    let words: Vec<u32> = (0..OPERAND_BYTES / 2).map(|_| half() | half() << 16).collect();
    let (real, emulated) = (
        multiply(gpu, multiply_halves, &words, 1)?,
        multiply(&Gpu::open(Backend::Emulator)?, multiply_halves, &words, 1)?,
    );
    let gaps = real.iter().zip(emulated).map(|(real, emulated)| (real - emulated) / real.abs().max(1.0));
    let worst = worst_error(gaps.map(|gap| f64::from(gap / f32::EPSILON)));
    println!("The widest gap is {worst} ulps of the sum, or of 1 if that is more.");
    ensure!(worst <= 4.0, "the gap is {worst} ulps");
    Ok(())
}

fn run_pipeline(gpu: &Gpu, mistake: usize) -> Result<()> {
    let (k, mut source) = (64 * TURNS, Source::new(90));
    let [a, b] = [128, 64].map(|rows| (0..rows * k).map(|_| source.below(5) as f32 - 2.0).collect::<Vec<_>>());
    let upload = |values: &[f32]| gpu.upload(&values.iter().map(|&it| Half::nearest(it)).collect::<Vec<_>>());
    let buffers = [upload(&a)?, upload(&b)?, gpu.alloc(128 * 64)?];
    let map = |it: usize, shape, rows| TensorMap::new(gpu, buffers[it].matrix(shape)?, [rows, 64], Swizzle::Bytes128);
    let maps = [map(0, [128, k], 64)?, map(1, [64, k], 32)?, map(2, [128, 64], 16)?];
    // SAFETY: the maps have the kernel's boxes.
    unsafe { pipeline(gpu, Launch::new(2, 160), maps[0], maps[1], maps[2], mistake) }?;
    let dots = a.chunks(k).flat_map(|a| b.chunks(k).map(move |b| a.iter().zip(b).map(|(a, b)| a * b).sum()));
    expect_equal(&buffers[2].download()?.into_iter().map(f32::from).collect::<Vec<_>>(), &dots.collect::<Vec<f32>>())
}

fn pass_round(gpu: &Gpu, grid @ [across, down]: [usize; 2], waits: bool) -> Result<()> {
    let words = Source::new(90).words(across * down * 64);
    let mut out = gpu.alloc(words.len())?;
    // SAFETY: each block has 64 words in both buffers.
    unsafe { kernels::pass_round(gpu, Launch::new(grid, 64), &gpu.upload(&words)?, &mut out, waits) }?;
    let next = |block: usize| (block / across / 3 * 3 + (block / across + 1) % 3) * across + block % across;
    expect_equal(
        &out.download()?,
        &(0..words.len()).map(|it| words[next(it / 64) * 64 + 63 - it % 64]).collect::<Vec<_>>(),
    )
}
