//! Serves reads of textures.

use super::{Block, Flow, findings::Finding};
use crate::{FaultKind, abi::Caller, texture::Fetch};

impl Block<'_> {
    /// Leaves the result in `texel`.
    pub fn fetch(&mut self, handle: u64, fetch: Fetch, caller: Caller) -> Flow {
        let site = self.site(caller);
        let Some(texture) = self.pass.textures.get(&handle) else {
            self.report(FaultKind::OutOfBounds, site, |block| {
                let message = format!("{} reads texture {handle}, which was freed or never made", block.me());
                Finding::new(message, "pass a texture's handle, and keep the texture alive until the kernel has run")
            });
            return self.kill();
        };
        self.texel = texture.sample(fetch);
        self.progress.charge_access();
        self.counters.at(site).texture_reads += 1;
        Flow::Continue
    }
}
