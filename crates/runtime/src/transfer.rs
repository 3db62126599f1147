//! Checks and does copies and fills, of up to three dimensions.

use std::{ops::Range, ptr, slice};

use emulator::Footprint;

use crate::{
    allocations::Kind,
    error::{Code, Failure, Finding, Result},
    guard,
    handles::Handle,
    state::Runtime,
    work::Task,
};

/// `cudaMemcpyKind`, by value.
const DIRECTIONS: [&str; 5] = ["HostToHost", "HostToDevice", "DeviceToHost", "DeviceToDevice", "Default"];
pub const TO_DEVICE: u32 = 1;
pub const TO_HOST: u32 = 2;
pub const INFERRED: u32 = 4;
/// A struct's padding is never written, and is shorter than both this and the struct.
const LEAST_GAP_BYTES: u64 = 16;

/// One end of a copy.
#[derive(Clone, Copy)]
pub struct Side {
    pub address: u64,
    /// The bytes from one row to the next, and from one slice to the next.
    pub pitches: [usize; 2],
    /// The bytes that the compiler knows to lie there, or `usize::MAX`.
    pub room: usize,
}

/// The bytes in a row, the rows in a slice, and the slices.
pub type Extent = [usize; 3];

#[derive(Clone, Copy)]
pub struct Transfer {
    pub to: Side,
    pub from: Side,
    pub extent: Extent,
    pub direction: u32,
}

#[derive(Clone, Copy)]
pub struct Fill {
    pub to: Side,
    pub extent: Extent,
    /// Its first `element_bytes` are repeated.
    pub value: u32,
    pub element_bytes: usize,
}

impl Side {
    pub fn flat(address: u64) -> Side {
        Side::pitched(address, usize::MAX)
    }

    pub fn pitched(address: u64, pitch: usize) -> Side {
        Side { address, pitches: [pitch, 0], room: usize::MAX }
    }

    fn span(self, [row_bytes, rows, slices]: Extent) -> usize {
        let before_last = [(rows - 1).saturating_mul(self.pitches[0]), (slices - 1).saturating_mul(self.pitches[1])];
        before_last.into_iter().fold(row_bytes, usize::saturating_add)
    }

    fn rows(self, [row_bytes, rows, slices]: Extent) -> impl Iterator<Item = Range<u64>> {
        let starts = (0..slices).flat_map(move |z| (0..rows).map(move |y| z * self.pitches[1] + y * self.pitches[0]));
        starts.map(move |start| self.address + start as u64..self.address + (start + row_bytes) as u64)
    }
}

impl Transfer {
    pub fn flat(to: u64, from: u64, bytes: usize, direction: u32) -> Transfer {
        Transfer { to: Side::flat(to), from: Side::flat(from), extent: [bytes, 1, 1], direction }
    }
}

fn check_pitch(side: Side, [row_bytes, ..]: Extent, role: &str, code: Code) -> Result {
    if side.pitches[0] < row_bytes {
        let message = format!("the {role}'s pitch is {} bytes, less than a row's {row_bytes}", side.pitches[0]);
        return Err(code.misuse(message, "give pitches and widths in bytes"));
    }
    Ok(())
}

impl Runtime {
    /// Queues a copy, and waits wherever CUDA promises to.
    pub fn submit_copy(&mut self, copy: Transfer, stream: Handle, is_async: bool) -> Result {
        let Some(stream) = self.submit(stream, Task::Copy(copy))? else { return Ok(()) };
        let [to, from] = [copy.to, copy.from].map(|side| self.kind_at(side.address));
        let is_on_device = |kind: Option<Kind>| kind.is_some_and(Kind::is_on_device_only);
        let is_host_to_host =
            [to, from].iter().all(|kind| matches!(kind, None | Some(Kind::Pinned | Kind::Registered)));
        let waits = if is_async { to.is_none() || is_host_to_host } else { !(is_on_device(to) && is_on_device(from)) };
        if waits { self.wait_for_stream(stream) } else { Ok(()) }
    }

    /// Even cudaMemset waits only for memory that the host can see.
    pub fn submit_fill(&mut self, fill: Fill, stream: Handle, is_async: bool) -> Result {
        let Some(stream) = self.submit(stream, Task::Fill(fill))? else { return Ok(()) };
        let waits = !is_async && self.kind_at(fill.to.address).is_some_and(|kind| !kind.is_on_device_only());
        if waits { self.wait_for_stream(stream) } else { Ok(()) }
    }

