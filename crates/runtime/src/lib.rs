//! CUDA's runtime API over the emulator, which runs a whole program and checks its host code.
//!
//! The program's host pass is a shared library. [`run`] loads it into this process and calls its `main`, and its CUDA
//! calls arrive in `api`. Work is done at once, in the order of the calls; [`emulator::Streams`] says what a GPU would
//! have promised, and page protection catches the host relying on more. `docs/programs.md` lists what is checked.

mod allocations;
mod api;
mod blame;
mod entry;
mod error;
mod graph;
mod guard;
mod handles;
mod launch;
mod libraries;
mod needs;
mod plan;
mod reporter;
mod signals;
mod state;
mod trace;
mod transfer;
mod work;

use std::{
    convert::Infallible,
    ffi::{CString, OsString, c_char, c_int},
    os::unix::ffi::OsStrExt,
    ptr,
};

use anyhow::{Context, Result};
use libloading::Library;

pub use crate::{
    needs::{Effort, Launched, Needs, Place},
    plan::{Kernels, Plan, Summary},
};

/// The C functions that this crate answers, in the order in which [`run`] hands them to [`Plan::api`].
pub fn entry_points() -> Vec<&'static str> {
    api::all().into_iter().map(|(name, _)| name).collect()
}

/// Becomes the program: this process ends as it does, and leaves a [`Summary`] in [`Plan::summary`].
///
/// # Safety
/// The plan names what `kernel-build` made of one program, which may do anything.
pub unsafe fn run(plan: Plan, arguments: &[OsString]) -> Result<Infallible> {
    type Main = unsafe extern "C" fn(c_int, *const *mut c_char, *const *mut c_char) -> c_int;
    type CallMain = unsafe extern "C" fn(Main, c_int, *const *mut c_char, *const *mut c_char) -> c_int;
    let words = arguments.iter().map(|word| Ok(CString::new(word.as_bytes())?.into_raw()));
    let words: Vec<*mut c_char> = words.chain([Ok(ptr::null_mut())]).collect::<Result<_>>()?;
    let functions: Vec<*const ()> = api::all().into_iter().map(|(_, function)| function).collect();

    // SAFETY: as the caller promises. Neither library is ever unloaded, since `exit` does not return.
    unsafe {
        let api = Library::new(&plan.api).context("could not load the runtime API")?;
        api.get::<unsafe extern "C" fn(*const *const ())>("cuda100_connect")?(functions.as_ptr());
        let host = plan.host.clone();
        entry::start(state::Runtime::new(plan)?);
        signals::install();
        // This runs the program's static constructors, which may call CUDA already.
        let host = Library::new(&host).context("could not load the program")?;
        let main = host.get::<Main>("main").context("the program has no `main`")?;
        let call_main = api.get::<CallMain>("cuda100_call_main")?;
        libc::exit(call_main(*main, arguments.len() as c_int, words.as_ptr(), signals::environment()))
    }
}
