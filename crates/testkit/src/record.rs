//! Runs trials on the emulator for practice, and records what their launches did.

use std::{
    cell::RefCell,
    num::NonZero,
    panic::{self, AssertUnwindSafe},
    rc::Rc,
    sync::Mutex,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};
use gpu::{Backend, Gpu, Launched, Module, Substitute};
use judge::{Geometry, Use};

use crate::{
    arguments::Argument,
    inputs,
    trials::{Body, Grid},
};

pub(crate) struct Job {
    pub name: String,
    pub body: Body,
    /// Some for a trial that only practice runs.
    pub grid: Option<Grid>,
    pub work_per_block: u64,
}

pub(crate) struct Ran {
    pub name: String,
    pub is_extra: bool,
    pub outcome: Result<()>,
    pub launches: Vec<Recorded>,
    pub took: Duration,
}

pub(crate) struct Recorded {
    /// The program's own, even where a substitute ran.
    pub module: &'static Module,
    pub geometry: Geometry,
    pub launched: Launched,
}

/// Uses every core. The runs come back in order, and none is missing before the first that `is_last` accepts.
pub(crate) fn run_until(jobs: Vec<Job>, substitute: Option<&Substitute>, is_last: fn(&Ran) -> bool) -> Vec<Ran> {
    let queue = Mutex::new(jobs.into_iter().enumerate());
    let work = || {
        let mut runs = Vec::new();
        while let Some((index, job)) = queue.lock().ok().and_then(|mut queue| queue.next()) {
            let ran = run(job, substitute);
            if let (true, Ok(mut queue)) = (is_last(&ran), queue.lock()) {
                queue.by_ref().for_each(drop);
            }
            runs.push((index, ran));
        }
        runs
    };
    let mut runs: Vec<(usize, Ran)> = thread::scope(|scope| {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|it| it.join().unwrap_or_else(|panic| panic::resume_unwind(panic))).collect()
    });
    runs.sort_by_key(|&(index, _)| index);
    runs.into_iter().map(|(_, ran)| ran).collect()
}

/// Adds up the launches of each kernel.
pub(crate) fn uses<'a>(launches: impl IntoIterator<Item = &'a Recorded>) -> Vec<Use> {
    let mut uses: Vec<Use> = Vec::new();
    for Recorded { module, geometry, launched } in launches {
        let known = uses.iter().position(|it| it.file == module.name && it.kernel == launched.kernel);
        let at = known.unwrap_or_else(|| {
            uses.push(Use { file: module.name.to_owned(), kernel: launched.kernel.to_owned(), ..Use::default() });
            uses.len() - 1
        });
        let used = &mut uses[at];
        for line in &launched.profile.lines {
            *used.by_source.entry(line.location.file).or_default() += line.counts;
        }
        used.warps += geometry.warps();
        used.accesses += launched.accesses;
        used.busiest_thread_accesses = used.busiest_thread_accesses.max(launched.busiest_thread_accesses);
        if geometry.warps() > used.largest.warps() {
            used.largest = geometry.clone();
        }
    }
    uses
}

fn run(Job { name, body, grid, work_per_block }: Job, substitute: Option<&Substitute>) -> Ran {
    let (began, launches) = (Instant::now(), Rc::default());
    let outcome = Gpu::open(Backend::Emulator).and_then(|gpu| {
        gpu.limit_work_per_block(work_per_block);
        // SAFETY: the parameters were compared, and the emulator checks every access.
        unsafe { gpu.substitute(substitute.cloned()) };
        if let Some(Grid::ForSms(count)) = grid {
            gpu.pretend_to_have_sms(count);
        }
        record(&gpu, grid, Rc::clone(&launches));
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| body(&gpu)));
        outcome.unwrap_or_else(|_| Err(anyhow!("the result is so far from right that the trial could not read it")))
    });
    Ran { name, is_extra: grid.is_some(), outcome, launches: launches.take(), took: began.elapsed() }
}

fn record(gpu: &Gpu, grid: Option<Grid>, launches: Rc<RefCell<Vec<Recorded>>>) {
    gpu.keep_launches();
    gpu.inspect_launches(move |gpu, mut call| {
        if let Some(Grid::NoTallerThan(blocks)) = grid {
            call.launch.grid.y = call.launch.grid.y.min(blocks);
        }
        let geometry = Geometry {
            grid: call.launch.grid.to_array(),
            block: call.launch.block.to_array(),
            shared_bytes: call.launch.shared_bytes,
            sizes: Argument::all_of(&call)?.into_iter().filter_map(|it| it.int().map(|int| (it.name, int))).collect(),
        };
        // SAFETY: the emulator checks every access.
        let outcome = unsafe { inputs::launch_and_compare(gpu, &call) };
        let launched = gpu.keep_launches().pop();
        launches.borrow_mut().extend(launched.map(|launched| Recorded { module: call.module, geometry, launched }));
        outcome
    });
}
