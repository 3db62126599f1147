//! Words an access that lies outside every array, and names its likely cause.

use module::Type;

use super::{
    Block, Flow,
    access::Touch,
    findings::{Finding, elements},
};
use crate::{
    FaultKind,
    region::{Region, Space},
};

/// No pointer into real memory is this small.
const NULL_PAGES: u64 = 1 << 24;
/// An unsigned index this close below 2^32 was meant to be negative.
const WRAPPED_REACH: u64 = 1 << 16;

pub const BEFORE_THE_START: &str =
    "the index is below zero, as `i - 1` is for the first element: guard it, as in `if (i > 0)`, or clamp it";

impl Block<'_> {
    #[cold]
    pub(super) fn out_of_bounds(&mut self, touch: Touch) -> Flow {
        self.report(FaultKind::OutOfBounds, touch.site, |block| {
            let (place, cure) = block.place_outside(touch);
            Finding::new(format!("{} {} {place}", block.me(), touch.kind.verb()), cure).touching(touch.address)
        });
        self.kill()
    }

    fn place_outside(&self, touch: Touch) -> (String, &'static str) {
        let arrays = || self.regions.iter().filter(|region| region.space != Space::Private);
        let below_zero = |region: &Region| {
            let index = touch.address.wrapping_sub(region.start) / region.element_bytes.max(1) as u64;
            (1u64 << 32).checked_sub(index).filter(|below| (1..WRAPPED_REACH).contains(below))
        };
        if let Some((region, below)) = arrays().find_map(|region| Some((region, below_zero(region)?))) {
            let index = (1u64 << 32) - below;
            return (
                format!("element {index} of {}, which is -{below} as an unsigned index", region.name),
                BEFORE_THE_START,
            );
        }
        let Some(region) = arrays().find(|region| region.is_near(touch.address)) else {
            return match touch.address {
                ..NULL_PAGES => ("through a null pointer".to_owned(), "pass a buffer that was allocated on the device"),
                _ => (
                    "memory that is far from every buffer".to_owned(),
                    "look for a negative index in an unsigned type, an overflow, or a pointer to host memory",
                ),
            };
        };
        let element = region.element(touch.address);
        if region.space == Space::Freed {
            return (
                format!("{element}, which was freed"),
                "keep the buffer alive until the last kernel that uses it has run",
            );
        }
        if region.holds(touch.address, touch.bytes) {
            let cure = "only the host can write constant memory; use a __device__ variable or a buffer";
            return (format!("{element}, which is constant memory"), cure);
        }
        let width =
            if touch.bytes > region.element_bytes { format!("{} bytes at ", touch.bytes) } else { String::new() };
        let cure = match region.space {
            _ if touch.address < region.start => BEFORE_THE_START,
            Space::Global if self.has_a_pitch_in_bytes(region) => {
                "the pitch counts bytes, and this index counts elements: take a row as `(float*)((char*)base + y * pitch)`"
            }
            Space::Global => "guard the index, as in `if (i < n)`: a grid usually has more threads than elements",
            Space::Shared => "size the array for the block, or for `extern __shared__` pass its bytes at the launch",
            _ => "keep the index below the array's length",
        };
        (format!("{width}{element}, which has {}", elements(region.elements())), cure)
    }

    /// An argument is called a pitch, the buffer is whole rows of that many bytes, and the kernel never counts in bytes.
    fn has_a_pitch_in_bytes(&self, buffer: &Region) -> bool {
        let is_pitch = |(parameter, value): (&module::Parameter, &&[u8])| {
            let bytes = value.iter().rev().fold(0usize, |sum, &byte| sum << 8 | usize::from(byte));
            let is_named_so =
                matches!(parameter.ty, Type::Int { .. }) && parameter.name.to_lowercase().contains("pitch");
            // cudaMallocPitch rounds rows up to a multiple of 256 or more, and a hand-made pitch at least to a sector.
            is_named_so && bytes.is_multiple_of(32) && buffer.len.checked_rem(bytes) == Some(0)
        };
        let counts_bytes = self.kernel_text().any(|line| line.contains("char") || line.contains("sizeof"));
        buffer.element_bytes > 1
            && !counts_bytes
            && self.pass.kernel.parameters.iter().zip(self.pass.values).any(is_pitch)
    }
}
