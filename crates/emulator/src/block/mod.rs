//! One worker's state while it runs blocks, one after another. Each submodule handles one kind of event.

mod access;
mod alignment;
mod barrier;
mod bounds;
mod calls;
mod findings;
mod grid;
mod hopper;
mod in_flight;
mod intent;
mod overlap;
mod progress;
mod races;
mod read_only;
mod route;
mod scheduler;
mod shared;
mod stop;
mod texture;
mod unset;
mod warp;

use hardware::{Dim3, WARP_SIZE};

use self::{calls::Frame, findings::Log, progress::Poll, shared::SharedArray, unset::UnsetLocals};
pub use self::{calls::LocalArray, findings::Findings, progress::Effect};
use crate::{
    abi::{Access, Barrier, Builtin, Caller},
    counters::Counters,
    pass::Pass,
    race::{Histories, Order},
    region::Region,
    sites::{ROOT, SiteId, Sites},
    warp_call::WarpCall,
};

/// Whether the running thread goes on, or control returns to the scheduler.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Flow {
    #[default]
    Continue,
    Switch,
}

#[derive(Clone, Copy, Default)]
enum Status {
    #[default]
    Ready,
    /// Has had its share of time, and runs again after the other warps.
    Preempted,
    AtBarrier {
        kind: Barrier,
        predicate: bool,
        site: SiteId,
    },
    AtWarpCall {
        call: WarpCall,
        site: SiteId,
    },
    /// At a barrier that has phases.
    AtPhase {
        awaited: hopper::Awaited,
        site: SiteId,
    },
    /// Reached the kernel's closing brace.
    Finished,
    /// Left by a `return` statement.
    Returned {
        site: SiteId,
    },
    /// Stopped before it could do harm.
    Killed,
}

#[derive(Default)]
struct Thread {
    index: [u32; 3],
    status: Status,
    frames: Vec<Frame>,
    /// Each with the number of frames that its function had.
    locals: Vec<(usize, LocalArray)>,
    unset: UnsetLocals,
    in_flight: Vec<in_flight::Transfer>,
    products: hopper::Products,
    /// Its latest arrivals at a named barrier, and at its cluster's.
    tickets: [hopper::Awaited; 2],
    /// It has been woken from a wait that is to be tried again.
    must_ask_again: bool,
    /// It may have started before the launches ahead of it ended, and has not yet waited for them.
    is_early: bool,
    returning_at: Option<SiteId>,
    /// The result of the call at which the thread waited.
    answer: u64,
    /// The addresses and sites of the latest plain reads, in rotation.
    plain_reads: [(u64, SiteId); 4],
    plain_read_count: u8,
    loop_turns: u32,
    poll: Poll,
    accesses: u64,
}

impl Thread {
    #[inline(always)]
    fn remember_plain_read(&mut self, address: u64, site: SiteId) {
        self.plain_read_count = self.plain_read_count.wrapping_add(1);
        self.plain_reads[usize::from(self.plain_read_count) % self.plain_reads.len()] = (address, site);
    }
}

pub struct Block<'a> {
    pass: &'a Pass<'a>,
    index: usize,
    /// Its place among the blocks of this pass, by which the record of an access names it.
    slot: u32,
    /// By [`Builtin`].
    builtins: [[u32; 3]; 5],
    has_read_block_index: bool,
    /// The result of the latest texture read.
    pub texel: [u32; 4],
    threads: Vec<Thread>,
    /// The running thread, the calls that it is inside, and the low end of its stack.
    current: usize,
    context: SiteId,
    stack_low: u64,
    /// After a thread is killed, what it would have done is missing, and complaints about that would mislead.
    has_casualty: bool,
    progress: progress::Progress,
    regions: Vec<Region>,
    /// By region.
    histories: Vec<Histories>,
    shared: Vec<SharedArray>,
    background: hopper::Background,
    cluster: Option<hopper::Cluster>,
    wide_accesses: Vec<alignment::WideAccess>,
    racing_write: Option<races::RacingWrite>,
    routes: route::Routes,
    sites: Sites,
    order: Order,
    counters: Counters,
    log: Log,
}

pub fn triple(dim: Dim3) -> [u32; 3] {
    dim.to_array().map(|axis| axis as u32)
}

fn threads_of(shape: Dim3) -> Vec<Thread> {
    (0..shape.count()).map(|it| Thread { index: triple(shape.position(it)), ..Thread::default() }).collect()
}

impl<'a> Block<'a> {
    pub fn new(pass: &'a Pass<'a>) -> Block<'a> {
        let (shape, count) = (pass.launch.block, pass.launch.block.count());
        Block {
            pass,
            index: 0,
            slot: 0,
            has_read_block_index: false,
            builtins: [[0; 3], [0; 3], triple(shape), triple(pass.launch.grid), [pass.is_cooperative.into(); 3]],
            texel: [0; 4],
            threads: threads_of(shape),
            current: 0,
            context: ROOT,
            stack_low: 0,
            has_casualty: false,
            progress: progress::Progress::new(pass.settings.work_per_block, pass.is_optimistic),
            regions: pass.regions.clone(),
            histories: pass.regions.iter().map(|_| Histories::default()).collect(),
            shared: Vec::new(),
            background: hopper::Background::default(),
            cluster: None,
            wide_accesses: Vec::new(),
            racing_write: None,
            routes: route::Routes::default(),
            sites: Sites::new(),
            order: Order::new(count),
            counters: Counters::new(count.div_ceil(WARP_SIZE), &pass.settings),
            log: Log::default(),
        }
    }

    pub fn in_clusters(pass: &'a Pass<'a>, shape: Dim3) -> Block<'a> {
        Block { cluster: Some(hopper::Cluster::new(shape)), ..Block::new(pass) }
    }

    pub fn must_ask_again(&mut self) -> bool {
        std::mem::take(&mut self.thread().must_ask_again)
    }

    pub fn builtin(&mut self, which: Builtin) -> &[u32; 3] {
        self.has_read_block_index |= which == Builtin::BlockIdx;
        &self.builtins[which as usize]
    }

    pub fn answer(&self) -> u64 {
        self.threads[self.current].answer
    }

    #[inline(always)]
    fn thread(&mut self) -> &mut Thread {
        &mut self.threads[self.current]
    }

    /// The site of a call that accesses no memory.
    #[inline(always)]
    fn site(&mut self, caller: Caller) -> SiteId {
        self.sites.intern(self.context, caller, Access::Load)
    }

    fn switch(&mut self, status: Status) -> Flow {
        self.thread().status = status;
        Flow::Switch
    }

    fn kill(&mut self) -> Flow {
        self.has_casualty = true;
        self.switch(Status::Killed)
    }

    fn warps(&self) -> usize {
        self.threads.len().div_ceil(WARP_SIZE)
    }

    fn warp(&self, warp: usize) -> &[Thread] {
        &self.threads[warp * WARP_SIZE..self.threads.len().min((warp + 1) * WARP_SIZE)]
    }

    fn lanes_where(&self, warp: usize, wanted: impl Fn(&Status) -> bool) -> u32 {
        self.warp(warp).iter().enumerate().map(|(lane, thread)| u32::from(wanted(&thread.status)) << lane).sum()
    }
}
