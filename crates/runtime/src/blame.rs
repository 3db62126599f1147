//! Finds the line of host code behind what went wrong in a kernel.

use std::ops::Range;

use emulator::{Diagnostic, Fault, FaultKind, Footprint, Launch, Ranges};
use module::{Kernel, Type};

use crate::{
    allocations::{Allocation, Kind},
    error::{Finding, needs_arch},
    guard,
    state::Runtime,
    trace::Trace,
};

/// How far from a pointer or an allocation an address may be and still be put down to it.
const REACH: u64 = 1 << 28;
/// How much of a buffer is searched for a pointer to the host.
const MOST_SEARCHED_BYTES: usize = 1 << 20;
/// A stencil leaves out a border of this many elements on purpose.
const WIDEST_BORDER: usize = 2;

pub struct Pointer {
    /// Such as `matrix.elements`.
    name: String,
    pub address: u64,
    pub element_bytes: usize,
}

/// A launch's pointers and whole numbers, those inside structs too.
pub struct Arguments<'a> {
    kernel: &'a str,
    pub pointers: Vec<Pointer>,
    counts: Vec<(String, usize)>,
}

impl<'a> Arguments<'a> {
    pub fn read(kernel: &'a Kernel, values: &[Vec<u8>]) -> Arguments<'a> {
        let mut this = Arguments { kernel: &kernel.name, pointers: Vec::new(), counts: Vec::new() };
        kernel.parameters.iter().zip(values).for_each(|(it, bytes)| this.add(it.name.clone(), &it.ty, bytes));
        this
    }

    fn add(&mut self, name: String, ty: &Type, bytes: &[u8]) {
        let number = || bytes.iter().take(ty.bytes()).rev().fold(0, |high, &byte| high << 8 | u64::from(byte));
        let from = |offset: usize| bytes.get(offset..).unwrap_or_default();
        match ty {
            Type::Pointer { to, .. } => {
                self.pointers.push(Pointer { name, address: number(), element_bytes: to.bytes() })
            }
            Type::Int { .. } => self.counts.push((name, number() as usize)),
            Type::Struct { fields, .. } => {
                fields.iter().for_each(|it| self.add(format!("{name}.{}", it.name), &it.ty, from(it.offset)));
            }
            Type::Array { of, len } if matches!(**of, Type::Pointer { .. } | Type::Struct { .. }) => {
                (0..*len).for_each(|index| self.add(format!("{name}[{index}]"), of, from(index * of.bytes())));
            }
            _ => {}
        }
    }

    /// Says so if the kernel takes `bytes` as a number of elements of `allocation`.
    fn counts_elements(&self, bytes: usize, allocation: &Allocation) -> Option<String> {
        let width = self.pointers.iter().find(|it| it.address == allocation.start)?.element_bytes;
        let one = self.counts.iter().find(|it| it.1 == bytes).map(|(name, _)| format!("`{name}`"));
        let mut pairs = self.counts.iter().flat_map(|a| self.counts.iter().map(move |b| (a, b)));
        let product =
            || pairs.find(|(a, b)| a.1.checked_mul(b.1) == Some(bytes)).map(|(a, b)| format!("`{} * {}`", a.0, b.0));
        let count = one.or_else(product).filter(|_| width > 1)?;
        Some(format!("`{}` takes {count} = {bytes} as a count of {width}-byte elements", self.kernel))
    }
}

/// A line of host code that explains a kernel's fault.
type Cause = (Trace, Finding);

impl Runtime {
    /// Adds the host's lines to a kernel's fault, and moves it to the one that is plainly its cause.
    pub fn blame(&mut self, fault: &Fault, mut diagnostic: Diagnostic, arguments: &Arguments<'_>) -> Diagnostic {
        let allocation = fault.address.and_then(|address| self.allocations.near(address, REACH));
        let mut notes = vec![(self.trace.clone(), "launched here".to_owned())];
        notes.extend(allocation.map(Allocation::history).unwrap_or_default());
        if let Some((at, bytes)) =
            allocation.and_then(|it| it.last_copy.clone()).filter(|_| fault.kind == FaultKind::Uninitialized)
        {
            notes.push((at, format!("{bytes} bytes copied here")));
        }
        let cause = match (fault.kind, allocation) {
            (FaultKind::OutOfBounds, Some(allocation)) => misjudged_allocation(allocation, arguments),
            (FaultKind::OutOfBounds, None) => fault.address.and_then(|address| self.host_pointer(address, arguments)),
            (FaultKind::Uninitialized, Some(allocation)) => short_copy(allocation, arguments),
            _ => None,
        };
        if let Some(pitch) = allocation.and_then(|it| it.pitch).filter(|_| fault.kind == FaultKind::OutOfBounds) {
            diagnostic.cure = format!(
                "its pitch of {pitch} counts bytes: row y starts at `(char*)pointer + y * pitch`. Guard x and y too"
            );
        }
        if fault.kind == FaultKind::WarpSpin {
            diagnostic.cure += &format!(". As it stands, {}", needs_arch(70));
        }
        if let Some((at, cause)) = cause
            && let Some(mark) = self.reporter.locator.mark(&at, 0, String::new())
        {
            notes.retain(|(trace, _)| *trace != at);
            notes.extend(cause.notes);
            diagnostic.marks[0].label = std::mem::replace(&mut diagnostic.message, cause.message);
            diagnostic.marks.insert(0, mark);
            (diagnostic.kind, diagnostic.cure) = (cause.kind, cause.cure);
        }
        diagnostic.marks.extend(notes.into_iter().filter_map(|(at, text)| self.reporter.locator.mark(&at, 0, text)));
        diagnostic
    }

