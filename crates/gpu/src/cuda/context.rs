//! Finds the GPU, once per process.

use std::{ffi::CStr, path::Path, ptr, sync::OnceLock};

use anyhow::{Result, anyhow, bail, ensure};
use cudarc::driver::sys::{self, CUdevice, CUdevice_attribute as Attribute, CUresult};
use hardware::Arch;

use super::error::check;
use crate::DeviceInfo;

/// CUDA 10.2, as the driver writes it.
const OLDEST_DRIVER: i32 = 10_020;
/// What a desktop card and a Jetson leave in /dev.
const DEVICE_FILES: [&str; 2] = ["/dev/nvidia0", "/dev/nvhost-gpu"];

/// The first device's primary context. It lasts until the process ends: making one takes a large part of a second, and
/// the function that cudarc would release it with is missing from CUDA 10.2.
pub struct Context {
    pub raw: usize,
    /// The newest CUDA that the driver supports, as it writes that.
    pub driver: i32,
    pub info: DeviceInfo,
}

/// The inner error says why there is no GPU. The outer one says why the GPU that is there cannot be used.
pub fn discover() -> Result<Result<&'static Context, &'static str>> {
    static FOUND: OnceLock<Result<Result<Context, &'static str>>> = OnceLock::new();
    match FOUND.get_or_init(start) {
        Ok(found) => Ok(found.as_ref().map_err(|absence| *absence)),
        Err(error) => {
            Err(anyhow!("this machine's GPU cannot be used: {error:#}. `--backend emulator` runs without it"))
        }
    }
}

fn start() -> Result<Result<Context, &'static str>> {
    // SAFETY: loads the system's driver, if there is one. Without this check every call below would panic.
    if !unsafe { sys::is_culib_present() } {
        let has_gpu = DEVICE_FILES.iter().any(|path| Path::new(path).exists());
        ensure!(!has_gpu, "libcuda was not found; install NVIDIA's driver, or add its folder to LD_LIBRARY_PATH");
        return Ok(Err("NVIDIA's driver is not installed"));
    }
    let (mut version, mut device, mut context) = (0, 0, ptr::null_mut());
    // SAFETY: each call is given valid places for its results, in the order that the driver requires.
    unsafe {
        match sys::cuInit(0) {
            CUresult::CUDA_ERROR_NO_DEVICE => return Ok(Err("the driver sees no device")),
            CUresult::CUDA_ERROR_STUB_LIBRARY => return Ok(Err("libcuda is only the toolkit's stub")),
            code => check(code, || "starting the driver (does `nvidia-smi` work for this user?)".into())?,
        }
        check(sys::cuDriverGetVersion(&mut version), || "asking for the driver's version".into())?;
        if version < OLDEST_DRIVER {
            bail!("its driver supports CUDA {}, and 10.2 is needed; update the driver", dotted(version));
        }
        check(sys::cuDeviceGet(&mut device, 0), || "opening the first device".into())?;
        check(sys::cuDevicePrimaryCtxRetain(&mut context, device), || "making a context".into())?;
    }
    Ok(Ok(Context { raw: context as usize, driver: version, info: describe(device, version)? }))
}

fn describe(device: CUdevice, driver: i32) -> Result<DeviceInfo> {
    let attribute = |which: Attribute| {
        let mut value = 0;
        // SAFETY: `value` is a valid place for the result.
        check(unsafe { sys::cuDeviceGetAttribute(&mut value, which, device) }, || format!("asking for {which:?}"))?;
        anyhow::Ok(value as usize)
    };
    let (mut name, mut memory_bytes) = ([0u8; 256], 0);
    // SAFETY: the driver writes at most the length given, which leaves the last byte as a terminator.
    check(unsafe { sys::cuDeviceGetName(name.as_mut_ptr().cast(), 255, device) }, || "asking for the name".into())?;
    // SAFETY: `memory_bytes` is a valid place for the result.
    check(unsafe { sys::cuDeviceTotalMem_v2(&mut memory_bytes, device) }, || "asking for the memory size".into())?;
    let major = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    let minor = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    let is_integrated = attribute(Attribute::CU_DEVICE_ATTRIBUTE_INTEGRATED)? != 0;
    let memory_hz = attribute(Attribute::CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE)? as f64 * 1e3;
    let bus_bytes = attribute(Attribute::CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)? as f64 / 8.0;
    Ok(DeviceInfo {
        name: CStr::from_bytes_until_nul(&name)?.to_string_lossy().into_owned(),
        arch: Arch((major * 10 + minor) as u32),
        sm_count: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        threads_per_sm: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?,
        threads_per_block: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
        registers_per_block: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK)?,
        shared_bytes_per_block: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?,
        clock_hz: Some(attribute(Attribute::CU_DEVICE_ATTRIBUTE_CLOCK_RATE)? as f64 * 1e3),
        has_watchdog: attribute(Attribute::CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT)? != 0,
        memory_bytes,
        // The bus carries data on both edges of the clock.
        rated_bandwidth: Some(2.0 * memory_hz * bus_bytes).filter(|&rate| rate > 0.0 && !is_integrated),
        l2_bytes: attribute(Attribute::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?,
        is_integrated,
        driver: Some(dotted(driver)),
    })
}

fn dotted(version: i32) -> String {
    format!("{}.{}", version / 1000, version % 1000 / 10)
}
