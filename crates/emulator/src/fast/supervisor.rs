//! Watches the workers that run unchecked code, and stops them when one crashes or never ends.
//!
//! Such a worker cannot be unwound, so it is put to sleep for good, inside a signal handler if need be.

use std::{
    cell::Cell,
    ffi::{c_int, c_void},
    io, mem,
    os::unix::thread::JoinHandleExt,
    ptr,
    sync::{
        OnceLock,
        atomic::{
            AtomicBool, AtomicUsize,
            Ordering::{Acquire, Relaxed, Release, SeqCst},
            compiler_fence,
        },
    },
    thread::{self, JoinHandle},
    time::Duration,
};

use anyhow::{Result, anyhow};

use crate::outcome::Printed;

const SIGNALS: [c_int; 5] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP];
const LOOK_EVERY: Duration = Duration::from_millis(20);
/// Ten seconds. A block that the checks would let finish takes well under one, unchecked.
const LOOKS_THAT_MEAN_ENDLESS: u32 = 500;

static EARLIER_HANDLERS: OnceLock<[libc::sigaction; SIGNALS.len()]> = OnceLock::new();

thread_local! {
    static WATCH: Cell<*const Watch> = const { Cell::new(ptr::null()) };
}

#[derive(Clone, Copy)]
pub struct Stray {
    pub block: usize,
    pub is_endless: bool,
}

/// What one worker shows of itself.
#[derive(Default)]
#[repr(align(128))]
pub struct Watch {
    block: AtomicUsize,
    /// It holds no lock, such as the allocator's.
    may_be_stopped: AtomicBool,
    is_asked_to_stop: AtomicBool,
    is_stopped: AtomicBool,
    is_done: AtomicBool,
}

impl Watch {
    pub fn during(&self, block: usize, run: impl FnOnce()) {
        self.block.store(block, Relaxed);
        self.with_stopping(true, run);
    }

    pub fn uninterrupted(&self, run: impl FnOnce()) {
        self.with_stopping(false, run);
    }

    fn with_stopping(&self, is_allowed: bool, run: impl FnOnce()) {
        self.may_be_stopped.store(is_allowed, Relaxed);
        compiler_fence(SeqCst);
        run();
        compiler_fence(SeqCst);
        self.may_be_stopped.store(!is_allowed, Relaxed);
    }

    /// Gives up the running block, and this worker with it.
    pub fn stray(&self) -> ! {
        self.is_stopped.store(true, Release);
        loop {
            // SAFETY: it only sleeps, which a signal handler may do.
            unsafe { libc::pause() };
        }
    }

    fn is_running(&self) -> bool {
        !self.is_stopped.load(Acquire) && !self.is_done.load(Acquire)
    }
}

type Work<'a> = &'a (dyn Fn(&Watch) -> io::Result<Printed> + Sync);

/// Runs `work` on each of `workers` threads, and calls `tick` now and then.
pub fn run(workers: usize, work: Work<'_>, tick: impl FnMut()) -> Result<(Printed, Option<Stray>)> {
    EARLIER_HANDLERS.get_or_init(install_handlers);
    let watches: Vec<Watch> = (0..workers).map(|_| Watch::default()).collect();
    let supervisor = thread::current();
    let start = |watch: &Watch| {
        WATCH.set(watch);
        let printed = work(watch);
        WATCH.set(ptr::null());
        watch.is_done.store(true, Release);
        supervisor.unpark();
        printed
    };
    // SAFETY: before this function returns, each thread has been joined or sleeps for good.
    let spawned = watches.iter().map(|watch| unsafe { thread::Builder::new().spawn_unchecked(|| start(watch)) });
    // The workers share their blocks, so any that could be started will do them all.
    let handles: Vec<_> = spawned.map_while(Result::ok).collect();
    anyhow::ensure!(!handles.is_empty(), "the system refused to start a thread");

    let stray = wait(&watches, &handles, tick);
    if stray.is_some() {
        stop(&watches, &handles);
    }
    let survivors = handles.into_iter().zip(&watches).filter(|(_, watch)| !watch.is_stopped.load(Acquire));
    let ended: Vec<_> = survivors.map(|(handle, _)| handle.join()).collect();
    let mut printed = Printed::default();
    for result in ended {
        printed.merge(result.map_err(|_| anyhow!("a worker panicked"))??);
    }
    Ok((printed, stray))
}

