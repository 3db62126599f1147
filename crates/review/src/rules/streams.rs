//! What a host call does to streams, for the rules about them.

use crate::machine::{HostCall, Trace, Type};

#[derive(Clone, Copy, PartialEq)]
pub enum Queue {
    Default,
    Explicit,
}

/// Where a launch, a copy or a fill goes.
pub fn queue(call: &HostCall) -> Option<Queue> {
    let position = match &*call.name {
        _ if call.is_launch => 3,
        "cudaLaunchKernel" | "cudaLaunchCooperativeKernel" => 5,
        "cudaMemcpy3DAsync" => 1,
        "cudaMemsetAsync" => 3,
        "cudaMemcpyAsync" => 4,
        "cudaMemcpyToSymbolAsync" | "cudaMemcpyFromSymbolAsync" | "cudaMemcpyPeerAsync" | "cudaMemset2DAsync" => 5,
        "cudaMemcpy2DAsync" => 7,
        name if name.starts_with("cudaMemcpy") || name.starts_with("cudaMemset") => usize::MAX,
        _ => return None,
    };
    let is_named =
        call.arguments.get(position).is_some_and(|stream| stream.constant() != Some(0) && stream.ty != Type::Void);
    Some(if is_named { Queue::Explicit } else { Queue::Default })
}

/// Whether the host waits here for work that it has queued.
pub fn waits(call: &HostCall) -> bool {
    !call.is_launch && call.name.ends_with("Synchronize")
}

/// For each loop, whether it makes a call for which `is_work` holds, outside any inner loop.
pub fn loops_with(trace: &Trace, is_work: fn(&HostCall) -> bool) -> Vec<bool> {
    let mut has_work = vec![false; trace.loops.len()];
    for run in trace.host_calls.iter().filter(|call| is_work(call)).filter_map(|call| call.inside_loop) {
        has_work[run] = true;
    }
    has_work
}

/// The calls of the runtime directly inside the chosen loops.
pub fn calls_in(trace: &Trace, is_chosen: Vec<bool>) -> impl Iterator<Item = &HostCall> {
    trace.host_calls.iter().filter(move |call| !call.is_launch && call.inside_loop.is_some_and(|run| is_chosen[run]))
}
