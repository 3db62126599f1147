//! Programmatic dependent launch. Its driver function is newer than CUDA 10.2, and is sought only where it can work.

use std::ffi::c_void;

use anyhow::Result;
use cudarc::driver::sys::{self, CUfunction, CUfunction_attribute::CU_FUNC_ATTRIBUTE_PTX_VERSION, CUresult, CUstream};

use super::{Cuda, error};

/// From CUDA 12.3, a graph can hold such a launch.
const OLDEST_DRIVER: i32 = 12_030;
const OLDEST_BUILD: i32 = 90;
/// `CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION`.
const MAY_OVERLAP: u32 = 6;

/// `CUlaunchAttribute`, whose value is a union of 64 bytes.
#[repr(C, align(8))]
struct Attribute {
    id: u32,
    padding: u32,
    value: [i32; 16],
}

/// `CUlaunchConfig`.
#[repr(C)]
struct Config {
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: u32,
    stream: CUstream,
    attributes: *const Attribute,
    count: u32,
}

type LaunchEx = unsafe extern "C" fn(*const Config, CUfunction, *mut *mut c_void, *mut *mut c_void) -> CUresult;

impl Cuda {
    /// A build for an older chip has no instruction with which to wait, even when it runs on a newer one.
    pub(super) fn can_overlap(&self, function: CUfunction) -> Result<bool> {
        let (mut build, which) = (0, CU_FUNC_ATTRIBUTE_PTX_VERSION);
        call!(self, cuFuncGetAttribute(&mut build, which, function), "asking which chip a kernel was built for")?;
        Ok(self.context.driver >= OLDEST_DRIVER && build >= OLDEST_BUILD)
    }
}

/// # Safety
/// As for `cuLaunchKernel`.
pub(super) unsafe fn launch(
    function: CUfunction,
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: u32,
    stream: CUstream,
    arguments: *mut *mut c_void,
) -> Result<CUresult> {
    let mut attribute = Attribute { id: MAY_OVERLAP, padding: 0, value: [0; 16] };
    attribute.value[0] = 1;
    let config = Config { grid, block, shared_bytes, stream, attributes: &attribute, count: 1 };
    // SAFETY: the types are those of CUDA 12's `cuda.h`, and the caller answers for the rest.
    Ok(unsafe {
        sys::culib().get::<LaunchEx>(b"cuLaunchKernelEx\0")?(&config, function, arguments, std::ptr::null_mut())
    })
}
