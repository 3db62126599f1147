//! The numbers that stand for streams, events and the like. None is used twice, so that a stale one is recognised.

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicU64, Ordering},
};

use crate::{
    error::{Code, Failure, Finding, Result},
    trace::Trace,
};

pub type Handle = u64;

/// Enough to name the line behind a stale handle, without growing for ever.
const REMEMBERED: usize = 1024;

pub fn fresh() -> Handle {
    static NEXT: AtomicU64 = AtomicU64::new(0x1000);
    NEXT.fetch_add(16, Ordering::Relaxed)
}

pub trait Object {
    const NOUN: &'static str;
}

pub struct Handles<T> {
    pub live: BTreeMap<Handle, T>,
    destroyed: BTreeMap<Handle, Trace>,
}

impl<T> Default for Handles<T> {
    fn default() -> Self {
        Handles { live: BTreeMap::new(), destroyed: BTreeMap::new() }
    }
}

impl<T: Object> Handles<T> {
    pub fn add(&mut self, object: T) -> Handle {
        let handle = fresh();
        self.live.insert(handle, object);
        handle
    }

    pub fn get(&mut self, handle: Handle) -> Result<&mut T> {
        self.live.get_mut(&handle).ok_or_else(|| unknown(T::NOUN, self.destroyed.get(&handle)))
    }

    pub fn destroy(&mut self, handle: Handle, at: &Trace) -> Result<T> {
        let object = self.live.remove(&handle).ok_or_else(|| unknown(T::NOUN, self.destroyed.get(&handle)))?;
        if self.destroyed.len() == REMEMBERED {
            self.destroyed.pop_first();
        }
        self.destroyed.insert(handle, at.clone());
        Ok(object)
    }
}

fn unknown(noun: &str, destroyed: Option<&Trace>) -> Failure {
    let state = if destroyed.is_some() { "has been destroyed" } else { "was never created" };
    let cure = format!("create the {noun} before its first use, and destroy it once, after its last");
    Finding::fault("bad-call", format!("this call is given a {noun} handle that {state}"), cure)
        .notes(destroyed.map(|at| (at.clone(), "destroyed here".into())))
        .returning(Code::InvalidResourceHandle)
}
