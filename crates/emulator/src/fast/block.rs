//! Runs one unchecked block after another.
//!
//! One fiber runs thread after thread. Only when a thread has to wait does it keep that fiber, and the next thread starts
//! another. So a kernel with no barrier and no warp call switches stacks once a block.

use std::{collections::BTreeMap, ffi::CStr, io, ptr};

use hardware::{WARP_SIZE, lanes};

use super::{
    hooks::{CURRENT, with_threads},
    supervisor::Watch,
};
use crate::{
    Launch, Texture,
    abi::{Barrier, Caller, Entry, WarpOp},
    block::triple,
    fibers::Fibers,
    memory::{MARGIN, Mapping},
    outcome::Printed,
    warp_call::{UNDEFINED, WarpCall},
};

/// A warp's lanes, by what they are doing. The rest have ended.
#[derive(Clone, Copy, Default)]
struct Warp {
    ready: u32,
    at_barrier: u32,
    at_call: u32,
}

/// All of a block that the hooks can reach.
pub struct Threads<'a> {
    pub builtins: [[u32; 3]; 4],
    indices: Vec<[u32; 3]>,
    current: usize,
    /// The running thread has had to wait, and so has a fiber of its own.
    has_waited: bool,
    warps: Vec<Warp>,
    calls: Vec<(WarpCall, Caller)>,
    answers: Vec<u64>,
    /// The true predicates at the barrier that is filling; those and all threads at the one that was last released.
    yes_so_far: u64,
    last_barrier: (u64, u64),
    shared: Vec<(u64, Mapping)>,
    texel: [f32; 4],
    printed: Printed,
    index: usize,
    launch: Launch,
    entry: Entry,
    textures: &'a BTreeMap<u64, Texture>,
    watch: &'a Watch,
}

pub struct FastBlock<'a> {
    /// Reached only through [`with_threads`], until the end.
    threads: Box<Threads<'a>>,
    fibers: Fibers,
}

impl<'a> FastBlock<'a> {
    pub fn new(
        launch: Launch,
        textures: &'a BTreeMap<u64, Texture>,
        entry: Entry,
        arguments: u64,
        watch: &'a Watch,
    ) -> io::Result<Self> {
        let count = launch.block.count();
        let no_call = WarpCall { op: WarpOp::Sync, mask: 0, value: 0, operand: 0, width: 0 };
        let threads = Box::new(Threads {
            builtins: [[0; 3], [0; 3], triple(launch.block), triple(launch.grid)],
            indices: (0..count).map(|thread| triple(launch.block.position(thread))).collect(),
            current: 0,
            has_waited: false,
            warps: vec![Warp::default(); count.div_ceil(WARP_SIZE)],
            calls: vec![(no_call, 0); count],
            answers: vec![0; count],
            yes_so_far: 0,
            last_barrier: (0, 0),
            shared: Vec::new(),
            texel: [0.0; 4],
            printed: Printed::default(),
            index: 0,
            launch,
            entry,
            textures,
            watch,
        });
        Ok(FastBlock { threads, fibers: Fibers::new(count, run_threads, arguments)? })
    }

    pub fn run(&mut self, index: usize) {
        let (watch, count, warps) = (self.threads.watch, self.threads.indices.len(), self.threads.warps.len());
        self.threads.index = index;
        self.threads.builtins[1] = triple(self.threads.launch.grid.position(index));
        CURRENT.set(ptr::from_mut(&mut *self.threads).cast());
        watch.during(index, || {
            self.start_threads(count);
            loop {
                (0..warps).for_each(|warp| self.run_warp(warp));
                if !with_threads(|threads| threads.release_barrier()) {
                    break;
                }
            }
        });
    }

    pub fn into_printed(self) -> Printed {
        self.threads.printed
    }

    /// Runs every thread to its end or to its first wait.
    fn start_threads(&mut self, count: usize) {
        let mut next = 0;
        while next < count {
            with_threads(|threads| threads.switch_to(next, false));
            self.fibers.prepare(next);
            if self.fibers.resume(next) {
                return self.fibers.discard(next);
            }
            let waiter = with_threads(|threads| threads.current);
            self.fibers.hand_over(next, waiter);
            next = waiter + 1;
        }
    }

    /// Runs until no lane can go on without the rest of the block.
    #[inline]
    fn run_warp(&mut self, warp: usize) {
        while let ready @ 1.. = with_threads(|threads| threads.take_ready(warp)) {
            for thread in lanes(ready).map(|lane| warp * WARP_SIZE + lane) {
                with_threads(|threads| threads.switch_to(thread, true));
                if self.fibers.resume(thread) {
                    self.fibers.discard(thread);
                }
            }
        }
    }
}