    fn host_pointer(&self, address: u64, arguments: &Arguments<'_>) -> Option<Cause> {
        let is_behind = |pointer: u64| {
            address.wrapping_sub(pointer) < REACH
                && self.allocations.near(pointer, REACH).is_none_or(|it| it.kind == Kind::Registered)
                && is_mapped(pointer)
        };
        let cure =
            "a kernel reaches only memory from cudaMalloc, cudaMallocManaged or cudaMallocHost: pass such a copy";
        if let Some(pointer) = arguments.pointers.iter().filter(|it| is_behind(it.address)).max_by_key(|it| it.address)
        {
            let message =
                format!("`{}` is given a pointer to the host's memory as `{}`", arguments.kernel, pointer.name);
            let finding = self.explain_symbol(Finding::fault("host-pointer", message, cure), pointer.address);
            return Some((self.trace.clone(), finding));
        }
        arguments.pointers.iter().filter(|it| it.element_bytes >= size_of::<u64>()).find_map(|pointer| {
            let allocation = self.allocations.holding(pointer.address)?;
            let mut words = vec![0; allocation.len.min(MOST_SEARCHED_BYTES)];
            self.device.read(allocation.start, &mut words).ok()?;
            words.as_chunks().0.iter().find(|&&word| is_behind(u64::from_le_bytes(word)))?;
            let message = format!("the buffer that `{}` takes as `{}` holds a pointer to the host's memory", arguments.kernel, pointer.name);
            let cure = "copying a struct copies its pointers, and not what they point to: make each point to device memory first";
            let at = allocation.last_copy.as_ref().map_or(&self.trace, |(at, _)| at);
            Some((at.clone(), Finding::fault("host-pointer", message, cure).notes(allocation.history())))
        })
    }

    /// Warns of a grid that is `n / block` along an axis, when the last of the n elements is indeed left alone.
    pub fn check_grid(&mut self, shape: Launch, arguments: &Arguments<'_>, footprint: &Footprint) {
        let is_touched = |bytes: Range<u64>| {
            let mut all =
                [&footprint.reads, &footprint.writes, &footprint.atomics].into_iter().flat_map(Ranges::as_slice);
            all.any(|it| it.start < bytes.end && bytes.start < it.end)
        };
        let least_left = if shape.block.count() == shape.block.x { 1 } else { WIDEST_BORDER + 1 };
        let axes = shape.grid.to_array().into_iter().zip(shape.block.to_array());
        let short = axes.flat_map(|axis| arguments.counts.iter().map(move |count| (axis, count))).find(
            |&((blocks, threads), &(_, n))| {
                let is_tail_touched = |pointer: &Pointer| {
                    let allocation =
                        self.allocations.holding(pointer.address).filter(|it| it.start == pointer.address)?;
                    let (end, width) = (allocation.range().end, pointer.element_bytes.max(1));
                    (allocation.len / width)
                        .is_multiple_of(n)
                        .then(|| is_touched(end - width.min(allocation.len) as u64..end))
                };
                let mut tails = arguments.pointers.iter().filter_map(is_tail_touched);
                n / threads == blocks && n % threads >= least_left && tails.next() == Some(false) && !tails.any(|it| it)
            },
        );
        if let Some(((blocks, threads), (name, n))) = short {
            let (kernel, covered) = (arguments.kernel, blocks * threads);
            let message = format!(
                "the grid rounds down: {blocks} blocks of {threads} cover {covered} of `{name}` = {n}, so `{kernel}` \
                 never reaches elements {covered} to {}",
                n - 1
            );
            let cure =
                format!("round up, as in `({name} + {}) / {threads}`, and guard the index in the kernel", threads - 1);
            self.report(Finding::warning("short-grid", message, cure));
        }
    }
}

const IN_BYTES: &str = "CUDA's calls take bytes and a kernel's index counts elements: multiply the count by sizeof";

fn misjudged_allocation(allocation: &Allocation, arguments: &Arguments<'_>) -> Option<Cause> {
    if let Some(freed) = &allocation.freed {
        let message = format!("this frees memory that `{}` uses afterwards", arguments.kernel);
        return Some((freed.clone(), Finding::fault("use-after-free", message, "free it only after its last use")));
    }
    let count = arguments.counts_elements(allocation.len, allocation).filter(|_| allocation.pitch.is_none())?;
    let message = format!("this allocates {} bytes, but {count}", allocation.len);
    Some((allocation.made.clone(), Finding::fault("allocation-size", message, IN_BYTES)))
}

fn short_copy(allocation: &Allocation, arguments: &Arguments<'_>) -> Option<Cause> {
    let (at, bytes) = allocation.last_copy.clone()?;
    let message = format!("this copies {bytes} bytes, but {}", arguments.counts_elements(bytes, allocation)?);
    Some((at, Finding::fault("copy-size", message, IN_BYTES)))
}

fn is_mapped(address: u64) -> bool {
    // SAFETY: an asynchronous msync changes nothing, and fails where there is no memory.
    unsafe { libc::msync(guard::pages_around(address..address).start as *mut _, 1, libc::MS_ASYNC) == 0 }
}
