//! An allocation in each turn of a loop that keeps the GPU busy.

use super::{
    Check, Notes, Rule, Tool,
    streams::{Queue, calls_in, loops_with, queue},
};
use crate::{
    Evidence, Severity,
    machine::{HostCall, Trace},
};

pub const RULE: Rule = Rule {
    name: "allocation-in-pipeline",
    advice: "Allocate before the loop, and reuse the buffers.",
    tool: Tool::Timeline,
    check: Check::Host(check),
};

const CALLS: [&str; 7] = [
    "cudaMalloc",
    "cudaMallocPitch",
    "cudaMallocManaged",
    "cudaMallocHost",
    "cudaHostAlloc",
    "cudaFree",
    "cudaFreeHost",
];

fn check(trace: &Trace, notes: &mut Notes) {
    // A loop that only allocates and fills buffers is setting up.
    let is_work = |call: &HostCall| {
        call.is_launch || (queue(call).is_some() && call.name.starts_with("cudaMemcpy") && call.name.ends_with("Async"))
    };
    // A loop around a loop of launches is a pipeline only with streams. Without them it is likely a sweep of sizes.
    let mut is_busy = loops_with(trace, is_work);
    let mut has_streams = loops_with(trace, |call| queue(call) == Some(Queue::Explicit) && call.is_launch);
    for (index, run) in trace.loops.iter().enumerate().rev() {
        if let Some(outer) = run.outer.filter(|_| has_streams[index]) {
            (is_busy[outer], has_streams[outer]) = (true, true);
        }
    }
    for call in calls_in(trace, is_busy).filter(|call| CALLS.contains(&&*call.name)) {
        let message = format!(
            "`{}` runs in each turn of this loop. Allocating and freeing are slow, and keep streams from overlapping.",
            call.name
        );
        notes.claim(&RULE, Severity::Medium, call.site, Evidence::Documentation, message);
    }
}
