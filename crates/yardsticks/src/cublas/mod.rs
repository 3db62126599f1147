//! NVIDIA's cuBLAS, loaded at run time. Only functions that the Nano's version 10.2 has are called.

mod library;
mod routines;

use std::{
    ffi::{c_int, c_void},
    ptr,
};

use anyhow::{Context, Result, bail};
use gpu::Gpu;
use libloading::Library;

pub use self::routines::Batch;
use crate::Unavailable;

// From cublas_api.h.
/// Allows no TF32, so fp32 products keep all their bits.
const DEFAULT_MATH: c_int = 0;

/// Calls a cuBLAS function, whose parameters have exactly the types of the arguments, and checks its status.
macro_rules! call {
    ($cublas:expr, $name:ident($($argument:expr => $type:ty),*)) => {{
        type Function = unsafe extern "C" fn($($type),*) -> c_int;
        // SAFETY: each use follows the declaration in cublas_api.h, and has checked its buffers' lengths.
        let status = unsafe { $cublas.function::<Function>(stringify!($name))?($($argument),*) };
        Cublas::check(status).context(stringify!($name))
    }};
}
use call;

type Handle = *mut c_void;

/// A cuBLAS handle in the [`Gpu`]'s context. Its work is queued in the default stream, and its matrices are row-major.
pub struct Cublas {
    library: &'static Library,
    handle: Handle,
    _gpu: Gpu,
}

impl Cublas {
    /// Fails with [`Unavailable`] on the emulator, and where the library is missing or will not start.
    pub fn new(gpu: &Gpu) -> Result<Cublas> {
        let Some(driver) = &gpu.info().driver else { bail!(Unavailable("cuBLAS needs a real GPU".to_owned())) };
        let mut cublas = Cublas { library: library::suiting(driver)?, handle: ptr::null_mut(), _gpu: gpu.clone() };
        cublas.start().map_err(|error| Unavailable(format!("cuBLAS would not start: {error:#}")))?;
        Ok(cublas)
    }

    fn start(&mut self) -> Result<()> {
        call!(self, cublasCreate_v2(&mut self.handle => *mut Handle))?;
        call!(self, cublasSetMathMode(self.handle => Handle, DEFAULT_MATH => c_int))
    }

    /// The `cublasHandle_t`, to pass to a [`function`](Self::function).
    pub fn raw(&self) -> *mut c_void {
        self.handle
    }

    /// Any other function of the library, by its exported name, such as `cublasSscal_v2`.
    ///
    /// # Safety
    /// `F` is an `unsafe extern "C" fn` that matches the function's declaration.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        // SAFETY: as the caller promises, and the library is never unloaded.
        let symbol = unsafe { self.library.get::<F>(name) };
        Ok(*symbol.map_err(|_| Unavailable(format!("this version of cuBLAS has no {name}")))?)
    }

    /// Turns a `cublasStatus_t` into a result.
    pub fn check(status: c_int) -> Result<()> {
        let meaning = match status {
            0 => return Ok(()),
            1 => "it could not use the GPU",
            3 => "it ran out of memory",
            7 => "an argument is invalid",
            8 => "it does not support this GPU",
            13 => "its kernel failed",
            15 => "it does not support this case",
            _ => "it failed",
        };
        bail!("{meaning} (status {status})")
    }

    fn destroy(&mut self) -> Result<()> {
        call!(self, cublasDestroy_v2(self.handle => Handle))
    }
}

impl Drop for Cublas {
    fn drop(&mut self) {
        if !self.handle.is_null() {
            let _ = self.destroy();
        }
    }
}

#[cfg(test)]
mod tests {
    use gpu::Backend;

    use super::*;

    #[test]
    fn the_emulator_has_none() {
        assert!(Cublas::new(&Gpu::open(Backend::Emulator).unwrap()).is_err_and(|error| error.is::<Unavailable>()));
    }
}
