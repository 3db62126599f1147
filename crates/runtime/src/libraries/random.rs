//! cuRAND's host API, as `curand.h` declares it. It interleaves many subsequences of a generator, here called lanes.
//!
//! The generators are those that kernels use. They are linked into the program, which hands over a function to call them.

use std::{ptr, sync::Arc};

use super::{
    BAD_SIZE, BAD_TYPE, Status, Statuses,
    operand::{Format, Operand},
    routine::Work,
};
use crate::{
    api::Function,
    error::{Code, Result},
    handles::{Handle, Object},
};

const RANDOM: Statuses = Statuses {
    known: &[
        (Code::InvalidResourceHandle, 101, "CURAND_STATUS_NOT_INITIALIZED"),
        (BAD_TYPE, 103, "CURAND_STATUS_TYPE_ERROR"),
        (Code::InvalidValue, 104, "CURAND_STATUS_OUT_OF_RANGE"),
        (BAD_SIZE, 105, "CURAND_STATUS_LENGTH_NOT_MULTIPLE"),
    ],
    otherwise: (202, "CURAND_STATUS_PREEXISTING_FAILURE"),
};
const XORWOW_LANES: u64 = 4096;
const PHILOX_LANES: u64 = 65536;
const PHILOX_TURN: u64 = 4;

pub fn functions() -> Vec<Function> {
    exports![
        cuda100RandomCreate = create,
        cuda100RandomGenerate = generate,
        curandDestroyGenerator = destroy,
        curandSetStream = set_stream,
        curandSetPseudoRandomGeneratorSeed = set_seed,
        curandSetGeneratorOffset = set_offset,
        curandSetGeneratorOrdering = set_ordering,
    ]
}

/// Mirrors `Distribution` in the header.
#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
#[allow(dead_code, reason = "the header makes them")]
enum Distribution {
    Bits,
    Uniform,
    Normal,
    LogNormal,
}

/// Mirrors `Request` in the header.
#[repr(C)]
#[derive(Clone, Copy)]
struct Request {
    distribution: Distribution,
    is_double: bool,
    mean: f64,
    deviation: f64,
}

/// Draws `count` numbers from a lane, after skipping some of its 32-bit words.
type Draw = extern "C" fn(request: &Request, seed: u64, lane: u64, skipped: u64, numbers: *mut f64, count: usize);

#[derive(Clone)]
pub struct Generator {
    draw: Draw,
    is_philox: bool,
    is_on_host: bool,
    stream: Handle,
    seed: u64,
    /// Where a new seed's sequence would start. cuRAND adds 1 to it for each turn, however many words that takes.
    offset: u64,
    /// The turns that the lanes have finished, and the numbers given of the next.
    turns: u64,
    given: u64,
    /// The words that each lane's finished turns have used, which depends on what it was asked for.
    used: Arc<[u64]>,
}

impl Object for Generator {
    const NOUN: &'static str = "cuRAND generator";
}

impl Request {
    fn is_in_pairs(&self) -> bool {
        matches!(self.distribution, Distribution::Normal | Distribution::LogNormal)
    }

    fn words_per_number(&self) -> u64 {
        1 + u64::from(self.is_double)
    }

    fn format(&self) -> Format {
        match self.distribution {
            Distribution::Bits => Format::Unsigned,
            _ if self.is_double => Format::Double,
            _ => Format::Single,
        }
    }
}

/// How many of the first `turns` fall to `lane`.
fn turns_of(lane: u64, turns: u64, lanes: u64) -> u64 {
    turns / lanes + u64::from(lane < turns % lanes)
}

impl Generator {
    fn lanes(&self) -> u64 {
        if self.is_philox { PHILOX_LANES } else { XORWOW_LANES }
    }

    /// How many numbers a lane gives before the next has its turn.
    fn turn(&self, request: &Request) -> u64 {
        if self.is_philox { PHILOX_TURN } else { 1 + u64::from(request.is_in_pairs()) }
    }

    /// An offset counts words, whatever is drawn next.
    fn seek(&mut self, offset: u64) {
        let (lanes, words) = (self.lanes(), if self.is_philox { PHILOX_TURN } else { 1 });
        (self.offset, self.turns, self.given) = (offset, offset / words, offset % words);
        self.used = (0..lanes).map(|lane| turns_of(lane, self.turns, lanes) * words).collect();
    }

    fn advance(&mut self, request: &Request, count: u64) {
        let (lanes, turn, given) = (self.lanes(), self.turn(request), self.given.saturating_add(count));
        let used = Arc::make_mut(&mut self.used);
        for index in 0..lanes.min(given / turn) {
            let words = turns_of(index, given / turn, lanes).wrapping_mul(turn * request.words_per_number());
            let used = &mut used[(self.turns.wrapping_add(index) % lanes) as usize];
            *used = used.wrapping_add(words);
        }
        self.offset = self.offset.wrapping_add(given / turn);
        (self.turns, self.given) = (self.turns.wrapping_add(given / turn), given % turn);
    }

