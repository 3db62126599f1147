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

    /// By `__ldg`, or on a line of the kernel that names a `const __restrict__` parameter, when another parameter
    /// lets the kernel write the same buffer.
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
        let pointers = |constness: bool| {
            self.pass.kernel.parameters.iter().zip(self.pass.values).filter_map(move |(parameter, value)| {
                let is_inside = buffer.holds(u64::from_le_bytes(*value.first_chunk()?), 1);
                let is_wanted = matches!(parameter.ty, Type::Pointer { is_const, .. } if is_const == constness);
                (is_inside && is_wanted).then_some(parameter.name.as_str())
            })
        };
        let mut restricted = self.kernel_text().flat_map(|text| text.split("__restrict__").skip(1));
        let is_read_here = |name: &str| mentions(line, name) && pointers(true).any(|known| known == name);
        pointers(false).next().is_some()
            && restricted.any(|rest| is_read_here(rest.split([',', ')']).next().unwrap_or(rest).trim()))
            && self.kernel_text().any(|own| own == line)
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
