//! A launch that may start before those ahead of it have ended. Here they always have, so the search is for accesses that
//! rely on that.

use super::{Block, access::Touch, findings::Finding};
use crate::{FaultKind, region::Space};

impl Block<'_> {
    #[inline(always)]
    pub(super) fn check_overlap(&mut self, touch: Touch, region: usize) {
        let (region, writes) = (&mut self.regions[region], touch.kind.writes());
        region.is_changed |= writes;
        if self.threads[self.current].is_early
            && region.space == Space::Global
            && (writes || self.pass.unsettled.contains(&region.start))
        {
            self.too_early(touch);
        }
    }

    /// At a barrier, one thread's wait serves the whole block.
    pub(super) fn share_the_wait(&mut self) {
        if self.pass.settings.overlaps && self.threads.iter().any(|thread| !thread.is_early) {
            self.threads.iter_mut().for_each(|thread| thread.is_early = false);
        }
    }

    /// Where each buffer starts that this worker's blocks have written.
    pub(super) fn changed_buffers(&self) -> Vec<u64> {
        self.regions.iter().filter(|it| it.is_changed && it.space == Space::Global).map(|it| it.start).collect()
    }

    #[cold]
    fn too_early(&mut self, touch: Touch) {
        self.report(FaultKind::Race, touch.site, |block| {
            let rival = if touch.kind.writes() { "using" } else { "writing" };
            Finding::new(
                format!("{} while an earlier launch may still be {rival} that buffer", block.describe(touch)),
                "this launch overlaps the one before it: call `wait_for_earlier_launches()` first",
            )
            .touching(touch.address)
        });
    }
}
