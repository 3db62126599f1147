//! The CUDA back end. It calls only what the Nano's CUDA 10.2 driver has, which rules out cudarc's safe layer.

mod context;
mod error;
mod modules;

use std::{
    cell::{Cell, RefCell},
    ffi::c_void,
    ptr,
    time::Duration,
};

use anyhow::{Context as _, Result};
use cudarc::driver::sys;
use hardware::{Arch, Chip};
use module::{Fatbin, Module};

pub use self::tensor_map::encode_tensor_map;
use self::{context::Context, graphs::Capture, modules::Modules};
pub use self::{context::discover, error::DriverError};
use crate::{
    DeviceInfo, Launch, Stream,
    device::{Device, Handle},
};

/// Makes a driver call and checks it; the rest of the arguments say what it was for.
///
/// Every use passes handles that this back end made, and ranges that the safe layer has checked.
macro_rules! call {
    ($cuda:ident, $function:ident($($argument:expr),*), $($operation:tt)*) => {{
        // SAFETY: see above.
        let code = unsafe { sys::$function($($argument),*) };
        error::check(code, || format!($($operation)*) + &$cuda.after_last_launch()).map_err(anyhow::Error::from)
    }};
}

// These come after the macro, which they use.
mod attributes;
mod graphs;
mod host_memory;
mod overlap;
mod tensor_map;
mod texture;

pub struct Cuda {
    context: &'static Context,
    modules: RefCell<Modules>,
    /// A kernel's error surfaces in some later call, which should point back at it.
    unawaited_kernel: Cell<Option<&'static str>>,
    capture: RefCell<Option<Capture>>,
}

impl Cuda {
    pub fn new(context: &'static Context) -> Result<Cuda> {
        let modules = Modules::new(context.info.arch).into();
        let cuda = Cuda { context, modules, unawaited_kernel: None.into(), capture: None.into() };
        call!(cuda, cuCtxSetCurrent(context.raw as sys::CUcontext), "using the GPU from this thread")?;
        Ok(cuda)
    }

    pub fn raw_context(&self) -> usize {
        self.context.raw
    }

    pub fn prefer_build(&self, arch: Arch) {
        self.modules.borrow_mut().preferred = Some(arch);
    }

    pub fn fatbin(&self, module: &'static Module) -> Result<&'static Fatbin> {
        self.modules.borrow().fatbin(module)
    }

    fn after_last_launch(&self) -> String {
        self.unawaited_kernel.get().map(|kernel| format!(", after the launch of `{kernel}`")).unwrap_or_default()
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        let _ = self.wait_for_all();
    }
}

// What frees a resource has nobody to report to. It fails only after an error that has already ended the context.
impl Device for Cuda {
    fn info(&self) -> &DeviceInfo {
        &self.context.info
    }

    fn free_bytes(&self) -> Result<usize> {
        let (mut free, mut total) = (0, 0);
        call!(self, cuMemGetInfo_v2(&mut free, &mut total), "asking how much memory is free")?;
        Ok(free)
    }

    fn alloc(&self, bytes: usize, _: usize) -> Result<u64> {
        let mut address = 0;
        call!(self, cuMemAlloc_v2(&mut address, bytes.max(1)), "allocating {bytes} bytes")?;
        Ok(address)
    }

    fn free(&self, address: u64) {
        let _ = call!(self, cuMemFree_v2(address), "freeing a buffer");
    }

    fn write(&self, to: u64, bytes: &[u8]) -> Result<()> {
        call!(self, cuMemcpyHtoD_v2(to, bytes.as_ptr().cast(), bytes.len()), "copying to the GPU")
    }

    fn read(&self, from: u64, bytes: &mut [u8]) -> Result<()> {
        call!(self, cuMemcpyDtoH_v2(bytes.as_mut_ptr().cast(), from, bytes.len()), "copying from the GPU")
    }

    fn fill(&self, to: u64, byte: u8, len: usize) -> Result<()> {
        let stream = self.stream(0)?;
        call!(self, cuMemsetD8Async(to, byte, len, stream), "filling a buffer")
    }

    fn copy(&self, to: u64, from: u64, len: usize) -> Result<()> {
        let stream = self.stream(0)?;
        call!(self, cuMemcpyDtoDAsync_v2(to, from, len, stream), "copying within the GPU")
    }

