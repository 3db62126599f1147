//! cuFFT, as `cufft.h` declares it: plans, and where they say that the signals lie.

mod transform;

use std::slice;

use rustfft::FftDirection;

use self::transform::{Kind, stored, transform};
use super::{
    BAD_SIZE, BAD_TYPE, Status, Statuses, at_least,
    operand::{Axis, Format, Operand},
    routine::Work,
};
use crate::{
    api::Function,
    error::{Code, Finding, Result, null_argument},
    handles::{Handle, Object},
};

const FFT: Statuses = Statuses {
    known: &[
        (Code::InvalidResourceHandle, 1, "CUFFT_INVALID_PLAN"),
        (BAD_TYPE, 3, "CUFFT_INVALID_TYPE"),
        (Code::InvalidValue, 4, "CUFFT_INVALID_VALUE"),
        (BAD_SIZE, 8, "CUFFT_INVALID_SIZE"),
    ],
    otherwise: (6, "CUFFT_EXEC_FAILED"),
};

/// A `cufftType`: its value and name, and what it computes.
type Type = (u32, &'static str, Kind, Format);
const TYPES: [Type; 6] = [
    (0x29, "C2C", Kind::ComplexToComplex, Format::Single),
    (0x2a, "R2C", Kind::RealToComplex, Format::Single),
    (0x2c, "C2R", Kind::ComplexToReal, Format::Single),
    (0x69, "Z2Z", Kind::ComplexToComplex, Format::Double),
    (0x6a, "D2Z", Kind::RealToComplex, Format::Double),
    (0x6c, "Z2D", Kind::ComplexToReal, Format::Double),
];

pub fn functions() -> Vec<Function> {
    exports![
        cufftCreate = create,
        cufftDestroy = destroy,
        cufftSetStream = set_stream,
        cuda100FftPlan = make,
        cuda100FftRun = run
    ]
}

#[derive(Default)]
pub struct Plan {
    stream: Handle,
    /// None between cufftCreate and cufftMakePlan.
    shape: Option<Shape>,
}

impl Object for Plan {
    const NOUN: &'static str = "cuFFT plan";
}

#[derive(Clone)]
struct Shape {
    transform: Type,
    /// The fastest dimension first.
    sizes: Vec<usize>,
    batch: usize,
    /// Of the input and of the output, where the program gives them.
    layouts: [Option<Layout>; 2],
}

/// In elements, real or complex.
#[derive(Clone)]
struct Layout {
    /// The room for each dimension, the fastest first.
    rooms: Vec<usize>,
    stride: usize,
    distance: usize,
}

/// Mirrors `FftLayout` in the header.
#[repr(C)]
struct GivenLayout {
    embed: *const i32,
    stride: i32,
    distance: i32,
}

impl Shape {
    /// `side` is 0 for the input and 1 for the output.
    fn operand(&self, side: usize, address: u64, is_in_place: bool) -> Operand {
        let (.., kind, format) = self.transform;
        let is_real = kind == [Kind::RealToComplex, Kind::ComplexToReal][side];
        let mut counts = self.sizes.clone();
        if !is_real && kind != Kind::ComplexToComplex {
            counts[0] = stored(counts[0]);
        }
        let layout = self.layouts[side].clone().unwrap_or_else(|| {
            let mut rooms = counts.clone();
            if is_real && is_in_place {
                rooms[0] = 2 * stored(rooms[0]);
            }
            Layout { stride: 1, distance: rooms.iter().copied().fold(1, usize::saturating_mul), rooms }
        });
        let parts = if is_real { 1 } else { 2 };
        let (mut axes, mut stride) = (vec![Axis { count: parts, stride: 1 }], parts * layout.stride);
        for (count, room) in counts.into_iter().zip(layout.rooms) {
            axes.push(Axis { count, stride });
            stride = stride.saturating_mul(room);
        }
        axes.push(Axis { count: self.batch, stride: layout.distance.saturating_mul(parts) });
        let cure = "allocate for the plan's sizes times its batch. A row of n real numbers has n / 2 + 1 complex ones, \
                    and needs room for those when it is transformed in place";
        Operand { cure, ..Operand::new(["idata", "odata"][side], address, format, axes) }
    }
}

fn find_type(value: u32) -> Result<Type> {
    let unknown = || BAD_TYPE.misuse(format!("{value} is not a type of transform"), "pass one such as CUFFT_C2C");
    TYPES.into_iter().find(|it| it.0 == value).ok_or_else(unknown)
}

extern "C" fn create(plan: Option<&mut i32>) -> Status {
    FFT.answer(plan, |runtime| Ok(runtime.objects.libraries.plans.add(Plan::default()) as i32))
}

extern "C" fn destroy(plan: i32) -> Status {
    FFT.call(|runtime| runtime.objects.libraries.plans.destroy(plan as Handle, &runtime.trace).map(drop))
}

extern "C" fn set_stream(plan: i32, stream: Handle) -> Status {
    FFT.call(|runtime| runtime.objects.libraries.plans.get(plan as Handle).map(|plan| plan.stream = stream))
}

extern "C" fn make(
    plan: i32,
    rank: i32,
    sizes: *const i32,
    layouts: &[GivenLayout; 2],
    transform: u32,
    batch: i32,
) -> Status {
    FFT.call(|runtime| {
        let plan = runtime.objects.libraries.plans.get(plan as Handle)?;
        if !(1..=3).contains(&rank) {
            return Err(BAD_SIZE.misuse(format!("`rank` is {rank}"), "a transform has 1, 2 or 3 dimensions"));
        }
        let list = |name, values: *const i32, least| -> Result<Vec<usize>> {
            // SAFETY: the program vouches for its own memory, and a signal reports where it was wrong.
            let values = unsafe {
                slice::from_raw_parts(values.as_ref().map(|_| values).ok_or_else(null_argument)?, rank as usize)
            };
            values.iter().rev().map(|&value| at_least(name, value, least, BAD_SIZE)).collect()
        };
        let layout = |&GivenLayout { embed, stride, distance }| -> Result<Option<Layout>> {
            if embed.is_null() {
                return Ok(None);
            }
            let (stride, distance) =
                (at_least("stride", stride, 1, BAD_SIZE)?, at_least("dist", distance, 0, BAD_SIZE)?);
            Ok(Some(Layout { rooms: list("embed", embed, 0)?, stride, distance }))
        };
        let (sizes, batch) = (list("n", sizes, 1)?, at_least("batch", batch, 1, BAD_SIZE)?);
        let layouts = [layout(&layouts[0])?, layout(&layouts[1])?];
        plan.shape = Some(Shape { transform: find_type(transform)?, sizes, batch, layouts });
        Ok(())
    })
}

extern "C" fn run(plan: i32, called: u32, input: u64, output: u64, direction: i32) -> Status {
    FFT.call(|runtime| {
        let (Plan { stream, shape }, (_, name, kind, format)) =
            (runtime.objects.libraries.plans.get(plan as Handle)?, find_type(called)?);
        let unmade = || {
            Code::InvalidResourceHandle.misuse("this plan has no sizes yet", "call cufftMakePlan1d or its kin first")
        };
        let (stream, shape) = (*stream, shape.as_ref().ok_or_else(unmade)?);
        if shape.transform.0 != called {
            let message = format!("cufftExec{name} is given a plan for CUFFT_{}", shape.transform.1);
            // cuFFT itself answers that all is well.
            runtime.report(Finding::fault("bad-call", message, "make one plan for each type of transform"));
            runtime.reporter.has_lost_a_launch = true;
            return Ok(());
        }
        if [input, output].iter().any(|&address| !address.is_multiple_of(2 * format.bytes() as u64)) {
            let message = "the input or the output is not aligned as a complex number is";
            return Err(Code::InvalidValue.misuse(message, "real data must start at an even element"));
        }
        let direction = match direction {
            -1 => FftDirection::Forward,
            1 => FftDirection::Inverse,
            _ => {
                return Err(Code::InvalidValue
                    .misuse(format!("`direction` is {direction}"), "pass CUFFT_FORWARD or CUFFT_INVERSE"));
            }
        };
        let (sizes, is_in_place) = (shape.sizes.clone(), input == output);
        let (input, output) = (shape.operand(0, input, is_in_place), shape.operand(1, output, is_in_place));
        runtime.submit_routine(stream, &format!("cufftExec{name}"), move |work: &mut Work<'_>| {
            let values = work.read(&input)?;
            work.write(&output, transform(kind, &sizes, direction, &values))
        })
    })
}
