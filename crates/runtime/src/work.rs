//! Queues work on streams, and waits for it.

use std::{ffi::c_int, sync::Arc, thread};

use emulator::{Footprint, Moment, Queued, StreamId, StreamRace};

use crate::{
    entry::LAST_ERROR,
    error::{Code, Finding, Result},
    graph::Capture,
    handles::{Handle, Object},
    launch::Launch,
    libraries::Routine,
    state::Runtime,
    trace::Trace,
    transfer::{Fill, Transfer},
};

pub const DEFAULT_STREAM: Handle = 0;
const LEGACY_STREAM: Handle = 1;
const THREADS_STREAM: Handle = 2;

pub struct Stream {
    pub id: StreamId,
    pub is_blocking: bool,
    pub capture: Option<Capture>,
}

impl Object for Stream {
    const NOUN: &'static str = "stream";
}

/// What a stream or a graph can hold.
#[derive(Clone)]
pub enum Task {
    Launch(Launch),
    Library(Routine),
    Copy(Transfer),
    Fill(Fill),
    Callback(Arc<dyn Fn() + Send + Sync>),
    Nothing,
}

/// Names a piece of work in a report.
#[derive(Clone)]
pub struct Origin {
    pub trace: Trace,
    /// Such as `a copy`.
    pub what: Arc<str>,
}

impl Runtime {
    pub fn create_stream(&mut self, is_blocking: bool) -> Handle {
        self.objects.streams.add(Stream { id: self.timeline.create(is_blocking), is_blocking, capture: None })
    }

    /// None for the default stream.
    pub fn stream(&mut self, mut handle: Handle) -> Result<Option<&mut Stream>> {
        if handle == THREADS_STREAM {
            let known = self.objects.streams_of_threads.get(&thread::current().id()).copied();
            handle = known.unwrap_or_else(|| self.create_stream(true));
            self.objects.streams_of_threads.insert(thread::current().id(), handle);
        }
        match handle {
            DEFAULT_STREAM | LEGACY_STREAM => Ok(None),
            _ => self.objects.streams.get(handle).map(Some),
        }
    }

    /// For a call that cannot be captured into a graph.
    pub fn running_stream(&mut self, handle: Handle) -> Result<StreamId> {
        let Some(id) = self.stream(handle)?.map(|stream| stream.id) else {
            self.refuse_in_capture(Code::StreamCaptureImplicit, |stream| stream.is_blocking)?;
            return Ok(StreamId::DEFAULT);
        };
        self.refuse_in_capture(Code::StreamCaptureUnsupported, |stream| stream.id == id)?;
        Ok(id)
    }

    /// Does the task, or adds it to the graph that the stream is capturing. Returns the stream if it was done.
    pub fn submit(&mut self, stream: Handle, task: Task) -> Result<Option<StreamId>> {
        if self.stream(stream)?.is_some_and(|stream| stream.capture.is_some()) {
            return self.capture(stream, task).map(|()| None);
        }
        let id = self.running_stream(stream)?;
        self.perform(id, &task).map(|()| Some(id))
    }

    pub fn perform(&mut self, stream: StreamId, task: &Task) -> Result {
        if self.failing.is_some() {
            return Ok(());
        }
        let (what, footprint) = match task {
            Task::Launch(launch) => (format!("`{}`", self.kernel(launch.kernel).name), self.launch(launch)?),
            Task::Library(routine) => (routine.name.to_string(), self.run_routine(routine)),
            Task::Copy(copy) => ("a copy".into(), self.copy(copy)?),
            Task::Fill(fill) => ("a memset".into(), self.fill(fill)?),
            Task::Callback(callback) => {
                let trace = self.trace.clone();
                // It may tell any host thread that the work before it has ended.
                let start = self.timeline.next_start(stream);
                self.timeline.host_waits_for(&start);
                self.is_in_callback = true;
                self.guard_memory();
                // A GPU's callbacks run on a thread of their own, which has its own last error.
                let last_error = LAST_ERROR.replace(Code::Success);
                callback();
                LAST_ERROR.set(last_error);
                (self.is_in_callback, self.trace) = (false, trace);
                ("a callback".into(), Footprint::default())
            }
            Task::Nothing => return Ok(()),
        };
        self.enqueue(stream, &what, footprint, matches!(task, Task::Launch(_) | Task::Library(_)));
        Ok(())
    }

    pub fn enqueue(&mut self, stream: StreamId, what: &str, footprint: Footprint, is_kernel: bool) {
        let label = Origin { trace: self.trace.clone(), what: what.into() };
        let Some(race) = self.timeline.enqueue(stream, Queued { label, footprint, is_kernel }) else { return };
        let allocation = self.allocations.holding(race.bytes.start);
        let (start, memory) = allocation.map_or((race.bytes.start, "a variable"), |it| (it.start, it.kind.name()));
        let note = (race.earlier.trace.clone(), format!("{} {} them here", race.earlier.what, race.verbs[1]));
        let message = race.describe(what, &race.earlier.what, start, memory);
        let finding = Finding::fault("stream-race", message, StreamRace::<Origin>::CURE).notes([note]);
        self.report(finding.notes(allocation.map(|it| it.history()).unwrap_or_default()));
    }

    /// The host waits, and so learns what kernels have printed, and whether one has failed.
    pub fn wait_for(&mut self, moment: &Moment) -> Result {
        self.timeline.host_waits_for(moment);
        if let Some((text, _)) = self.printed.take() {
            for piece in text.as_bytes().chunks(c_int::MAX as usize) {
                // SAFETY: the precision keeps printf inside the piece. It shares the program's buffer, and so its order.
                unsafe { libc::printf(c"%.*s".as_ptr(), piece.len() as c_int, piece.as_ptr()) };
            }
        }
        self.sticky = self.failing.take();
        if self.sticky.is_some() {
            self.timeline.host_waits_for(&self.timeline.end_of_all());
        }
        self.sticky.map_or(Ok(()), |code| Err(code.into()))
    }

    pub fn wait_for_stream(&mut self, stream: StreamId) -> Result {
        self.wait_for(&self.timeline.end_of(stream))
    }

    pub fn wait_for_all(&mut self) -> Result {
        self.refuse_in_capture(Code::StreamCaptureUnsupported, |_| true)?;
        self.wait_for(&self.timeline.end_of_all())
    }
}
