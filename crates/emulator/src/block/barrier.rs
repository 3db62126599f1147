//! `__syncthreads`, its counting forms, and a block's part in a barrier across the grid.

use super::{Block, Flow, Poll, Status, findings::Finding};
use crate::{
    FaultKind,
    abi::{Barrier, Caller, Scope},
    sites::SiteId,
};

impl Block<'_> {
    pub fn arrive_at_barrier(&mut self, kind: Barrier, predicate: bool, caller: Caller) -> Flow {
        let site = self.site(caller);
        if kind == Barrier::Grid && !self.pass.is_cooperative {
            return self.refuse_grid_barrier(site);
        }
        self.switch(Status::AtBarrier { kind, predicate, site })
    }

    pub fn fence(&mut self, scope: Scope) {
        match scope {
            Scope::EarlierLaunches => self.thread().is_early = false,
            _ => self.order.fence(self.current, scope),
        }
    }

    /// Called when no thread can run. None when none is waiting either.
    pub(super) fn release_barrier(&mut self) -> Option<(Barrier, SiteId)> {
        let (mut first, mut agree, mut waiting, mut yes) = (None, true, 0, 0);
        for (index, thread) in self.threads.iter().enumerate() {
            if let Status::AtBarrier { kind, predicate, site } = thread.status {
                agree &= first.get_or_insert((index, site, kind)).1 == site;
                waiting += 1;
                yes += u64::from(predicate);
            }
        }
        let (waiter, site, kind) = first?;
        if (!agree || waiting < self.threads.len() as u64) && !self.has_casualty {
            self.divergence(waiter, site);
        }
        self.counters.at(site).barriers += 1;
        self.order.barrier();
        self.share_the_wait();
        for thread in &mut self.threads {
            if let Status::AtBarrier { kind, .. } = thread.status {
                thread.answer = kind.answer(yes, waiting);
                (thread.status, thread.loop_turns, thread.poll) = (Status::Ready, 0, Poll::default());
            }
        }
        Some((kind, site))
    }

    #[cold]
    fn divergence(&mut self, waiter: usize, site: SiteId) {
        self.report(FaultKind::BarrierDivergence, site, |block| {
            let is_here = |status: Status| matches!(status, Status::AtBarrier { site: at, .. } if at == site);
            let present = block.threads.iter().filter(|thread| is_here(thread.status)).count();
            let absent = block.threads.iter().position(|thread| !is_here(thread.status)).unwrap_or(waiter);
            let (total, other) = (block.threads.len(), block.name(block.index, absent));
            let lead = format!("only {present} of {total} threads reach this barrier: {other}");
            match block.threads[absent].status {
                Status::AtBarrier { site: elsewhere, .. } => {
                    let cure =
                        "move the barrier out of the branch, and give every thread the same number of loop turns";
                    let lines = |site| block.sites.lines(site, block.pass.program);
                    let parting = lines(elsewhere).find(|&line| lines(site).all(|mine| mine != line));
                    Finding::new(format!("{lead} waits at another"), cure)
                        .note(parting.unwrap_or(block.line(elsewhere)), format!("{other} waits here"))
                }
                Status::Returned { site: exit } => {
                    let cure =
                        "guard the loads and stores instead of returning, so that every thread reaches the barrier";
                    let message =
                        format!("{lead} has returned. Newer chips tolerate that; CUDA 10.2 leaves it undefined");
                    Finding::new(message, cure).note(block.line(exit), format!("{other} returns here"))
                }
                _ => Finding::new(
                    format!("{lead} finishes without it. Newer chips tolerate that; CUDA 10.2 leaves it undefined"),
                    "move the barrier out of the branch, and give every thread the same number of loop turns",
                ),
            }
        });
    }
}
