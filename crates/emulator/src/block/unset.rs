//! Notices a local variable that is read before it is set.

use std::{ffi::CStr, ops::Range, slice};

use super::{Block, findings::Finding};
use crate::{
    FaultKind,
    abi::{Access, Caller, WarpOp},
    sites::SiteId,
    warp_call::WarpCall,
};

/// A signalling NaN, which a copy keeps and any arithmetic changes.
const POISON: [u8; 4] = 0xffb9_fdb7_u32.to_le_bytes();

const WORD: u64 = POISON.len() as u64;

struct Unset {
    /// The number of frames that its function had.
    depth: usize,
    bytes: Range<u64>,
    /// A bit for each piece that nothing has written, where a piece is `1 << piece_shift` bytes.
    pieces: u128,
    piece_shift: u32,
    name: &'static CStr,
}

impl Unset {
    /// The pieces that a range touches, if it lies inside.
    fn pieces_of(&self, range: &Range<u64>) -> Option<u128> {
        let is_inside = self.bytes.start <= range.start && range.start < range.end && range.end <= self.bytes.end;
        is_inside.then(|| {
            let [first, last] = [range.start, range.end - 1].map(|at| (at - self.bytes.start) >> self.piece_shift);
            u128::MAX >> (u64::from(u128::BITS - 1) - (last - first)) << first
        })
    }
}

#[derive(Clone, Copy)]
struct Read {
    site: SiteId,
    name: &'static CStr,
}

/// One thread's variables that are still partly or wholly unset.
#[derive(Default)]
pub struct UnsetLocals {
    variables: Vec<Unset>,
    /// Held back until the thread next waits, since a shuffle may be all that it is for.
    read: Option<Read>,
    /// What the thread passed to its latest shuffle, if that was unset.
    offered: Option<Read>,
}

impl UnsetLocals {
    #[inline(always)]
    pub fn any(&self) -> bool {
        !self.variables.is_empty()
    }

    pub fn clear(&mut self) {
        self.variables.clear();
    }

    #[inline(always)]
    pub fn leave_frames_past(&mut self, depth: usize) {
        while self.variables.pop_if(|variable| variable.depth > depth).is_some() {}
    }
}

fn poison_at(address: u64) -> u8 {
    POISON[address as usize % POISON.len()]
}

impl Block<'_> {
    pub fn declare_unset(&mut self, variable: &mut [u8], name: &'static CStr) {
        let bytes = variable.as_ptr() as u64..variable.as_ptr() as u64 + variable.len() as u64;
        variable.iter_mut().zip(bytes.clone()).for_each(|(byte, address)| *byte = poison_at(address));
        let piece_shift = variable.len().div_ceil(u128::BITS as usize).next_power_of_two().ilog2();
        let thread = self.thread();
        // The innermost frame is that of the helper which makes this call.
        let mut unset = Unset { depth: thread.frames.len().saturating_sub(1), bytes, pieces: 0, piece_shift, name };
        unset.pieces = unset.pieces_of(&unset.bytes).unwrap_or(0);
        thread.unset.variables.retain(|known| known.bytes.start != unset.bytes.start);
        thread.unset.variables.push(unset);
    }

    /// A struct may be copied with some fields unset, so a read is a fault only when none of its bytes was written.
    #[inline(never)]
    pub(super) fn access_unset(&mut self, range: Range<u64>, kind: Access, caller: Caller) {
        let UnsetLocals { variables, read, .. } = &mut self.thread().unset;
        let found = variables.iter().enumerate().find_map(|(index, it)| Some((index, it.pieces_of(&range)?)));
        let Some((index, pieces)) = found else { return };
        let variable = &mut variables[index];
        if kind.writes() {
            variable.pieces &= !pieces;
            if variable.pieces == 0 {
                variables.remove(index);
            }
        } else if variable.pieces & pieces == pieces && read.is_none() {
            // Some writes go unseen: the C library's, and under clang 14 some to a field. So a whole word must be poison.
            let start = range.start.min(variable.bytes.end.saturating_sub(WORD)).max(variable.bytes.start);
            let range = start..range.end.max(start + WORD).min(variable.bytes.end);
            // SAFETY: the range lies inside a variable of the running thread.
            let value = unsafe { slice::from_raw_parts(range.start as *const u8, (range.end - range.start) as usize) };
            if value.iter().zip(range).all(|(&byte, address)| byte == poison_at(address)) {
                let name = variable.name;
                self.thread().unset.read = Some(Read { site: self.site(caller), name });
            }
        }
    }

    /// Where one lane sets a value and broadcasts it, the others rightly pass theirs unset.
    #[inline]
    pub(super) fn offer_to_warp(&mut self, call: WarpCall) {
        let is_shuffle = matches!(call.op, WarpOp::Index | WarpOp::Up | WarpOp::Down | WarpOp::Xor);
        let is_untouched = || {
            call.value.to_le_bytes()[..POISON.len()] == POISON
                || POISON.contains(&(call.value as u8)) && call.op == WarpOp::Index
        };
        let unset = &mut self.thread().unset;
        unset.offered = unset.read.take_if(|_| is_shuffle && is_untouched());
    }

    #[inline]
    pub(super) fn take_from_lane(&mut self, thread: usize) {
        if let Some(read) = self.threads[thread].unset.offered.take() {
            self.report_unset(thread, read);
        }
    }

    #[inline(always)]
    pub(super) fn report_unset_read(&mut self) {
        if let Some(read) = self.thread().unset.read.take() {
            self.report_unset(self.current, read);
        }
    }

    #[cold]
    fn report_unset(&mut self, thread: usize, Read { site, name }: Read) {
        self.report(FaultKind::Uninitialized, site, |block| {
            let (who, name) = (block.name(block.index, thread), name.to_string_lossy());
            Finding::new(
                format!("{who} reads local `{name}` before anything has set it"),
                "give it a value where it is declared, as in `float sum = 0;`: a local variable does not start at zero",
            )
        });
    }
}
