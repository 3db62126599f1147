//! Events.

use std::time::Instant;

use emulator::Moment;

use crate::{
    entry::{answer, call},
    error::{Code, Finding, Result},
    graph::Capture,
    handles::{Handle, Object},
    state::Runtime,
    trace::Trace,
};

functions![
    cudaEventCreate,
    cudaEventCreateWithFlags,
    cudaEventDestroy,
    cudaEventRecord,
    cudaEventSynchronize,
    cudaEventQuery,
    cudaEventElapsedTime,
    cudaStreamWaitEvent,
];

const WITHOUT_TIMING: u32 = 2;

pub struct Event {
    is_timed: bool,
    state: State,
}

#[derive(Clone)]
enum State {
    Unrecorded,
    Recorded { moment: Moment, time: Instant, at: Trace },
    Captured(Capture),
}

impl Object for Event {
    const NOUN: &'static str = "event";
}

fn time_of(runtime: &mut Runtime, event: Handle) -> Result<Instant> {
    match runtime.objects.events.get(event)? {
        Event { is_timed: true, state: State::Recorded { moment, time, .. } }
            if runtime.timeline.has_passed(moment) =>
        {
            Ok(*time)
        }
        Event { is_timed: true, state: State::Recorded { at, .. } } => {
            let message = "this reads an event's time while the work before the event may still be running";
            let finding = Finding::fault("missing-synchronize", message, "call cudaEventSynchronize() on it first");
            Err(finding.notes([(at.clone(), "recorded here, and not waited for".into())]).returning(Code::NotReady))
        }
        _ => Err(Code::InvalidResourceHandle.misuse(
            "one of these events has no time",
            "record both with cudaEventRecord, and create neither with cudaEventDisableTiming",
        )),
    }
}

extern "C" fn cudaEventCreate(event: Option<&mut Handle>) -> Code {
    cudaEventCreateWithFlags(event, 0)
}

extern "C" fn cudaEventCreateWithFlags(event: Option<&mut Handle>, flags: u32) -> Code {
    let is_timed = flags & WITHOUT_TIMING == 0;
    answer(event, |runtime| Ok(runtime.objects.events.add(Event { is_timed, state: State::Unrecorded })))
}

extern "C" fn cudaEventDestroy(event: Handle) -> Code {
    call(|runtime| runtime.objects.events.destroy(event, &runtime.trace).map(drop))
}

extern "C" fn cudaEventRecord(event: Handle, stream: Handle) -> Code {
    call(|runtime| {
        let state = match runtime.capture_of(stream)? {
            Some(capture) => State::Captured(capture),
            None => {
                let moment = runtime.running_stream(stream).map(|stream| runtime.timeline.next_start(stream))?;
                State::Recorded { moment, time: Instant::now(), at: runtime.trace.clone() }
            }
        };
        runtime.objects.events.get(event).map(|event| event.state = state)
    })
}

extern "C" fn cudaEventSynchronize(event: Handle) -> Code {
    call(|runtime| match runtime.objects.events.get(event)?.state.clone() {
        State::Unrecorded => Ok(()),
        State::Recorded { moment, .. } => runtime.wait_for(&moment),
        State::Captured(_) => {
            let cure = "record the event after cudaGraphLaunch";
            Err(Code::CapturedEvent.misuse("the host cannot wait for an event that was recorded in a capture", cure))
        }
    })
}

/// As cudaStreamQuery.
extern "C" fn cudaEventQuery(event: Handle) -> Code {
    cudaEventSynchronize(event)
}

extern "C" fn cudaEventElapsedTime(milliseconds: Option<&mut f32>, start: Handle, end: Handle) -> Code {
    answer(milliseconds, |runtime| {
        let (end, start) = (time_of(runtime, end)?, time_of(runtime, start)?);
        runtime.reporter.remark("note: event times are the emulator's, and say nothing of a GPU's".into());
        Ok(((end - start).as_secs_f32() - (start - end).as_secs_f32()) * 1e3)
    })
}

extern "C" fn cudaStreamWaitEvent(stream: Handle, event: Handle) -> Code {
    call(|runtime| match runtime.objects.events.get(event)?.state.clone() {
        State::Unrecorded => runtime.stream(stream).map(drop),
        State::Recorded { moment, .. } => {
            runtime.running_stream(stream).map(|it| runtime.timeline.hold_until(it, &moment))
        }
        State::Captured(capture) => runtime.join_capture(stream, capture),
    })
}
