use std::time::Duration;

use anyhow::Result;

use crate::{Gpu, device::Handle};

/// A queue of work. Work in different streams may overlap; the default stream waits for all of them, and they for it.
///
/// The emulator runs everything at once, and fails a launch or a copy that races with another stream's.
pub struct Stream {
    gpu: Gpu,
    handle: Handle,
}

impl Stream {
    pub fn new(gpu: &Gpu) -> Result<Stream> {
        Ok(Stream { gpu: gpu.clone(), handle: gpu.device().new_stream()? })
    }

    pub fn synchronize(&self) -> Result<()> {
        self.gpu.device().wait_for_stream(self.handle)
    }

    /// Holds back this stream's later work until `event` has happened. The host does not wait.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        self.gpu.device().order_after(self.handle, event.handle)
    }

    /// The `CUstream`, for libraries such as cuBLAS.
    pub fn raw(&self) -> usize {
        self.handle
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.gpu.device().drop_stream(self.handle);
    }
}

/// A mark in a stream, which the GPU stamps with the time as it passes.
pub struct Event {
    gpu: Gpu,
    handle: Handle,
}

impl Event {
    pub fn new(gpu: &Gpu) -> Result<Event> {
        Ok(Event { gpu: gpu.clone(), handle: gpu.device().new_event()? })
    }

    /// Queues the mark in the default stream.
    pub fn record(&self) -> Result<()> {
        self.gpu.device().record(self.handle, 0)
    }

    pub fn record_on(&self, stream: &Stream) -> Result<()> {
        self.gpu.device().record(self.handle, stream.handle)
    }

    /// Waits for this event, and returns the GPU's time since `start`. An error on the emulator, which has no such time.
    pub fn since(&self, start: &Event) -> Result<Duration> {
        self.gpu.device().elapsed(start.handle, self.handle)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        self.gpu.device().drop_event(self.handle);
    }
}