fn running<'a, T>(watches: &'a [Watch], handles: &'a [JoinHandle<T>]) -> impl Iterator<Item = (usize, &'a Watch)> {
    watches
        .iter()
        .take(handles.len())
        .enumerate()
        .filter(|&(at, watch)| watch.is_running() && !handles[at].is_finished())
}

/// Looks are counted where time could be, so that a process that was paused is not taken for one that hangs.
fn wait<T>(watches: &[Watch], handles: &[JoinHandle<T>], mut tick: impl FnMut()) -> Option<Stray> {
    let mut seen = vec![(0, 0); watches.len()];
    loop {
        let is_over = running(watches, handles).next().is_none();
        let crashed = watches.iter().filter(|watch| watch.is_stopped.load(Acquire));
        let stray =
            crashed.map(|watch| watch.block.load(Relaxed)).min().map(|block| Stray { block, is_endless: false });
        if is_over || stray.is_some() {
            return stray;
        }
        for (worker, watch) in running(watches, handles) {
            let (block, (earlier, looks)) = (watch.block.load(Relaxed), seen[worker]);
            seen[worker] = (block, if block == earlier { looks + 1 } else { 0 });
            if looks == LOOKS_THAT_MEAN_ENDLESS {
                return Some(Stray { block, is_endless: true });
            }
        }
        tick();
        thread::park_timeout(LOOK_EVERY);
    }
}

fn stop<T>(watches: &[Watch], handles: &[JoinHandle<T>]) {
    while let Some((worker, watch)) = running(watches, handles).next() {
        watch.is_asked_to_stop.store(true, Release);
        // SAFETY: the thread has not been joined. The signal is one that a thread which has finished its work ignores.
        unsafe { libc::pthread_kill(handles[worker].as_pthread_t() as libc::pthread_t, libc::SIGURG) };
        thread::sleep(Duration::from_millis(1));
    }
}

fn install_handlers() -> [libc::sigaction; SIGNALS.len()] {
    let install = |signal: c_int| {
        // SAFETY: zeros are an action with no flags and an empty mask, and the handler has the form that the flags say.
        unsafe {
            let (mut ours, mut earlier): (libc::sigaction, libc::sigaction) = (mem::zeroed(), mem::zeroed());
            ours.sa_sigaction = on_signal as *const () as usize;
            // The stack may be what went wrong. Rust gives each thread a spare one.
            ours.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
            libc::sigaction(signal, &ours, &mut earlier);
            earlier
        }
    };
    install(libc::SIGURG);
    SIGNALS.map(install)
}

extern "C" fn on_signal(signal: c_int, details: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: a worker's watch outlives its work.
    let watch = unsafe { WATCH.get().as_ref() };
    let Some(position) = SIGNALS.iter().position(|&known| known == signal) else {
        let asked = watch.filter(|it| it.is_asked_to_stop.load(Acquire) && it.may_be_stopped.load(Relaxed));
        if let Some(watch) = asked {
            watch.stray();
        }
        return;
    };
    if let Some(watch) = watch {
        watch.stray();
    }
    // It is not a kernel's doing, so it goes to whoever would have had it.
    let Some(earlier) = EARLIER_HANDLERS.get().map(|all| &all[position]) else { return };
    // SAFETY: a handler that asked for details has this form. Any other is put back, and gets the signal anew.
    unsafe {
        if earlier.sa_flags & libc::SA_SIGINFO != 0 && ![libc::SIG_DFL, libc::SIG_IGN].contains(&earlier.sa_sigaction) {
            let handler: extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void) = mem::transmute(earlier.sa_sigaction);
            handler(signal, details, context);
        } else {
            libc::sigaction(signal, earlier, ptr::null_mut());
            libc::raise(signal);
        }
    }
}
