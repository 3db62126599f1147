//! Serves what a library asks of Apple's C library, from glibc.

use std::{
    ffi::{CStr, CString, c_char, c_int, c_void},
    mem, ptr, slice,
};

use anyhow::{Context, Result};

/// glibc's own function, where this crate defines one of the same name.
pub fn from_glibc(name: &CStr) -> *mut c_void {
    // SAFETY: both are C strings. Every function of aarch64's glibc has had this version since the first.
    unsafe { libc::dlvsym(libc::RTLD_NEXT, name.as_ptr(), c"GLIBC_2.17".as_ptr()) }
}

/// # Safety
/// `handle` is one that glibc's `dlsym` takes.
pub unsafe fn glibc_symbol(handle: *mut c_void, name: &CStr) -> *mut c_void {
    type Find = unsafe extern "C" fn(*mut c_void, *const c_char) -> *mut c_void;
    // SAFETY: that is its signature.
    unsafe { mem::transmute::<*mut c_void, Find>(from_glibc(c"dlsym"))(handle, name.as_ptr()) }
}

pub fn resolve(mach_o_name: &[u8]) -> Result<u64> {
    let name = match mach_o_name.strip_prefix(b"_").unwrap_or(mach_o_name) {
        b"vsnprintf" => return Ok(apple_vsnprintf as *const () as u64),
        b"__sincosf_stret" => return Ok(apple_sincosf as *const () as u64),
        b"__sincos_stret" => return Ok(apple_sincos as *const () as u64),
        b"memset_pattern16" => return Ok(apple_memset_pattern16 as *const () as u64),
        // Only an exception, which no kernel throws, would reach these.
        b"__gcc_personality_v0"
        | b"__gxx_personality_v0"
        | b"__cxa_begin_catch"
        | b"_ZSt9terminatev"
        | b"_Unwind_Resume" => c"abort".into(),
        b"__exp10" => c"exp10".into(),
        b"__exp10f" => c"exp10f".into(),
        name => CString::new(name)?,
    };
    // SAFETY: the mathematical library runs nothing when it is opened, and its handle finds the C library's names too.
    let address = unsafe { glibc_symbol(crate::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_NOW), &name) };
    (!address.is_null())
        .then_some(address as u64)
        .with_context(|| format!("glibc has no {name:?}; serve it in imports.rs"))
}

/// Linux's `va_list` on aarch64. With both offsets at zero, every argument is taken from the stack.
#[repr(C)]
struct LinuxArguments {
    stack: *mut c_void,
    register_tops: [*mut c_void; 2],
    register_offsets: [c_int; 2],
}

/// Apple passes variable arguments on the stack, and its `va_list` is a pointer to them.
unsafe extern "C" fn apple_vsnprintf(
    text: *mut c_char,
    len: usize,
    format: *const c_char,
    stack: *mut c_void,
) -> c_int {
    unsafe extern "C" {
        fn vsnprintf(text: *mut c_char, len: usize, format: *const c_char, arguments: *mut LinuxArguments) -> c_int;
    }
    let mut arguments = LinuxArguments { stack, register_tops: [ptr::null_mut(); 2], register_offsets: [0; 2] };
    // SAFETY: the caller's promises are those of the C function.
    unsafe { vsnprintf(text, len, format, &mut arguments) }
}

/// The optimiser joins a sine and a cosine of one angle into a call that returns both.
#[repr(C)]
struct SineAndCosine<T>(T, T);

extern "C" fn apple_sincosf(angle: f32) -> SineAndCosine<f32> {
    SineAndCosine(angle.sin(), angle.cos())
}

extern "C" fn apple_sincos(angle: f64) -> SineAndCosine<f64> {
    SineAndCosine(angle.sin(), angle.cos())
}

/// The optimiser's way to fill an array.
unsafe extern "C" fn apple_memset_pattern16(to: *mut u8, pattern: &[u8; 16], len: usize) {
    // SAFETY: the caller passes `len` bytes to fill.
    for chunk in unsafe { slice::from_raw_parts_mut(to, len) }.chunks_mut(pattern.len()) {
        chunk.copy_from_slice(&pattern[..chunk.len()]);
    }
}