    fn numbers(&self, request: &Request, count: usize) -> Vec<f64> {
        let (lanes, turn, unwanted) = (self.lanes(), self.turn(request) as usize, self.given as usize);
        let turns = (unwanted + count).div_ceil(turn);
        let (mut all, mut drawn) = (vec![0.0; turns * turn], Vec::new());
        for index in 0..lanes.min(turns as u64) {
            let lane = self.turns.wrapping_add(index) % lanes;
            drawn.resize(turns_of(index, turns as u64, lanes) as usize * turn, 0.0);
            (self.draw)(request, self.seed, lane, self.used[lane as usize], drawn.as_mut_ptr(), drawn.len());
            let places = all[index as usize * turn..].chunks_mut(turn).step_by(lanes as usize);
            places.zip(drawn.chunks(turn)).for_each(|(place, numbers)| place.copy_from_slice(numbers));
        }
        let shape = |&number: &f64| match request.distribution {
            Distribution::Normal => request.mean + request.deviation * number,
            Distribution::LogNormal => (request.mean + request.deviation * number).exp(),
            _ => number,
        };
        all[unwanted..][..count].iter().map(shape).collect()
    }
}

extern "C" fn create(
    generator: Option<&mut Handle>,
    kind: u32,
    is_on_host: bool,
    xorwow: Draw,
    philox: Draw,
) -> Status {
    RANDOM.answer(generator, |runtime| {
        let (draw, is_philox) = match kind {
            100 | 101 => (xorwow, false),
            161 => (philox, true),
            121 => runtime.lack("MRG32k3a in cuRAND's host API"),
            141 | 142 => runtime.lack("cuRAND's Mersenne twisters, MTGP32 and MT19937"),
            200..=204 => runtime.lack("cuRAND's quasirandom Sobol generators"),
            _ => {
                return Err(
                    BAD_TYPE.misuse(format!("{kind} is not a type of generator"), "pass CURAND_RNG_PSEUDO_DEFAULT")
                );
            }
        };
        let (stream, seed, offset, turns, given, used) = Default::default();
        let mut generator = Generator { draw, is_philox, is_on_host, stream, seed, offset, turns, given, used };
        generator.seek(0);
        Ok(runtime.objects.libraries.generators.add(generator))
    })
}

extern "C" fn destroy(generator: Handle) -> Status {
    RANDOM.call(|runtime| runtime.objects.libraries.generators.destroy(generator, &runtime.trace).map(drop))
}

fn change(generator: Handle, change: impl FnOnce(&mut Generator)) -> Status {
    RANDOM.call(|runtime| runtime.objects.libraries.generators.get(generator).map(change))
}

extern "C" fn set_stream(generator: Handle, stream: Handle) -> Status {
    change(generator, |generator| generator.stream = stream)
}

extern "C" fn set_seed(generator: Handle, seed: u64) -> Status {
    change(generator, |generator| {
        generator.seed = seed;
        generator.seek(generator.offset);
    })
}

extern "C" fn set_offset(generator: Handle, offset: u64) -> Status {
    change(generator, |generator| generator.seek(offset))
}

/// BEST, DEFAULT and LEGACY are one order, and DYNAMIC promises none.
extern "C" fn set_ordering(generator: Handle, ordering: u32) -> Status {
    RANDOM.call(|runtime| {
        runtime.objects.libraries.generators.get(generator)?;
        match ordering {
            100 | 101 | 103 | 104 => Ok(()),
            102 => runtime.lack("CURAND_ORDERING_PSEUDO_SEEDED"),
            _ => Err(Code::InvalidValue.misuse("this is no ordering of pseudorandom numbers", "leave the default")),
        }
    })
}

extern "C" fn generate(generator: Handle, output: u64, count: usize, request: Request) -> Status {
    let mut for_host = None;
    let status = RANDOM.call(|runtime| -> Result {
        let generator = runtime.objects.libraries.generators.get(generator)?;
        if request.is_in_pairs() && !generator.is_philox && count % 2 == 1 {
            let message = format!("this asks for {count} normal numbers, and they come in pairs");
            return Err(BAD_SIZE.misuse(message, "round the count and the allocation up to an even number"));
        }
        let before = generator.clone();
        generator.advance(&request, count as u64);
        if before.is_on_host {
            for_host = Some(before);
            return Ok(());
        }
        let output = Operand::flat("outputPtr", output, request.format(), count);
        runtime.submit_routine(before.stream, "cuRAND", move |work: &mut Work<'_>| {
            work.admit(&output)?;
            work.write(&output, before.numbers(&request, count))
        })
    });
    if let Some(generator) = for_host {
        let bytes = request.format().encode(&generator.numbers(&request, count));
        // SAFETY: the program vouches for its own memory, and a signal reports where it was wrong.
        unsafe { ptr::copy(bytes.as_ptr(), output as *mut u8, bytes.len()) };
    }
    status
}
