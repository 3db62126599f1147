//! Stands in for macOS's dynamic loader. Preloaded into an aarch64 Linux program, it takes over `dlopen` and `dlsym`
//! for Mach-O files and passes everything else on. `.ci/mac.sh` runs the emulator's tests this way, under qemu.
#![cfg(target_os = "linux")]

mod image;
mod imports;

use std::{
    ffi::{CStr, OsStr, c_char, c_int, c_void},
    fs, mem,
    os::unix::ffi::OsStrExt,
    ptr,
    sync::{Mutex, PoisonError},
};

use crate::{image::Image, imports::from_glibc};

const MACH_O_MAGIC: [u8; 4] = 0xfeed_facf_u32.to_le_bytes();

/// An image's address is its handle. None is ever unloaded.
static IMAGES: Mutex<Vec<&'static Image>> = Mutex::new(Vec::new());

fn image_of(handle: *mut c_void) -> Option<&'static Image> {
    IMAGES.lock().unwrap_or_else(PoisonError::into_inner).iter().copied().find(|&image| ptr::eq(image, handle.cast()))
}

/// # Safety
/// As for the C library's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void {
    // SAFETY: a path that is not null is a C string.
    let name = (!path.is_null()).then(|| OsStr::from_bytes(unsafe { CStr::from_ptr(path) }.to_bytes()));
    let Some(file) = name.and_then(|name| fs::read(name).ok()).filter(|file| file.starts_with(&MACH_O_MAGIC)) else {
        type Open = unsafe extern "C" fn(*const c_char, c_int) -> *mut c_void;
        // SAFETY: that is its signature.
        return unsafe { mem::transmute::<*mut c_void, Open>(from_glibc(c"dlopen"))(path, flags) };
    };
    // SAFETY: whoever opens a library trusts it.
    match unsafe { Image::load(&file) } {
        Ok(image) => {
            let image = &*Box::leak(Box::new(image));
            IMAGES.lock().unwrap_or_else(PoisonError::into_inner).push(image);
            ptr::from_ref(image).cast_mut().cast()
        }
        Err(error) => {
            eprintln!("mac-loader: {}: {error:#}", name.unwrap_or_default().display());
            ptr::null_mut()
        }
    }
}

/// # Safety
/// As for the C library's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void {
    // SAFETY: the name is a C string, and the handle is ours or glibc's.
    unsafe {
        match image_of(handle) {
            Some(image) => image.export(CStr::from_ptr(name).to_bytes()),
            None => imports::glibc_symbol(handle, CStr::from_ptr(name)),
        }
    }
}

/// Libraries stay loaded, which the C library's may do too.
#[unsafe(no_mangle)]
pub extern "C" fn dlclose(_: *mut c_void) -> c_int {
    0
}
