//! Streams and events on the emulator, which finds the races between them.

use std::collections::HashMap;

use anyhow::{Result, bail};
use emulator::{Device, Footprint, Moment, Queued, StreamId, StreamRace, Streams};

use crate::device::Handle;

#[derive(Default)]
pub struct Timeline {
    order: Streams<String>,
    streams: HashMap<Handle, StreamId>,
    events: HashMap<Handle, Moment>,
    handles_made: Handle,
}

impl Timeline {
    pub fn new_handle(&mut self) -> Handle {
        self.handles_made += 1;
        self.handles_made
    }

    fn id(&self, stream: Handle) -> StreamId {
        self.streams.get(&stream).copied().unwrap_or(StreamId::DEFAULT)
    }

    pub fn new_stream(&mut self) -> Handle {
        let handle = self.new_handle();
        self.streams.insert(handle, self.order.create(true));
        handle
    }

    pub fn drop_stream(&mut self, stream: Handle) {
        self.streams.remove(&stream).into_iter().for_each(|id| self.order.destroy(id));
    }

    pub fn drop_event(&mut self, event: Handle) {
        self.events.remove(&event);
    }

    pub fn record(&mut self, event: Handle, stream: Handle) {
        self.events.insert(event, self.order.next_start(self.id(stream)));
    }

    pub fn order_after(&mut self, stream: Handle, event: Handle) {
        if let Some(moment) = self.events.get(&event) {
            self.order.hold_until(self.id(stream), moment);
        }
    }

    pub fn wait_for_stream(&mut self, stream: Handle) {
        self.order.host_waits_for(&self.order.end_of(self.id(stream)));
    }

    /// Every stream waits for the default one and it for them, so its work races with none, and orders all the rest.
    pub fn use_default_stream(&mut self) {
        self.wait_for_stream(0);
    }

    /// Fails if the work, such as `a download`, races with another stream's.
    pub fn enqueue(&mut self, device: &Device, stream: Handle, what: String, footprint: Footprint) -> Result<()> {
        if stream == 0 {
            self.use_default_stream();
            return Ok(());
        }
        // Only the rule for managed memory tells kernels from copies, and `HostVisible` keeps that rule itself.
        let work = Queued { label: what.clone(), footprint, is_kernel: false };
        let Some(race) = self.order.enqueue(self.id(stream), work) else { return Ok(()) };
        let start = device.start_of(race.bytes.start);
        let (start, memory) = start.map_or((race.bytes.start, "a variable"), |start| (start, "a buffer"));
        bail!("{}: {}", race.describe(&what, &race.earlier, start, memory), StreamRace::<String>::CURE)
    }
}
