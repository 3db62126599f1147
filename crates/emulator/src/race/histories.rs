//! One worker's [`History`] for each word of a region, made a page at a time as its blocks touch it.

use std::ptr::NonNull;

use super::{
    Contended, Probe, Shadow,
    history::{History, WORD_BYTES},
    pool::Pool,
    shadow::PAGE_WORDS,
};

type Page = [History; PAGE_WORDS];

#[derive(Default)]
pub struct Histories {
    /// By page of the region. Empty until a word is visited.
    table: Box<[Option<NonNull<Page>>]>,
    in_use: Vec<usize>,
    spare: Vec<NonNull<Page>>,
    pool: Pool<Page>,
}

/// The table of a [`Histories`], for a caller that keeps it at hand.
#[derive(Clone, Copy)]
pub struct HistoryTable(NonNull<Option<NonNull<Page>>>);

impl HistoryTable {
    /// None when the word has no page yet.
    ///
    /// # Safety
    /// The word lies inside the region, whose histories are still there and not borrowed.
    #[inline(always)]
    pub unsafe fn get<'a>(self, word: usize) -> Option<&'a mut History> {
        // SAFETY: as the caller promises.
        Some(&mut unsafe { self.0.add(word / PAGE_WORDS).read()?.as_mut() }[word % PAGE_WORDS])
    }
}

impl Histories {
    pub fn table(&mut self) -> Option<HistoryTable> {
        (!self.table.is_empty()).then(|| HistoryTable(NonNull::from(&mut self.table[..]).cast()))
    }

    /// Checks and records an access. `is_parallel` says that other workers may be using the shadow.
    #[inline(always)]
    pub fn visit(
        &mut self,
        shadow: &Shadow,
        offset: usize,
        len: usize,
        is_parallel: bool,
        probe: &mut Probe<'_>,
    ) -> Result<(), Contended> {
        let (mut at, end) = (offset, offset + len);
        while at < end {
            let (word, bytes) = (at / WORD_BYTES, at % WORD_BYTES..WORD_BYTES.min(at % WORD_BYTES + end - at));
            at += bytes.len();
            if shadow.claim(word, is_parallel.then_some(probe.record.block), probe.kind.writes())? {
                let known = self.table.get(word / PAGE_WORDS).copied().flatten();
                let mut page = known.unwrap_or_else(|| self.add_page(word / PAGE_WORDS, shadow.pages_len()));
                // SAFETY: a page lives as long as the pool, and is in the table once.
                unsafe { page.as_mut()[word % PAGE_WORDS].visit(bytes, probe) };
            }
        }
        Ok(())
    }

    #[cold]
    fn add_page(&mut self, index: usize, pages: usize) -> NonNull<Page> {
        if self.table.is_empty() {
            // SAFETY: zeros are `None`. The system provides them only where they are touched.
            self.table = unsafe { Box::new_zeroed_slice(pages).assume_init() };
        }
        // SAFETY: zeros are an empty history.
        let page = self.spare.pop().unwrap_or_else(|| unsafe { self.pool.add_zeroed() });
        self.in_use.push(index);
        *self.table[index].insert(page)
    }

    /// Lets the next block use the same pages for other words, which keeps them in the cache. They are not cleared, so
    /// this is only for memory in which what an earlier block did is of no account.
    pub fn recycle(&mut self) {
        self.spare.extend(self.in_use.drain(..).filter_map(|index| self.table[index].take()));
    }
}