    /// None for the program's ordinary, pageable memory.
    fn kind_at(&self, address: u64) -> Option<Kind> {
        self.allocations.holding(address).map(|allocation| allocation.kind)
    }

    pub fn copy(&mut self, copy: &Transfer) -> Result<Footprint> {
        let &Transfer { to, from, extent, .. } = copy;
        if extent.contains(&0) {
            return Ok(Footprint::default());
        }
        check_pitch(to, extent, "destination", Code::InvalidPitchValue)?;
        check_pitch(from, extent, "source", Code::InvalidPitchValue)?;
        self.check_direction(copy)?;
        let [to_kind, from_kind] = [self.admit(to, extent, "destination")?, self.admit(from, extent, "source")?];
        if from_kind == Some(Kind::Device) && !to_kind.is_some_and(Kind::is_on_device_only) {
            self.check_written(from, extent);
        }
        let is_emulated = |kind: Option<Kind>| kind.is_some_and(|kind| kind != Kind::Registered);
        for (to, from) in to.rows(extent).zip(from.rows(extent)) {
            let (target, source, len) = (to.start as *mut u8, from.start as *const u8, extent[0]);
            // SAFETY: the program vouches for its own memory, and a signal reports where it was wrong.
            let done = unsafe {
                match (is_emulated(to_kind), is_emulated(from_kind)) {
                    (true, true) => self.device.copy(to.start, from.start, len),
                    (true, false) => self.device.write(to.start, slice::from_raw_parts(source, len)),
                    (false, true) => self.device.read(from.start, slice::from_raw_parts_mut(target, len)),
                    (false, false) => {
                        ptr::copy(source, target, len);
                        Ok(())
                    }
                }
            };
            self.or_give_up(done);
        }
        if let Some(allocation) = self.allocations.holding_mut(to.address) {
            allocation.last_copy = Some((self.trace.clone(), extent.iter().product()));
        }
        // The driver stages pageable memory, so the host has it back at once.
        let used = |side: Side, kind: Option<Kind>| side.rows(extent).filter(|_| kind.is_some()).collect();
        Ok(Footprint { reads: used(from, from_kind), writes: used(to, to_kind), ..Footprint::default() })
    }

    pub fn fill(&mut self, &Fill { to, extent, value, element_bytes }: &Fill) -> Result<Footprint> {
        if extent.contains(&0) {
            return Ok(Footprint::default());
        }
        check_pitch(to, extent, "destination", Code::InvalidValue)?;
        if self.admit(to, extent, "destination")?.is_none_or(|kind| kind == Kind::Registered) {
            let cure = "pass the pointer that cudaMalloc gave, and not its address; clear host memory with memset";
            let finding = Finding::fault("host-pointer", "this memset is given the host's memory", cure);
            return Err(self.explain_symbol(finding, to.address).returning(Code::InvalidValue));
        }
        let pattern =
            (element_bytes > 1).then(|| value.to_le_bytes()[..element_bytes].repeat(extent[0] / element_bytes));
        for row in to.rows(extent) {
            let done = match &pattern {
                Some(pattern) => self.device.write(row.start, pattern),
                None => self.device.fill(row.start, value as u8, extent[0]),
            };
            self.or_give_up(done);
        }
        Ok(Footprint { writes: to.rows(extent).collect(), ..Footprint::default() })
    }

