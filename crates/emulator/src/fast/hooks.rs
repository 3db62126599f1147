//! Where an unchecked kernel calls in. The table mirrors the one in `fast.cpp`.

use std::{
    cell::Cell,
    ffi::{CStr, c_char},
    ptr,
};

use super::block::Threads;
use crate::{
    abi::{Barrier, Caller, WarpOp},
    fibers,
    warp_call::WarpCall,
};

#[repr(C)]
pub struct FastHooks {
    builtins: extern "C" fn() -> *const [u32; 3],
    barrier: extern "C" fn(Barrier, bool) -> u32,
    warp: extern "C" fn(WarpOp, u32, u64, i32, i32, Caller) -> u64,
    shared: extern "C" fn(u64, usize) -> *mut u8,
    fetch: extern "C" fn(u64, f32, f32) -> *const [f32; 4],
    print: unsafe extern "C" fn(*const c_char),
}

pub static HOOKS: FastHooks = FastHooks { builtins, barrier, warp, shared, fetch, print };

thread_local! {
    pub static CURRENT: Cell<*mut Threads<'static>> = const { Cell::new(ptr::null_mut()) };
}

/// The borrow ends before any switch of fibers, and before any call into the kernel.
#[inline(always)]
pub fn with_threads<R>(event: impl FnOnce(&mut Threads<'_>) -> R) -> R {
    // SAFETY: a worker sets this before it runs any kernel, and reaches its threads in no other way.
    event(unsafe { &mut *CURRENT.get() })
}

extern "C" fn builtins() -> *const [u32; 3] {
    with_threads(|threads| threads.builtins.as_ptr())
}

extern "C" fn barrier(kind: Barrier, predicate: bool) -> u32 {
    with_threads(|threads| threads.arrive_at_barrier(predicate));
    fibers::suspend();
    with_threads(|threads| threads.barrier_answer(kind)) as u32
}

extern "C" fn warp(op: WarpOp, mask: u32, value: u64, operand: i32, width: i32, caller: Caller) -> u64 {
    with_threads(|threads| threads.arrive_at_warp_call(WarpCall { op, mask, value, operand, width }, caller));
    fibers::suspend();
    with_threads(|threads| threads.warp_answer())
}

extern "C" fn shared(key: u64, bytes: usize) -> *mut u8 {
    with_threads(|threads| threads.shared(key, bytes))
}

extern "C" fn fetch(texture: u64, x: f32, y: f32) -> *const [f32; 4] {
    with_threads(|threads| ptr::from_ref(threads.fetch(texture, [x, y])))
}

unsafe extern "C" fn print(formatted: *const c_char) {
    // SAFETY: the runtime passes what vsnprintf wrote.
    with_threads(|threads| threads.print(unsafe { CStr::from_ptr(formatted) }));
}
