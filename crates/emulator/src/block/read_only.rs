//! Reads that promise nvcc that the launch does not write their memory. No barrier or fence makes those see a write.

use module::Type;

use super::{Block, access::Touch, findings::Finding};
use crate::{FaultKind, race::Record, sites::SiteId, words::mentions};

impl Block<'_> {
    #[inline]
    pub(super) fn expects_no_writes(&mut self, site: SiteId) -> bool {
        let answer = self.sites[site].expects_no_writes.unwrap_or_else(|| self.is_read_only(site));
        *self.sites[site].expects_no_writes.insert(answer)
    }

    /// By `__ldg`, or on a line of the kernel that names a `const __restrict__` parameter which points into this buffer.
    #[cold]
    fn is_read_only(&self, site: SiteId) -> bool {
        if self.sites[site].access.writes() || self.sites[site].access.is_strong() {
            return false;
        }
        let line = self.code_at(self.line(site));
        if !self.sites.is_users(site, self.pass.program) {
            return mentions(line, "__ldg");
        }
        let buffer = &self.regions[self.sites[site].region];
        self.pass.kernel.parameters.iter().zip(self.pass.values).any(|(parameter, value)| {
            let is_declared = |text: &str| {
                text.split("__restrict__")
                    .skip(1)
                    .any(|rest| rest.split([',', ')']).next().is_some_and(|name| name.trim() == parameter.name))
            };
            matches!(parameter.ty, Type::Pointer { is_const: true, .. })
                && value.first_chunk().is_some_and(|&address| buffer.holds(u64::from_le_bytes(address), 1))
                && mentions(line, &parameter.name)
                && self.kernel_text().any(is_declared)
                && self.kernel_text().any(|own| own == line)
        })
    }

    #[cold]
    pub(super) fn stale_read(&mut self, touch: Touch, write: Record) {
        self.report(FaultKind::Race, touch.site, |block| {
            let writer = block.name(block.pass.blocks.index(write.block as usize), write.thread());
            Finding::new(
                format!("{} as if it never changed, and {writer} has written it in this launch", block.describe(touch)),
                "`__ldg` and `const __restrict__` let a GPU read the old value: use a plain pointer, or a second buffer",
            )
            .note(block.line(write.site()), format!("{writer} writes it here"))
            .touching(touch.address)
        });
    }
}
