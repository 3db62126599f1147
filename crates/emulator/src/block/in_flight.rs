//! Asynchronous copies into shared memory. The bytes move at once, but count as unwritten until they are waited for.

use super::{Block, access::Touch, findings::Finding};
use crate::abi::{Access, Async, Caller};

pub struct Transfer {
    touch: Touch,
    region: usize,
    /// How many groups its thread has committed since it began. The first of those is its own.
    age: usize,
}

impl Block<'_> {
    pub fn async_copy(&mut self, step: Async, to: u64, count: usize, caller: Caller) {
        match step {
            Async::Start => self.start_transfer(to, count, caller),
            Async::Commit => self.thread().in_flight.iter_mut().for_each(|transfer| transfer.age += 1),
            Async::Wait => {
                let landed: Vec<Transfer> = self.thread().in_flight.extract_if(.., |it| it.age > count).collect();
                // Writing again orders the bytes after the wait, so other threads need a barrier that follows it.
                for Transfer { touch, region, .. } in landed {
                    // Only global memory is ever contended.
                    _ = self.check_order(touch, region);
                    self.check_written(touch, region);
                }
            }
        }
    }

    fn start_transfer(&mut self, address: u64, bytes: usize, caller: Caller) {
        let Some(region) = self.regions.iter().position(|it| it.holds(address, bytes)) else { return };
        let site = self.sites.intern(self.context, caller, Access::Store);
        self.sites[site].region = region;
        let (flags, start) = (self.regions[region].written, self.regions[region].start);
        if !flags.is_null() {
            // SAFETY: there is a flag for every byte of the region, and this thread has just written these bytes.
            unsafe { flags.add((address - start) as usize).write_bytes(0, bytes) };
        }
        let touch = Touch { address, bytes, kind: Access::Store, site };
        self.thread().in_flight.push(Transfer { touch, region, age: 0 });
    }

    /// Words a read of unwritten bytes, if a copy is on its way to them.
    pub(super) fn read_in_flight(&self, read: Touch) -> Option<Finding> {
        let mut copies = self.threads.iter().flat_map(|thread| &thread.in_flight).map(|transfer| transfer.touch);
        let copy = copies
            .find(|it| it.address < read.address + read.bytes as u64 && read.address < it.address + it.bytes as u64)?;
        let message = format!("{} before the copy into it has been waited for", self.describe(read));
        let cure = "commit the copy and wait for its group, then call __syncthreads() if another thread started it";
        Some(Finding::new(message, cure).note(self.line(copy.site), "the copy starts here".to_owned()))
    }
}
