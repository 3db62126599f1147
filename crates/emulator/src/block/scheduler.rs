//! Decides which thread of the block runs next. The order depends on nothing but the kernel and its data.

use hardware::{WARP_SIZE, lanes};

use super::{Block, Poll, Status, triple};
use crate::{
    abi::Barrier,
    fibers::Fibers,
    hooks,
    race::Histories,
    sites::{ROOT, SiteId},
};

/// Why a block stopped running. Only in a cooperative launch or a cluster does it stop before its end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pause {
    /// A thread has had its share of time, and may be waiting for another block.
    Preempted,
    AtGridBarrier(SiteId),
    /// No thread can run until another block of the cluster ends a phase.
    AtPhase,
    Ended,
}

impl Block<'_> {
    pub fn run(&mut self, slot: usize, fibers: &mut Fibers) {
        self.start(slot, fibers);
        self.background = Default::default();
        self.run_threads(fibers);
        self.check_nothing_is_in_flight();
        self.finish();
    }

    pub(super) fn run_threads(&mut self, fibers: &mut Fibers) -> Pause {
        let warps = self.warps();
        while !self.is_halted() {
            for turn in 0..warps {
                self.run_warp(self.pass.order.warps.nth(turn, warps), fibers);
                self.pass.watch_pace(self.slot as usize, self.progress.spent());
            }
            // Threads that were stopped on their way have not failed to reach a barrier.
            if self.is_halted() {
                break;
            }
            let has_woken = self.wake_preempted();
            if has_woken && (self.pass.is_cooperative || self.cluster.is_some()) {
                return Pause::Preempted;
            }
            let has_woken = self.wake_at_phases() || has_woken || self.break_stuck_warp_calls();
            if !has_woken && self.waits_at_a_phase() {
                if self.cluster.is_some() {
                    return Pause::AtPhase;
                }
                self.report_endless_phase();
                break;
            }
            if !has_woken {
                match self.release_barrier() {
                    Some((Barrier::Grid, site)) => return Pause::AtGridBarrier(site),
                    Some(_) => {}
                    None => break,
                }
            }
        }
        Pause::Ended
    }

    pub(super) fn finish(&mut self) {
        self.judge_wide_accesses();
        self.check_warpgroups_kept_together();
        self.tally_work();
    }

    pub(super) fn enter_slot(&mut self, slot: usize) {
        let index = self.pass.blocks.index(slot);
        (self.index, self.slot) = (index, slot as u32);
        self.builtins[1] = triple(self.pass.launch.grid.position(index));
    }

    pub(super) fn start(&mut self, slot: usize, fibers: &mut Fibers) {
        if self.has_casualty || self.cluster.is_some() {
            // The last block's threads may have been left waiting.
            (0..self.threads.len()).for_each(|thread| fibers.discard(thread));
        }
        self.enter_slot(slot);
        self.has_casualty = false;
        self.progress.start_block();
        self.order.start_block(slot);
        self.forget_shared_contents();
        if self.pass.is_optimistic {
            self.histories[..self.pass.regions.len()].iter_mut().for_each(Histories::recycle);
        }
        for thread in &mut self.threads {
            thread.frames.clear();
            thread.locals.clear();
            thread.unset.clear();
            thread.in_flight.clear();
            thread.is_early = self.pass.settings.overlaps;
            (thread.status, thread.returning_at, thread.poll) = (Status::Ready, None, Poll::default());
            (thread.products, thread.tickets, thread.must_ask_again) = Default::default();
            (thread.loop_turns, thread.plain_reads, thread.accesses) = Default::default();
        }
    }

    /// Runs until no lane can go on without the rest of the block.
    fn run_warp(&mut self, warp: usize, fibers: &mut Fibers) {
        while !self.is_halted() {
            let ready = self.lanes_where(warp, |status| matches!(status, Status::Ready));
            if ready == 0 && !self.complete_warp_calls(warp) {
                break;
            }
            for lane in lanes(ready) {
                self.resume(warp * WARP_SIZE + lane, fibers);
            }
        }
        let running = self.lanes_where(warp, |it| {
            matches!(it, Status::Preempted | Status::AtWarpCall { .. } | Status::AtPhase { .. })
        });
        self.counters.retire(self.index, warp, running);
    }

    #[inline]
    fn resume(&mut self, thread: usize, fibers: &mut Fibers) {
        self.current = thread;
        self.builtins[0] = self.threads[thread].index;
        self.context = self.threads[thread].frames.last().map_or(ROOT, |frame| frame.context);
        self.stack_low = fibers.prepare(thread);
        self.progress.charge_switch();
        let has_returned = hooks::lend(self, || fibers.resume(thread));
        self.threads[thread].accesses += std::mem::take(&mut self.progress.accesses);
        self.compare_racing_write();
        self.report_unset_read();
        if has_returned {
            let thread = self.thread();
            thread.status = thread.returning_at.map_or(Status::Finished, |site| Status::Returned { site });
            if self.cluster.is_some() {
                self.leave_cluster();
            }
        } else if !matches!(self.thread().status, Status::Killed) {
            return;
        }
        fibers.discard(thread);
    }

    fn wake_preempted(&mut self) -> bool {
        let preempted = self.threads.iter_mut().filter(|thread| matches!(thread.status, Status::Preempted));
        preempted.map(|thread| thread.status = Status::Ready).count() > 0
    }
}
