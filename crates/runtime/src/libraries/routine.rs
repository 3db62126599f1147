//! Runs a library's work in its turn, and checks the memory that it is given.

use std::{ops::Range, sync::Arc};

use emulator::Footprint;

use super::operand::Operand;
use crate::{
    allocations::Kind,
    error::{Code, Failure, Finding, Result},
    guard,
    handles::Handle,
    state::Runtime,
    work::Task,
};

pub trait Body: Fn(&mut Work<'_>) -> Result + Send + Sync + 'static {}
impl<F: Fn(&mut Work<'_>) -> Result + Send + Sync + 'static> Body for F {}

/// A call whose arguments have been accepted. A graph may run it many times.
#[derive(Clone)]
pub struct Routine {
    /// Such as `cublasSgemm`.
    pub name: Arc<str>,
    body: Arc<dyn Body>,
}

/// A routine's only way to the device's memory.
pub struct Work<'a> {
    runtime: &'a mut Runtime,
    name: &'a str,
    reads: Vec<Range<u64>>,
    writes: Vec<Range<u64>>,
}

impl Runtime {
    pub(super) fn submit_routine(&mut self, stream: Handle, name: &str, body: impl Body) -> Result {
        self.submit(stream, Task::Library(Routine { name: name.into(), body: Arc::new(body) })).map(drop)
    }

    /// As with a kernel, the host learns of a bad address only when it next waits.
    pub fn run_routine(&mut self, routine: &Routine) -> Footprint {
        self.reporter.summary.launches += 1;
        let mut work = Work { runtime: self, name: &routine.name, reads: Vec::new(), writes: Vec::new() };
        let result = (routine.body)(&mut work);
        let (reads, writes) = (work.reads.into_iter().collect(), work.writes.into_iter().collect());
        if let Err(Failure { code, finding }) = result {
            finding.into_iter().for_each(|finding| self.report(*finding));
            (self.failing, self.reporter.has_lost_a_launch) = (Some(code), true);
        }
        Footprint { reads, writes, ..Footprint::default() }
    }
}

impl Work<'_> {
    /// Its numbers with no gaps, and zeros outside its triangle.
    pub fn read(&mut self, operand: &Operand) -> Result<Vec<f64>> {
        self.admit(operand)?;
        let (mut values, mut bytes) = (vec![0.0; operand.len()], Vec::new());
        for run in operand.runs().filter(|run| !run.places.is_empty()) {
            self.check_written(operand, &run.bytes);
            bytes.resize(run.places.len() * operand.format.bytes(), 0);
            let done = self.runtime.device.read(run.bytes.start, &mut bytes);
            self.runtime.or_give_up(done);
            operand.format.decode(&bytes, &mut values[run.places]);
            self.reads.push(run.bytes);
        }
        if operand.is_reversed {
            values.reverse();
        }
        Ok(values)
    }

    pub fn write(&mut self, operand: &Operand, mut values: Vec<f64>) -> Result {
        self.admit(operand)?;
        if operand.is_reversed {
            values.reverse();
        }
        for run in operand.runs().filter(|run| !run.places.is_empty()) {
            let done = self.runtime.device.write(run.bytes.start, &operand.format.encode(&values[run.places]));
            self.runtime.or_give_up(done);
            self.writes.push(run.bytes);
        }
        Ok(())
    }

    /// On a GPU, some threads would store results while others still read the input.
    pub fn keep_apart(&mut self, output: &Operand, input: &Operand) {
        if output.address == input.address && output.len().min(input.len()) > 1 {
            let message = format!("{} writes `{}` over its own input `{}`", self.name, output.name, input.name);
            self.runtime.report(Finding::fault("race", message, "give the result a buffer of its own"));
        }
    }

    /// Checks where it lies, and opens that memory to the emulator.
    pub fn admit(&mut self, operand: &Operand) -> Result {
        if operand.len() == 0 {
            return Ok(());
        }
        let (call, &Operand { name, address, format, cure, .. }) = (self.name, operand);
        let stop = |code, finding| Err(Failure { code, finding: Some(Box::new(finding)) });
        let Some(allocation) = self.runtime.allocations.holding_mut(address).filter(|it| it.kind != Kind::Registered)
        else {
            let what = if address == 0 { "a null pointer" } else { "the host's memory" };
            let cure = "copy it to memory from cudaMalloc, and pass the pointer that cudaMalloc gave";
            let finding = Finding::fault("host-pointer", format!("{call} is given {what} as `{name}`"), cure);
            return stop(Code::IllegalAddress, self.runtime.explain_symbol(finding, address));
        };
        let (span, room) = (operand.span(), (allocation.range().end - address) as usize);
        let (code, kind, message, cure) = if allocation.freed.is_some() {
            let message = format!("{call} is given freed memory as `{name}`");
            (Code::IllegalAddress, "use-after-free", message, "free it only after its last use")
        } else if span > room {
            let message = format!("{call} takes `{name}` to cover {span} bytes, but it has only {room}");
            (Code::IllegalAddress, "out-of-bounds", message, cure)
        } else if !address.is_multiple_of(format.bytes() as u64) {
            let message = format!("{call} is given `{name}` at an address that is no multiple of {}", format.bytes());
            (Code::MisalignedAddress, "misaligned", message, "add offsets in elements, and not in bytes")
        } else {
            guard::open(allocation);
            return Ok(());
        };
        stop(code, Finding::fault(kind, message, cure).notes(allocation.history()))
    }

    fn check_written(&mut self, operand: &Operand, bytes: &Range<u64>) {
        if self.runtime.reporter.has_lost_a_launch {
            return;
        }
        let gaps = self.runtime.device.unwritten(bytes.start, (bytes.end - bytes.start) as usize).unwrap_or_default();
        let Some(gap) = gaps.first() else { return };
        let (name, element) = (operand.name, gap.start.saturating_sub(operand.address) / operand.format.bytes() as u64);
        let message = format!("{} reads number {element} of `{name}`, which nothing has written", self.name);
        let cure = "fill it first: cudaMalloc does not clear memory, and cuBLAS reads its output too unless beta is 0";
        let history = self.runtime.allocations.holding(operand.address).map(|it| it.history()).unwrap_or_default();
        self.runtime.report(Finding::fault("uninitialized", message, cure).notes(history));
        self.runtime.reporter.has_lost_a_launch = true;
    }
}