    fn variable(&self, module: &'static Module, name: &str) -> Result<u64> {
        self.modules.borrow_mut().variable(module, name)
    }

    unsafe fn launch(
        &self,
        module: &'static Module,
        kernel: &'static str,
        launch: Launch<'_>,
        arguments: &[&[u8]],
    ) -> Result<()> {
        let function = self.modules.borrow_mut().function(module, kernel)?;
        let Launch { grid, block, shared_bytes, stream, is_cooperative, is_overlapping } = launch;
        // Too large a value stays too large, and the driver refuses it.
        let narrow = |value: usize| u32::try_from(value).unwrap_or(u32::MAX);
        let ([gx, gy, gz], [bx, by, bz]) = (grid.to_array().map(narrow), block.to_array().map(narrow));
        let (shared, stream) = (narrow(shared_bytes), self.stream(stream.map_or(0, Stream::raw))?);
        let mut pointers: Vec<*mut c_void> = arguments.iter().map(|bytes| bytes.as_ptr() as *mut c_void).collect();
        let pointers = pointers.as_mut_ptr();
        let launching = || format!("launching `{kernel}` with a grid of {grid} and blocks of {block}");
        let launched = match is_cooperative {
            true => call!(
                self,
                cuLaunchCooperativeKernel(function, gx, gy, gz, bx, by, bz, shared, stream, pointers),
                "launching `{kernel}` with a cooperative grid of {grid} and blocks of {block}, which must all be resident"
            ),
            false if is_overlapping && self.can_overlap(function)? => {
                // SAFETY: as the caller promises.
                let code = unsafe { overlap::launch(function, [gx, gy, gz], [bx, by, bz], shared, stream, pointers) }?;
                error::check(code, || launching() + &self.after_last_launch()).map_err(anyhow::Error::from)
            }
            false => call!(
                self,
                cuLaunchKernel(function, gx, gy, gz, bx, by, bz, shared, stream, pointers, ptr::null_mut()),
                "{}",
                launching()
            ),
        };
        match launched.as_ref().err().and_then(|_| Chip::check_launch(grid, block, shared_bytes).err()) {
            Some(reason) => launched.context(reason),
            None => launched.inspect(|()| self.unawaited_kernel.set(Some(kernel))),
        }
    }

    fn wait_for_all(&self) -> Result<()> {
        call!(self, cuCtxSynchronize(), "waiting for the GPU").inspect(|()| self.unawaited_kernel.set(None))
    }

    fn new_stream(&self) -> Result<Handle> {
        let mut stream = ptr::null_mut();
        call!(self, cuStreamCreate(&mut stream, 0), "making a stream")?;
        Ok(stream as Handle)
    }

    fn drop_stream(&self, stream: Handle) {
        let _ = call!(self, cuStreamDestroy_v2(stream as _), "destroying a stream");
    }

    fn wait_for_stream(&self, stream: Handle) -> Result<()> {
        call!(self, cuStreamSynchronize(stream as _), "waiting for a stream")
    }

    fn order_after(&self, stream: Handle, event: Handle) -> Result<()> {
        let stream = self.stream(stream)?;
        call!(self, cuStreamWaitEvent(stream, event as _, 0), "making a stream wait for an event")
    }

    fn new_event(&self) -> Result<Handle> {
        let mut event = ptr::null_mut();
        call!(self, cuEventCreate(&mut event, 0), "making an event")?;
        Ok(event as Handle)
    }

    fn drop_event(&self, event: Handle) {
        let _ = call!(self, cuEventDestroy_v2(event as _), "destroying an event");
    }

    fn record(&self, event: Handle, stream: Handle) -> Result<()> {
        let stream = self.stream(stream)?;
        call!(self, cuEventRecord(event as _, stream), "recording an event")
    }

    fn elapsed(&self, start: Handle, end: Handle) -> Result<Duration> {
        let mut milliseconds = 0.0;
        call!(self, cuEventSynchronize(end as _), "waiting for an event")?;
        call!(self, cuEventElapsedTime(&mut milliseconds, start as _, end as _), "timing two events")?;
        Duration::try_from_secs_f64(f64::from(milliseconds) / 1000.0).context("the end event came before the start")
    }
}
