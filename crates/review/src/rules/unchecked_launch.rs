//! A launch that nothing asks about afterwards.

use super::{Check, Notes, Rule, Tool};
use crate::{
    Evidence, Severity,
    machine::{HostCall, Trace},
};

pub const RULE: Rule = Rule {
    name: "unchecked-launch",
    advice: "Check `cudaGetLastError()` after the launch, and the status of the next synchronising call.",
    tool: Tool::Checker("memcheck"),
    check: Check::Host(check),
};

pub fn asks_for_the_last_error(call: &HostCall) -> bool {
    call.is_checked && matches!(&*call.name, "cudaGetLastError" | "cudaPeekAtLastError")
}

fn check(trace: &Trace, notes: &mut Notes) {
    for call in
        trace.host_calls.iter().rev().take_while(|call| !asks_for_the_last_error(call)).filter(|call| call.is_launch)
    {
        let message = format!(
            "The launch of `{}` is not checked with `cudaGetLastError`, so a refused launch would go unnoticed.",
            call.name
        );
        notes.claim(&RULE, Severity::Medium, call.site, Evidence::Source, message);
    }
}
