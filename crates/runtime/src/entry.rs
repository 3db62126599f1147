//! What happens around each call of the runtime API, and at the program's end.

use std::{
    cell::Cell,
    ptr,
    sync::{Mutex, MutexGuard, OnceLock, PoisonError},
};

use crate::{
    error::{Code, Failure, Result, null_argument},
    state::Runtime,
    trace::Trace,
};

static RUNTIME: OnceLock<(u32, Mutex<Runtime>)> = OnceLock::new();

thread_local! {
    pub static LAST_ERROR: Cell<Code> = const { Cell::new(Code::Success) };
    /// The runtime, while this thread holds its lock. A callback or a signal may come back here meanwhile.
    static HELD: Cell<*mut Runtime> = const { Cell::new(ptr::null_mut()) };
}

pub fn start(runtime: Runtime) {
    extern "C" fn finish() {
        if is_first_process() {
            with(Runtime::finish);
        }
    }
    RUNTIME.get_or_init(|| (std::process::id(), Mutex::new(runtime)));
    // SAFETY: it only registers a function. Being the first, that runs after the program's own destructors.
    unsafe { libc::atexit(finish) };
}

/// False in a process that the program has forked.
pub fn is_first_process() -> bool {
    RUNTIME.get().is_some_and(|&(id, _)| id == std::process::id())
}

pub fn is_inside_a_call() -> bool {
    !HELD.get().is_null()
}

fn lock() -> &'static Mutex<Runtime> {
    &RUNTIME.get().expect("the runtime starts before the program").1
}

fn holding<T>(mut guard: MutexGuard<'_, Runtime>, action: impl FnOnce(&mut Runtime) -> T) -> T {
    HELD.set(&raw mut *guard);
    let result = action(&mut guard);
    HELD.set(ptr::null_mut());
    result
}

pub fn with<T>(action: impl FnOnce(&mut Runtime) -> T) -> T {
    // SAFETY: only this thread has the runtime, and a call that it is inside is waiting for the program's code.
    match unsafe { HELD.get().as_mut() } {
        Some(runtime) => action(runtime),
        None => holding(lock().lock().unwrap_or_else(PoisonError::into_inner), action),
    }
}

/// As [`with`], unless another thread has the runtime.
pub fn try_with<T>(action: impl FnOnce(&mut Runtime) -> T) -> Option<T> {
    if is_inside_a_call() { Some(with(action)) } else { Some(holding(lock().try_lock().ok()?, action)) }
}

/// Makes a call whose only result is its code.
pub fn call(action: impl FnOnce(&mut Runtime) -> Result) -> Code {
    answer(Some(&mut ()), action)
}

/// Makes a call that leaves a result in `out`. That is written last, as by the program itself, so that an `out` which
/// points into device memory is caught like any other access.
pub fn answer<T>(out: Option<&mut T>, action: impl FnOnce(&mut Runtime) -> Result<T>) -> Code {
    answer_always(out, |runtime| match runtime.sticky {
        Some(code) => Err(code.into()),
        None => action(runtime),
    })
}

/// As [`answer`], for the questions about the device that are answered even after a kernel has failed.
pub fn answer_always<T>(out: Option<&mut T>, action: impl FnOnce(&mut Runtime) -> Result<T>) -> Code {
    let (trace, is_in_callback) = (Trace::here(), is_inside_a_call());
    let result = with(|runtime| {
        runtime.trace = trace;
        let result = match out {
            _ if is_in_callback => Err(Code::NotPermitted.misuse(
                "a stream's callback calls CUDA, which it may not",
                "have the callback wake another thread, and make the call there",
            )),
            None => Err(null_argument()),
            Some(_) => action(runtime),
        };
        let result = result.map_err(|Failure { code, finding }| {
            finding.into_iter().for_each(|finding| runtime.report(*finding));
            code
        });
        runtime.guard_memory();
        result
    });
    match (result, out) {
        (Ok(value), Some(out)) => {
            *out = value;
            Code::Success
        }
        (result, _) => {
            LAST_ERROR.set(result.err().unwrap_or(Code::InvalidValue));
            LAST_ERROR.get()
        }
    }
}
