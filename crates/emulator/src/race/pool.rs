//! Room for the pages of shadows and histories.
//!
//! Taking fresh memory from the system, a small page at a time, would cost a launch more than all its checks. So this
//! takes it in large chunks, and keeps some for the next launch.

use std::{
    alloc::{Layout, handle_alloc_error},
    marker::PhantomData,
    ptr::NonNull,
    sync::{Mutex, PoisonError},
};

use crate::memory::Mapping;

const CHUNK_BYTES: usize = 2 << 20;
const MOST_SPARE_CHUNKS: usize = 32;

static SPARE_CHUNKS: Mutex<Vec<Mapping>> = Mutex::new(Vec::new());

pub struct Pool<T> {
    /// The chunks, and how many values they hold together.
    filled: Mutex<(Vec<Mapping>, usize)>,
    values: PhantomData<T>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Pool { filled: Mutex::default(), values: PhantomData }
    }
}

impl<T> Pool<T> {
    const PER_CHUNK: usize = CHUNK_BYTES / size_of::<T>();

    /// The value lives until the pool is dropped.
    ///
    /// # Safety
    /// Zeros are a valid `T`.
    pub unsafe fn add_zeroed(&self) -> NonNull<T> {
        let value = {
            let (chunks, count) = &mut *self.filled.lock().unwrap_or_else(PoisonError::into_inner);
            if count.is_multiple_of(Self::PER_CHUNK) {
                let spare = SPARE_CHUNKS.lock().ok().and_then(|mut spare| spare.pop());
                // Most pools never fill their first chunk.
                let fresh = || Mapping::new(CHUNK_BYTES, 0).ok().inspect(|it| it.expect_dense_use(!chunks.is_empty()));
                let chunk = spare.or_else(fresh).unwrap_or_else(|| handle_alloc_error(Layout::new::<T>()));
                chunks.push(chunk);
            }
            *count += 1;
            Self::nth(chunks, *count - 1)
        };
        // SAFETY: it lies inside a chunk, and nothing else has been given it.
        unsafe { value.write_bytes(0, 1) };
        value
    }

    fn nth(chunks: &[Mapping], index: usize) -> NonNull<T> {
        let value = chunks[index / Self::PER_CHUNK].start().cast::<T>().wrapping_add(index % Self::PER_CHUNK);
        NonNull::new(value).expect("no mapping is at address zero")
    }
}

impl<T> Drop for Pool<T> {
    fn drop(&mut self) {
        let (chunks, count) = std::mem::take(self.filled.get_mut().unwrap_or_else(PoisonError::into_inner));
        for index in 0..count {
            // SAFETY: `add_zeroed` made each, and nothing refers to them any more.
            unsafe { Self::nth(&chunks, index).drop_in_place() };
        }
        if let Ok(mut spare) = SPARE_CHUNKS.lock() {
            let room = MOST_SPARE_CHUNKS.saturating_sub(spare.len());
            spare.extend(chunks.into_iter().take(room));
        }
    }
}
