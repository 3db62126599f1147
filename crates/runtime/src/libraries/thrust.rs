//! Lends device memory to Thrust, whose own C++ runs its algorithms on the host.
//!
//! Our `thrust/detail/execution_policy.h` says when a thread enters and leaves an algorithm. Memory is lent only
//! once the algorithm touches it, so that one over the host's memory costs nothing and waits for nothing.

use std::cell::Cell;

use emulator::StreamId;

use crate::{allocations::Kind, api::Function, entry, guard, state::Runtime};

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Outside,
    Inside,
    Borrowing,
}

thread_local! {
    static PLACE: Cell<Place> = const { Cell::new(Place::Outside) };
}

pub fn functions() -> Vec<Function> {
    exports![cuda100EnterThrust = enter, cuda100LeaveThrust = leave]
}

extern "C" fn enter() {
    PLACE.set(Place::Inside);
}

extern "C" fn leave() {
    if PLACE.replace(Place::Outside) == Place::Borrowing {
        entry::with(Runtime::guard_memory);
    }
}

impl Runtime {
    /// The host was stopped at `address`. Says whether that was Thrust, which may now try again.
    pub fn lend_to_thrust(&mut self, address: u64) -> bool {
        let allocation = self
            .allocations
            .holding(address)
            .filter(|it| guard::is_closed(it))
            .filter(|_| PLACE.get() != Place::Outside);
        let Some((start, kind)) = allocation.map(|it| (it.start, it.kind)) else { return false };
        // On a GPU, Thrust queues its kernels on the default stream and waits for them. A kernel's failure stays.
        if PLACE.replace(Place::Borrowing) == Place::Inside {
            if self.sticky.is_none() {
                let _ = self.wait_for_stream(StreamId::DEFAULT);
            }
            if kind != Kind::Device {
                self.guard_memory();
                return true;
            }
        }
        let expected = self.device.expect_unseen_writes(start);
        self.or_give_up(expected);
        self.allocations.holding_mut(start).into_iter().for_each(guard::open);
        true
    }
}
