//! What a value depends on, and so how far its sample can be trusted.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Taint(u64);

impl Taint {
    pub const NONE: Taint = Taint(0);
    /// May differ between the threads of a block.
    pub const THREAD: Taint = Taint(0b1111);
    /// Differs between threads, along no axis in particular.
    pub const LANE: Taint = Taint(0b1000);
    pub const BLOCK: Taint = Taint(0b111 << 4);
    /// An argument of the kernel, or the grid's size.
    pub const SIZE: Taint = Taint(1 << 7);
    pub const MEMORY: Taint = Taint(1 << 8);
    /// Set by one arm of a branch, or by a loop that was not followed to its end.
    pub const SAMPLED: Taint = Taint(1 << 9);
    /// From code that the review cannot see.
    pub const OPAQUE: Taint = Taint(1 << 10);
    /// Set in a loop that no compiler could unroll in full.
    pub const RUNTIME: Taint = Taint(1 << 11);
    /// The distance between a warp's lanes depends on a sample.
    pub const SCALED: Taint = Taint(1 << 12);
    /// Compared with a bound, or clamped to one.
    pub const BOUNDED: Taint = Taint(1 << 13);
    /// A `double` only because a literal has no `f`.
    pub const LITERAL: Taint = Taint(1 << 14);
    /// A test that probably picks out one lane.
    pub const RARE: Taint = Taint(1 << 15);
    /// A condition that may hold for only a few of the threads that reach it, whatever the sizes.
    pub const NARROW: Taint = Taint(1 << 16);
    /// An address in dynamic shared memory, by another name than the first that was declared for it.
    pub const ALIAS: Taint = Taint(1 << 63);
    /// With any of these, a number is only one of those that a run might see.
    pub const INEXACT: Taint = Taint(Self::BLOCK.0 | Self::SIZE.0 | Self::MEMORY.0 | Self::SAMPLED.0 | Self::OPAQUE.0);

    /// The first arguments are told apart, so that a finding can name the one that sets a stride.
    pub const NAMED_ARGUMENTS: usize = 23;
    const FIRST_ARGUMENT: usize = 17;
    pub const ARGUMENTS: Taint = Taint(((1 << Self::NAMED_ARGUMENTS) - 1) << Self::FIRST_ARGUMENT);

    pub fn thread(axis: usize) -> Taint {
        Taint(1 << axis)
    }

    pub fn block(axis: usize) -> Taint {
        Taint(1 << (4 + axis))
    }

    pub fn argument(index: usize) -> Taint {
        Taint::SIZE | Taint(if index < Self::NAMED_ARGUMENTS { 1 << (Self::FIRST_ARGUMENT + index) } else { 0 })
    }

    pub fn scaled_by(factor: Taint) -> Taint {
        Taint::SCALED | Taint((factor.0 & Self::ARGUMENTS.0) << Self::NAMED_ARGUMENTS)
    }

    pub fn is_scaled_by(self, argument: usize) -> bool {
        argument < Self::NAMED_ARGUMENTS && self.0 >> (Self::FIRST_ARGUMENT + Self::NAMED_ARGUMENTS + argument) & 1 == 1
    }

    /// What cannot be seen may well be a constant, such as a template's parameter.
    pub fn at_run_time(self) -> Taint {
        if self.has(Taint::OPAQUE) { Taint::NONE } else { Taint::RUNTIME }
    }

    /// Whether it has any of `flags`.
    pub fn has(self, flags: Taint) -> bool {
        self.0 & flags.0 != 0
    }
}

impl BitAnd for Taint {
    type Output = Taint;

    fn bitand(self, other: Taint) -> Taint {
        Taint(self.0 & other.0)
    }
}

impl BitOr for Taint {
    type Output = Taint;

    fn bitor(self, other: Taint) -> Taint {
        Taint(self.0 | other.0)
    }
}

impl BitOrAssign for Taint {
    fn bitor_assign(&mut self, other: Taint) {
        self.0 |= other.0;
    }
}

impl Sub for Taint {
    type Output = Taint;

    fn sub(self, other: Taint) -> Taint {
        Taint(self.0 & !other.0)
    }
}
