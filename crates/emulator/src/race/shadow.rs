//! Who owns each word of a region and what it held before the launch, kept a page at a time as the launch touches it.
//!
//! While blocks run in parallel, each word belongs to the first block that touches it. Blocks that only ever share words
//! by reading them cannot affect each other, so the result is that of a serial run. Any other sharing is [`Contended`]:
//! memory is put back as it was, and the launch runs again one block at a time.

use std::{
    mem::offset_of,
    ptr::{self, NonNull},
    sync::{
        OnceLock,
        atomic::{
            AtomicPtr, AtomicU32,
            Ordering::{AcqRel, Acquire, Relaxed},
        },
    },
};

use super::{history::WORD_BYTES, pool::Pool};

pub const PAGE_WORDS: usize = 256;
const PAGE_BYTES: usize = PAGE_WORDS * WORD_BYTES;

// An owner is twice (block + 1), plus one once that block has written.
const UNOWNED: u32 = 0;
const WRITTEN: u32 = 1;
const READ_BY_MANY: u32 = u32::MAX - 1;

/// Another block has used the word, and one of the two writes.
pub struct Contended;

struct Page {
    owners: [AtomicU32; PAGE_WORDS],
    data_before: [u8; PAGE_BYTES],
    written_before: [u8; PAGE_BYTES],
}

pub struct Shadow {
    data: *mut u8,
    written: *mut u8,
    len: usize,
    pool: Pool<Page>,
    /// Most buffers that are live during a launch are never touched by it.
    pages: OnceLock<Box<[AtomicPtr<Page>]>>,
}

// SAFETY: a page is written before it is shared, and after that only through its atomics.
unsafe impl Sync for Shadow {}
// SAFETY: the pointers are to memory that outlives the launch.
unsafe impl Send for Shadow {}

/// A shadow's table of pages, for a caller that keeps it at hand.
#[derive(Clone, Copy)]
pub struct Pages(NonNull<AtomicPtr<Page>>);

impl Pages {
    /// As [`Shadow::claim`], with an error also when the word has no page yet.
    ///
    /// # Safety
    /// The word lies inside the shadow, which is still there.
    #[inline(always)]
    pub unsafe fn claim(self, word: usize, block: Option<u32>, writes: bool) -> Result<bool, Contended> {
        // SAFETY: as the caller promises.
        let page = unsafe { self.0.add(word / PAGE_WORDS).as_ref().load(Acquire).as_ref() }.ok_or(Contended)?;
        page.claim(word, block, writes)
    }
}

impl Shadow {
    /// None until a word has been visited.
    pub fn pages(&self) -> Option<Pages> {
        self.pages.get().map(|pages| Pages(NonNull::from(&pages[..]).cast()))
    }

    pub fn new(data: u64, len: usize, written: *mut u8) -> Shadow {
        Shadow { data: data as *mut u8, written, len, pool: Pool::default(), pages: OnceLock::new() }
    }

    pub fn pages_len(&self) -> usize {
        self.len.div_ceil(PAGE_BYTES)
    }

    /// Comes before any access to a word. True when `block` owns it, or none is given because there is one worker.
    /// False when it is one of several blocks that read the word.
    #[inline(always)]
    pub fn claim(&self, word: usize, block: Option<u32>, writes: bool) -> Result<bool, Contended> {
        // SAFETY: zeros are null pointers. The system provides them only where they are touched.
        let pages = self.pages.get_or_init(|| unsafe { Box::new_zeroed_slice(self.pages_len()).assume_init() });
        let slot = &pages[word / PAGE_WORDS];
        // SAFETY: a page lives as long as its shadow.
        let page = unsafe { slot.load(Acquire).as_ref() }.unwrap_or_else(|| self.add_page(word / PAGE_WORDS, slot));
        page.claim(word, block, writes)
    }

    #[cold]
    fn add_page(&self, index: usize, slot: &AtomicPtr<Page>) -> &Page {
        // SAFETY: zeros are an unowned word.
        let page = unsafe { self.pool.add_zeroed() }.as_ptr();
        for (live, saved, len) in self.saved_parts(index, page) {
            // SAFETY: no worker writes these bytes before their page exists, and if one does by now, this copy goes unused.
            unsafe { ptr::copy_nonoverlapping(live, saved, len) };
        }
        let installed = slot.compare_exchange(ptr::null_mut(), page, AcqRel, Acquire).err().unwrap_or(page);
        // SAFETY: a page lives as long as the pool.
        unsafe { &*installed }
    }

    /// Undoes everything that the launch wrote. No worker is running.
    pub fn restore(&mut self) {
        let pages = self.pages.get().into_iter().flatten().map(|slot| slot.load(Relaxed));
        for (index, page) in pages.enumerate().filter(|(_, page)| !page.is_null()) {
            for (live, saved, len) in self.saved_parts(index, page) {
                // SAFETY: the reverse of the copy in `add_page`.
                unsafe { ptr::copy_nonoverlapping(saved, live, len) };
            }
        }
    }

    fn saved_parts(&self, index: usize, page: *mut Page) -> impl Iterator<Item = (*mut u8, *mut u8, usize)> + use<> {
        let start = index * PAGE_BYTES;
        let len = PAGE_BYTES.min(self.len - start);
        let part = |offset: usize| page.cast::<u8>().wrapping_add(offset);
        let parts =
            [(self.data, part(offset_of!(Page, data_before))), (self.written, part(offset_of!(Page, written_before)))];
        parts
            .into_iter()
            .filter(|part| !part.0.is_null())
            .map(move |(live, saved)| (live.wrapping_add(start), saved, len))
    }
}

impl Page {
    #[inline(always)]
    fn claim(&self, word: usize, block: Option<u32>, writes: bool) -> Result<bool, Contended> {
        let (Some(block), owner) = (block, &self.owners[word % PAGE_WORDS]) else { return Ok(true) };
        let mine = (block + 1) * 2;
        let mut seen = owner.load(Relaxed);
        loop {
            let wanted = if seen == UNOWNED || seen & !WRITTEN == mine {
                mine | seen & WRITTEN | u32::from(writes)
            } else if writes || seen & WRITTEN != 0 {
                return Err(Contended);
            } else {
                READ_BY_MANY
            };
            match if wanted == seen { Ok(seen) } else { owner.compare_exchange(seen, wanted, Relaxed, Relaxed) } {
                Ok(_) => return Ok(wanted != READ_BY_MANY),
                Err(changed) => seen = changed,
            }
        }
    }
}
