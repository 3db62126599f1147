//! Day 99: day 98's pass as a single launch, whose blocks wait for each other between its phases.

pub mod phases;

use day098::{
    Decoder, Decoding, Method, Size,
    passes::{self, Pass, Product, shares},
};
use gpu::{DeviceMut, Launch, Module};
use harness::{Ladder, Lesson, Result, Sizes, Step, Steps, steps};

use self::kernels::{BLOCK_SIZE, Way};

gpu::kernels!("persistent");

/// For asking whether a GPU can run these kernels.
pub static MODULE: &Module = &kernels::MODULE;

const TURNS: Way = Way { loads_early: 1, takes_turns: 1 };

pub fn persistent(decoder: &mut Decoder) -> Result<()> {
    each_row(decoder, Way { loads_early: 0, takes_turns: 0 })
}

pub fn early_loads(decoder: &mut Decoder) -> Result<()> {
    each_row(decoder, Way { loads_early: 1, takes_turns: 0 })
}

pub fn turns(decoder: &mut Decoder) -> Result<()> {
    each_row(decoder, TURNS)
}

fn each_row(decoder: &mut Decoder, way: Way) -> Result<()> {
    // SAFETY: it takes no stamps.
    decoder.pass().row_by_row(|pass| unsafe { launch(pass, way, DeviceMut::null()) })
}

/// # Safety
/// The pass has a single row, and `stamps` is null or has room for one more than its phases.
unsafe fn launch(pass: &mut Pass, way: Way, stamps: DeviceMut<i64>) -> Result<()> {
    let (gpu, (model, batch)) = (pass.gpu, pass.arguments());
    let shared_bytes = pass.linear(Product::Contract).fours as usize * size_of::<[f32; 4]>();
    let blocks = shares(gpu).min(gpu.cooperative_blocks(&kernels::MODULE, "whole_pass", BLOCK_SIZE, shared_bytes)?);
    let launch = Launch::new(blocks, BLOCK_SIZE).shared_bytes(shared_bytes).cooperative();
    // SAFETY: a pass keeps it in bounds, the shared memory holds the widest input, and both counters end at 0.
    unsafe {
        let ([], counters) = pass.scratch.take_with_counters::<f32, 0>([], 2)?;
        kernels::whole_pass(gpu, launch, bytemuck::cast(model), bytemuck::cast(batch), way, counters.ptr_mut(), stamps)
    }
}

pub struct OneKernel;

impl Steps for OneKernel {
    type Problem = Decoding;

    const STEPS: &[Step<Method>] = steps![
        graph = Method::graph(passes::overlapped),
        persistent = Method::launches(persistent),
        early_loads = Method::launches(early_loads),
        turns = Method::launches(turns)
    ];
    const SIZES: Sizes<Size> = Sizes { emulator: [1, 100, 128, 1, 301], ..<Decoding as Ladder>::SIZES };

    fn demonstrate(lesson: &mut Lesson) -> Result<()> {
        phases::demonstrate(lesson)
    }
}
