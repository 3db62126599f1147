//! One fiber per thread of a block.

use std::{cell::Cell, io, ptr};

use corosensei::{
    Coroutine, CoroutineResult, Yielder,
    stack::{Stack, StackPointer},
};

use crate::{
    abi::Entry,
    stacks::{STACK_BYTES, Stacks},
};

/// A call that leaves less than this is an overflow: there must be room for one more frame, and for the hooks.
pub const STACK_RESERVE: usize = 256 * 1024;

thread_local! {
    static YIELDER: Cell<*const Yielder<(), ()>> = const { Cell::new(ptr::null()) };
}

struct Slot {
    low: StackPointer,
}

// SAFETY: the range is ours alone and aligned. In place of a guard page, every call checks the room that is left.
unsafe impl Stack for Slot {
    fn base(&self) -> StackPointer {
        self.low.saturating_add(STACK_BYTES)
    }

    fn limit(&self) -> StackPointer {
        self.low
    }
}

struct Fiber {
    coroutine: Coroutine<(), (), (), Slot>,
    stack_low: StackPointer,
}

pub struct Fibers {
    _stacks: Stacks,
    /// The last freed is the first reused, so a kernel with no barrier runs all its threads on one warm stack.
    free_stacks: Vec<StackPointer>,
    running: Vec<Option<Fiber>>,
    entry: Entry,
    arguments: u64,
}

impl Fibers {
    pub fn new(threads: usize, entry: Entry, arguments: u64) -> io::Result<Fibers> {
        let stacks = Stacks::new()?;
        let free_stacks = (0..threads).rev().map(|number| stacks.low(number)).collect();
        Ok(Fibers { _stacks: stacks, free_stacks, running: (0..threads).map(|_| None).collect(), entry, arguments })
    }

    /// Gives `thread` a fiber if it has none, and returns the low end of its stack.
    #[inline]
    pub fn prepare(&mut self, thread: usize) -> u64 {
        let (entry, arguments) = (self.entry, self.arguments);
        let fiber = self.running[thread].get_or_insert_with(|| {
            let stack_low = self.free_stacks.pop().expect("there is a stack for every thread");
            let coroutine = Coroutine::with_stack(Slot { low: stack_low }, move |yielder: &Yielder<(), ()>, ()| {
                YIELDER.set(yielder);
                // SAFETY: the launch checked the arguments against the kernel's signature.
                unsafe { entry(arguments as *const u64) }
            });
            Fiber { coroutine, stack_low }
        });
        fiber.stack_low.get() as u64
    }

    /// Runs `thread` until it suspends. True when it has returned instead.
    #[inline]
    pub fn resume(&mut self, thread: usize) -> bool {
        let resumed = self.running[thread].as_mut().map(|fiber| fiber.coroutine.resume(()));
        !matches!(resumed, Some(CoroutineResult::Yield(())))
    }

    #[inline]
    pub fn discard(&mut self, thread: usize) {
        if let Some(mut fiber) = self.running[thread].take() {
            // SAFETY: the frames are a kernel's and the hooks', and own nothing. Unwinding them would cross C++.
            unsafe { fiber.coroutine.force_reset() };
            self.free_stacks.push(fiber.stack_low);
        }
    }
}

impl Drop for Fibers {
    fn drop(&mut self) {
        (0..self.running.len()).for_each(|thread| self.discard(thread));
    }
}

/// Returns from the running fiber to the scheduler, which may never come back.
#[inline]
pub fn suspend() {
    let yielder = YIELDER.get();
    // SAFETY: only hooks call this, on a fiber, and each fiber restores its own yielder whenever it regains control.
    unsafe { (*yielder).suspend(()) };
    YIELDER.set(yielder);
}