/// What a fiber runs: the current thread and those after it, until one of them has waited.
unsafe extern "C" fn run_threads(arguments: *const u64) {
    let (entry, first, count) = with_threads(|threads| (threads.entry, threads.current, threads.indices.len()));
    for thread in first..count {
        with_threads(|threads| threads.switch_to(thread, false));
        // SAFETY: the launch checked the arguments against the kernel's signature.
        unsafe { entry(arguments) };
        if with_threads(|threads| threads.has_waited) {
            return;
        }
    }
}

impl Threads<'_> {
    #[inline(always)]
    fn switch_to(&mut self, thread: usize, has_waited: bool) {
        (self.current, self.builtins[0], self.has_waited) = (thread, self.indices[thread], has_waited);
    }

    #[inline(always)]
    pub fn arrive_at_barrier(&mut self, predicate: bool) {
        self.warps[self.current / WARP_SIZE].at_barrier |= 1 << (self.current % WARP_SIZE);
        self.yes_so_far += u64::from(predicate);
    }

    #[inline(always)]
    pub fn barrier_answer(&self, kind: Barrier) -> u64 {
        kind.answer(self.last_barrier.0, self.last_barrier.1)
    }

    /// False when no thread was waiting.
    fn release_barrier(&mut self) -> bool {
        let mut waiting = 0;
        for warp in &mut self.warps {
            warp.ready = std::mem::take(&mut warp.at_barrier);
            waiting += u64::from(warp.ready.count_ones());
        }
        self.last_barrier = (std::mem::take(&mut self.yes_so_far), waiting);
        waiting > 0
    }

    #[inline(always)]
    pub fn arrive_at_warp_call(&mut self, call: WarpCall, caller: Caller) {
        self.warps[self.current / WARP_SIZE].at_call |= 1 << (self.current % WARP_SIZE);
        self.calls[self.current] = (call, caller);
    }

    #[inline(always)]
    pub fn warp_answer(&self) -> u64 {
        self.answers[self.current]
    }

    /// The lanes that can run, once the calls whose lanes have all arrived or ended are complete.
    fn take_ready(&mut self, warp: usize) -> u32 {
        let Warp { mut ready, at_barrier, at_call } = self.warps[warp];
        let (first_thread, mut waiting) = (warp * WARP_SIZE, at_call);
        let calls = &self.calls[first_thread..];
        while let Some((call, caller)) = lanes(waiting).next().map(|lane| calls[lane]) {
            let meets = |&lane: &usize| call.meets(&calls[lane].0, caller == calls[lane].1);
            let present: u32 = lanes(waiting).filter(meets).map(|lane| 1 << lane).sum();
            waiting &= !present;
            if call.mask & (at_barrier | at_call) & !present != 0 {
                continue;
            }
            let ballot = lanes(present).map(|lane| u32::from(calls[lane].0.value != 0) << lane).sum();
            for lane in lanes(present) {
                let shuffled =
                    || Some(calls[lane].0.source(lane)).filter(|&from| from < WARP_SIZE && present >> from & 1 == 1);
                let answer = call.vote(present, ballot).or_else(|| shuffled().map(|from| calls[from].0.value));
                self.answers[first_thread + lane] = answer.unwrap_or(UNDEFINED);
            }
            ready |= present;
        }
        if ready == 0 && at_call != 0 {
            // A mask names a lane that will never come.
            self.watch.stray();
        }
        self.warps[warp] = Warp { ready: 0, at_barrier, at_call: at_call & !ready };
        ready
    }

    #[inline(always)]
    pub fn shared(&mut self, key: u64, bytes: usize) -> *mut u8 {
        match self.shared.iter().find(|(known, _)| *known == key) {
            Some((_, array)) => array.start(),
            None => self.add_shared(key, bytes),
        }
    }

    #[cold]
    fn add_shared(&mut self, key: u64, bytes: usize) -> *mut u8 {
        let Ok(array) = Mapping::new(bytes.max(self.launch.shared_bytes), MARGIN) else { self.watch.stray() };
        let start = array.start();
        self.watch.uninterrupted(|| self.shared.push((key, array)));
        start
    }

    pub fn fetch(&mut self, handle: u64, at: [f32; 2]) -> &[f32; 4] {
        let Some(texture) = self.textures.get(&handle) else { self.watch.stray() };
        self.texel = texture.sample(at);
        &self.texel
    }

    pub fn print(&mut self, text: &CStr) {
        self.watch.uninterrupted(|| self.printed.add(self.index, &text.to_string_lossy()));
    }
}
