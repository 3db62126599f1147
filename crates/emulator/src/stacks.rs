//! A stack for each thread of a block.

use std::{io, num::NonZero, sync::Mutex};

use hardware::Chip;

use crate::memory::{MARGIN, Mapping};

pub const STACK_BYTES: usize = 512 * 1024;
/// Stacks a power of two apart would all compete for the same cache sets.
const STRIDE: usize = STACK_BYTES + 1024 + 64;

/// Touched pages are worth keeping from one launch to the next.
static SPARE_ARENAS: Mutex<Vec<Mapping>> = Mutex::new(Vec::new());

pub struct Stacks {
    arena: Option<Mapping>,
    start: NonZero<usize>,
}

impl Stacks {
    pub fn new() -> io::Result<Stacks> {
        let spare = SPARE_ARENAS.lock().ok().and_then(|mut spare| spare.pop());
        let arena = spare.map_or_else(|| Mapping::new(Chip::THREADS_PER_BLOCK * STRIDE, MARGIN), Ok)?;
        let start = NonZero::new(arena.start() as usize).ok_or(io::ErrorKind::OutOfMemory)?;
        Ok(Stacks { arena: Some(arena), start })
    }

    /// The low end of one, whose number is below the most threads in a block.
    pub fn low(&self, number: usize) -> NonZero<usize> {
        self.start.saturating_add(number * STRIDE)
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        if let Ok(mut spare) = SPARE_ARENAS.lock() {
            spare.extend(self.arena.take());
        }
    }
}
