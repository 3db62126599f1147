//! Runs a function for one block, all its threads in step, and records what it does.
//!
//! Integers are worked out for each thread. What the source leaves open, such as a size, is given a sample, and a
//! [`Taint`] follows the sample wherever it goes, so that a rule can tell what holds for every run. Both arms of an
//! undecided branch are run, and a long loop is followed for its first turns.

mod arithmetic;
mod branch;
mod call;
mod classes;
mod entry;
mod expression;
mod host;
mod intrinsics;
mod lanes;
mod loops;
mod mask;
mod memory;
mod names;
mod statement;
mod taint;
mod templates;
mod trace;
mod types;
mod value;

use std::cell::Cell;

use hardware::Dim3;
use rustc_hash::FxHashMap;

use self::{
    branch::{Exits, Flow},
    call::Callable,
    classes::Class,
    memory::Memory,
    names::{Binding, Scope},
    value::{Contents, Data, Operand, Place},
};
pub use self::{
    lanes::Lanes,
    mask::Mask,
    taint::Taint,
    trace::*,
    types::{Field, Layout, Type},
    value::Value,
};
use crate::{
    source::Location,
    syntax::{Function, Program},
};

/// How much work one run may do. An expression costs 1, and a little more when the block is large.
const FUEL: usize = 2_000_000;
/// What a run may do when its file's fuel is gone.
const RESERVE: usize = 100;
/// More than any chip has.
pub const MOST_SHARED_BYTES: i64 = 256 << 10;
/// How deep the machine's own recursion may go.
const DEPTH: usize = 2_500;

/// A file's program, and the work that all its runs together may still do. That grows only as the file does.
pub struct Unit {
    pub program: Program,
    fuel: Cell<usize>,
}

impl Unit {
    pub fn new(program: Program, tokens: usize) -> Unit {
        Unit { program, fuel: Cell::new(5 * FUEL + 20 * tokens) }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Device,
    /// A quick look with a tiny block, to learn which block the code expects.
    Survey,
    Host,
}

struct Machine<'p> {
    program: &'p Program,
    mode: Mode,
    block: Dim3,
    /// `threadIdx`, `blockIdx`, `blockDim` and `gridDim`, by axis.
    coordinates: [[Value; 3]; 4],
    samples: Samples,
    large_arguments: Taint,
    memory: Memory,
    scope: Scope<'p>,
    /// What each declaration with a life of its own has been found to mean, by its address and its owner's.
    statics: FxHashMap<(usize, u64), Binding>,
    /// What each name outside any function or class has been found to mean.
    globals: FxHashMap<&'p str, Binding>,
    dynamic_shared: Option<RegionId>,
    classes: Vec<Class<'p>>,
    callables: Vec<Callable<'p>>,
    flow: Flow,
    context: Context,
    exits: Exits,
    stack: Vec<&'p Function>,
    /// The type that the running function returns. None for a reference.
    result: Option<Type>,
    site: Site,
    expression: u32,
    call_ids: FxHashMap<(Site, u32), usize>,
    inside_loop: Option<usize>,
    /// The distance between the two sides of the last comparison of constants.
    last_gap: Option<i64>,
    epoch: [u32; 2],
    has_fenced: bool,
    fuel: usize,
    spent: usize,
    depth: usize,
    trace: Trace,
}

/// `block` has from 1 to 1,024 threads.
pub fn run<'p>(unit: &'p Unit, entry: Entry<'p>, block: Dim3, mode: Mode) -> Trace {
    let trace = run_with(unit, entry, block, mode, Samples::default());
    match trace.better_samples {
        better if mode == Mode::Device && better != Samples::default() => run_with(unit, entry, block, mode, better),
        _ => trace,
    }
}

fn run_with<'p>(unit: &'p Unit, entry: Entry<'p>, block: Dim3, mode: Mode, samples: Samples) -> Trace {
    let mut machine = Machine {
        program: &unit.program,
        mode,
        block,
        coordinates: entry::coordinates(block, entry.launch, mode, samples),
        samples,
        large_arguments: Taint::NONE,
        memory: Memory::default(),
        scope: Scope::default(),
        statics: FxHashMap::default(),
        globals: FxHashMap::default(),
        dynamic_shared: None,
        classes: Vec::new(),
        callables: Vec::new(),
        flow: Flow::starting(Mask::first(block.count())),
        context: Context::default(),
        exits: Exits::default(),
        stack: vec![entry.function],
        result: Some(Type::Unknown),
        site: entry.function.at.into(),
        expression: 0,
        call_ids: FxHashMap::default(),
        inside_loop: None,
        last_gap: None,
        epoch: [0; 2],
        has_fenced: false,
        fuel: unit.fuel.get().clamp(RESERVE, FUEL),
        spent: 0,
        depth: 0,
        trace: Trace::default(),
    };
    machine.enter(entry);
    unit.fuel.set(unit.fuel.get().saturating_sub(machine.spent));
    machine.trace.mark_edges();
    machine.trace
}

impl Machine<'_> {
    fn threads(&self) -> usize {
        self.block.count()
    }

    fn site_at(&self, at: Location) -> Site {
        Site { at, ..self.site }
    }

    /// Takes a step into something that may recurse, unless the run has reached a limit.
    fn descend<T>(&mut self, fallback: impl FnOnce() -> T, work: impl FnOnce(&mut Self) -> T) -> T {
        self.spent += 1;
        if self.spent > self.fuel || self.depth > DEPTH {
            const WHY: &str = "it is too long or too deep to follow to its end";
            if self.trace.gaps.last().is_none_or(|gap| gap.1 != WHY) {
                self.trace.gaps.push((self.site, WHY));
            }
            self.spent = self.spent.max(self.fuel);
            return fallback();
        }
        self.depth += 1;
        let outcome = work(self);
        self.depth -= 1;
        outcome
    }

    /// Pays for working out a number for each thread.
    fn pay_for_lanes(&mut self) {
        self.spent += self.threads() / 32;
    }
}
