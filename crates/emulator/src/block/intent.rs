//! Tells the unordered accesses that correct kernels make on purpose from races.

use module::Location;

use super::{Block, findings::Other};
use crate::{
    abi::Access,
    region::Space,
    sites::SiteId,
    words::{code, is_word, mentions},
};

/// How many lines from a read its loop's condition may be.
const LOOP_REACH: u32 = 12;
/// The atomics whose total is the same in any order.
const COMMUTING: [&str; 8] = ["Add", "Sub", "Min", "Max", "And", "Or", "Xor", "Inc"];

impl Block<'_> {
    /// Asked once the launch has ended, when all that each site did is known.
    pub(super) fn is_intended(&self, site: SiteId, other: Other, has_equal_values: bool) -> bool {
        let kind = |site: SiteId| self.sites[site].access;
        let is_reader = !kind(site).writes() || kind(site).is_atomic() && kind(other.site).writes();
        let (read, write) = if is_reader { (site, other.site) } else { (other.site, site) };
        match (kind(read), kind(write)) {
            (first, second) if first.is_atomic() && second.is_atomic() => false,
            // The Programming Guide's own compare-and-swap loop starts with a plain read, whose staleness does no harm.
            (_, second) if second.is_atomic() && self.sites[read].seeds_atomic => true,
            (first, second) if !first.is_strong() || !second.is_strong() => false,
            (Access::VolatileStore, Access::VolatileStore) => has_equal_values,
            // Within a warp, volatile accesses rely on lockstep.
            (Access::VolatileLoad, Access::VolatileStore) if other.is_in_warp => false,
            _ => self.is_flag(read),
        }
    }

    /// A flag is waited for in a loop or, in global memory, tested to end work early. Anything else is data.
    fn is_flag(&self, read: SiteId) -> bool {
        let is_global = self.regions[self.sites[read].region].space == Space::Global;
        let is_tested = |at: Location| {
            let line = self.code_at(at);
            let leaves = |line: &str| ["return", "break"].iter().any(|word| mentions(line, word));
            let decides_loop = |line: &str| mentions(line, "while") || mentions(line, "if") && leaves(line);
            let assigned = line
                .split_once('=')
                .and_then(|(left, _)| left.split('[').next()?.trim().rsplit(|c| !is_word(c)).next());
            let mut nearby = (at.line.saturating_sub(LOOP_REACH).max(1)..at.line + LOOP_REACH)
                .map(|line| self.code_at(Location { line, ..at }));
            self.is_in_condition(at, read, "while")
                || is_global && self.is_in_condition(at, read, "if")
                || assigned.is_some_and(|name| nearby.any(|line| decides_loop(line) && mentions(line, name)))
        };
        self.sites[read].polls || self.sites.lines(read, self.pass.program).any(is_tested)
    }

    /// The line has a condition with this keyword, and the read seems to be in it and not in the statement after.
    fn is_in_condition(&self, at: Location, read: SiteId, keyword: &str) -> bool {
        let (line, mut depth) = (self.code_at(at), 0);
        let closes = |c: char| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            c == ')' && depth == 0
        };
        let (condition, statement) = line.split_at(line.find(closes).unwrap_or(line.len()));
        let holds_read = match self.sites[read].access.is_atomic() {
            true => condition.contains("atomic"),
            false => condition.contains('[') || condition.contains("(*") || !statement.contains('='),
        };
        mentions(condition, keyword) && holds_read
    }

    pub(super) fn uses_result(&mut self, atomic: SiteId) -> bool {
        let answer = self.sites[atomic].is_result_used.unwrap_or_else(|| !self.discards_result(atomic));
        *self.sites[atomic].is_result_used.insert(answer)
    }

    /// Whether the atomic at `site` commutes and is a statement of its own.
    fn discards_result(&self, site: SiteId) -> bool {
        let at = self.line(site);
        let line = self.code_at(at);
        let Some((before, call)) = line.split_once("atomic") else { return false };
        let above =
            || (1..at.line).rev().map(|line| self.code_at(Location { line, ..at })).find(|line| !line.is_empty());
        let before = Some(before.trim_end()).filter(|text| !text.is_empty()).or_else(above).unwrap_or_default();
        let is_after_condition = ["if", "for", "else"].iter().any(|it| before.starts_with(it))
            && before.matches('(').count() == before.matches(')').count()
            && (before.ends_with(')') || before.ends_with("else"));
        let commutes = COMMUTING.iter().any(|name| call.starts_with(name)) && !call.contains("atomic");
        commutes && (before.ends_with([';', '{', '}']) || is_after_condition)
    }

    /// Some thread may act on a value in global memory that another block wrote.
    pub(super) fn acts_on_other_blocks(&self) -> bool {
        let mut sites =
            self.sites.all().iter().filter(|it| it.access == Access::VolatileLoad || it.is_result_used == Some(true));
        sites.any(|site| self.regions.get(site.region).is_some_and(|region| region.space == Space::Global))
    }

    /// The kernel's own lines, as far as their layout shows where it ends.
    pub(super) fn kernel_text(&self) -> impl Iterator<Item = &str> {
        let Location { file, line } = self.pass.kernel.location;
        let lines = self.pass.program.description.sources[file].text.lines().skip((line as usize).saturating_sub(1));
        lines.take_while(|line| !line.starts_with('}')).map(code)
    }

    pub(super) fn code_at(&self, at: Location) -> &str {
        code(self.pass.program.description.line_text(at))
    }
}