    fn check_direction(&mut self, copy: &Transfer) -> Result {
        let Some(said) = DIRECTIONS.get(copy.direction as usize) else {
            let message = format!("{} is not a direction of copying", copy.direction);
            return Err(Code::InvalidMemcpyDirection.misuse(message, "the arguments go: to, from, bytes, direction"));
        };
        let said_device = [copy.direction & 1 != 0, copy.direction & 2 != 0];
        let allocations = [copy.to, copy.from].map(|side| self.allocations.holding(side.address));
        let is_wrong = [0, 1].map(|end| match allocations[end] {
            _ if copy.direction == INFERRED => false,
            Some(allocation) => allocation.kind.is_on_device_only() && !said_device[end],
            None => said_device[end] && [copy.to, copy.from][end].address != 0,
        });
        let Some(end) = is_wrong.iter().position(|&is_wrong| is_wrong) else { return Ok(()) };
        let really = allocations[end].map_or("not in any allocation on the device", |it| it.kind.name());
        let message =
            format!("this copy says cudaMemcpy{said}, but its {} is {really}", ["destination", "source"][end]);
        let cure = match is_wrong {
            [true, true] => "the destination comes first: swap the two pointers, or the direction",
            _ => "give the direction that the pointers have; pass a pointer itself, and not its address",
        };
        let finding = Finding::fault("copy-direction", message, cure);
        let finding = finding.notes(allocations.into_iter().flatten().flat_map(|it| it.history()));
        let finding = self.explain_symbol(finding, [copy.to, copy.from][end].address);
        // The direction is then undefined, but a GPU goes by the pointers where it knows them.
        if (0..2).all(|end| !is_wrong[end] || allocations[end].is_some()) {
            self.report(finding);
            return Ok(());
        }
        Err(finding.returning(Code::InvalidValue))
    }

    /// Checks one end, and opens it to the emulator.
    fn admit(&mut self, side: Side, extent: Extent, role: &str) -> Result<Option<Kind>> {
        if side.address == 0 {
            let cure = "allocate it first, and check that the allocation succeeded";
            return Err(Code::InvalidValue.misuse(format!("the {role} is a null pointer"), cure));
        }
        let span = side.span(extent);
        let overrun = |room: usize, history| -> Failure {
            let message = format!("this call covers {span} bytes, but its {role} has only {room}");
            let cure = "use one size, in bytes, for the allocation and the call: the count times sizeof";
            Finding::fault("copy-size", message, cure).notes(history).returning(Code::InvalidValue)
        };
        let Some(allocation) = self.allocations.holding_mut(side.address) else {
            return if span > side.room { Err(overrun(side.room, Vec::new())) } else { Ok(None) };
        };
        if allocation.freed.is_some() {
            let (message, cure) = (format!("the {role} has been freed"), "free it only after its last use");
            let finding = Finding::fault("use-after-free", message, cure).notes(allocation.history());
            return Err(finding.returning(Code::InvalidValue));
        }
        let room = (allocation.range().end - side.address) as usize;
        if span > room {
            return Err(overrun(room, allocation.history()));
        }
        guard::open(allocation);
        Ok(Some(allocation.kind))
    }

    /// Looks for results that were never computed, on their way to the host.
    fn check_written(&mut self, from: Side, extent: Extent) {
        let Some(allocation) = self.allocations.holding(from.address).filter(|_| !self.reporter.has_lost_a_launch)
        else {
            return;
        };
        let gaps: Vec<Range<u64>> =
            from.rows(extent).flat_map(|row| self.device.unwritten(row.start, extent[0]).unwrap_or_default()).collect();
        let (missing, all) =
            (gaps.iter().map(|gap| gap.end - gap.start).sum::<u64>(), extent.iter().product::<usize>());
        let cure = "check that a kernel is given this buffer, and that its grid and its guard cover all of it";
        let least = allocation.element_bytes.map_or(LEAST_GAP_BYTES, |bytes| LEAST_GAP_BYTES.min(bytes as u64));
        let finding = match gaps.iter().find(|gap| gap.end - gap.start >= least) {
            _ if missing == all as u64 => {
                let message = format!("this copy fetches {all} bytes that nothing has written");
                // With no kernel since, it may only be timing the copy.
                let is_warning = allocation.launches_before == self.reporter.summary.launches;
                Finding { is_warning, ..Finding::fault("unwritten-output", message, cure) }
            }
            Some(gap) => {
                let first = gap.start - allocation.start;
                let message = format!(
                    "nothing has written {missing} of the {all} bytes that this copy fetches, from byte {first} on"
                );
                Finding::warning("unwritten-output", message, cure)
            }
            None => return,
        };
        self.report(finding.notes(allocation.history()));
    }

    /// The host's copy of a `__device__` variable looks like a pointer to it, and is none.
    pub fn explain_symbol(&self, finding: Finding, address: u64) -> Finding {
        let Some(variable) = self.symbols.get(&address).and_then(|&at| self.allocations.holding(at)) else {
            return finding;
        };
        let cure = "the host cannot take a device variable's address; use cudaMemcpyToSymbol or cudaGetSymbolAddress";
        Finding { cure: cure.into(), ..finding }.notes(variable.history())
    }
}
