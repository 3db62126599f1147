//! The bytes of global and constant memory that a launch touched.

use std::ops::Range;

use hardware::{lanes, traffic::Request};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Footprint {
    pub reads: Ranges,
    pub writes: Ranges,
    pub atomics: Ranges,
}

impl Footprint {
    pub(crate) fn add_request(&mut self, request: &Request, is_load: bool) {
        let ranges = if is_load { &mut self.reads } else { &mut self.writes };
        for address in lanes(request.active).map(|lane| request.addresses[lane]) {
            ranges.add(address..address + u64::from(request.width));
        }
    }

    pub(crate) fn merge(&mut self, other: Footprint) {
        for (ours, theirs) in
            [(&mut self.reads, other.reads), (&mut self.writes, other.writes), (&mut self.atomics, other.atomics)]
        {
            ours.0.extend(theirs.0);
            ours.tidy();
        }
    }
}

/// Addresses. In an [`Outcome`](crate::Outcome) the ranges are sorted, and none touches another.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ranges(Vec<Range<u64>>);

impl FromIterator<Range<u64>> for Ranges {
    fn from_iter<All: IntoIterator<Item = Range<u64>>>(all: All) -> Ranges {
        let mut ranges = Ranges(all.into_iter().collect());
        ranges.tidy();
        ranges
    }
}

impl Ranges {
    pub fn at(address: u64, len: usize) -> Ranges {
        std::iter::once(address..address + len as u64).collect()
    }

    pub fn as_slice(&self) -> &[Range<u64>] {
        &self.0
    }

    #[inline]
    pub(crate) fn add(&mut self, new: Range<u64>) {
        match self.0.last_mut() {
            Some(last) if (last.start..=last.end).contains(&new.start) => last.end = last.end.max(new.end),
            _ => {
                if self.0.len() == self.0.capacity() {
                    self.tidy();
                    self.0.reserve(self.0.len().max(1024));
                }
                self.0.push(new);
            }
        }
    }

    fn tidy(&mut self) {
        self.0.sort_unstable_by_key(|range| range.start);
        self.0.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            kept.end = if touches { kept.end.max(next.end) } else { kept.end };
            touches
        });
    }
}
