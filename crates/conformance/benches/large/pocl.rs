//! Just enough OpenCL to run `pocl.cl` on the CPU. The library is opened at run time, so nothing else needs it.

use std::{
    ffi::{CString, c_void},
    ptr::{self, null, null_mut},
};

use anyhow::{Context, Result, ensure};
use libloading::Library;

type Handle = *mut c_void;

const CPU: u64 = 1 << 1;
const COPY_HOST_POINTER: u64 = 1 << 5;

/// Calls an OpenCL function, whose signature follows from the arguments.
macro_rules! call {
    ($library:expr, $name:ident($($argument:expr => $ty:ty),*) -> $result:ty) => {
        // SAFETY: each use spells the function's signature as the OpenCL specification gives it.
        unsafe { $library.get::<unsafe extern "C" fn($($ty),*) -> $result>(stringify!($name))?($($argument),*) }
    };
}

/// A kernel with its three buffers and its size.
pub struct Prepared {
    library: Library,
    queue: Handle,
    kernel: Handle,
    out: Handle,
    n: usize,
}

impl Prepared {
    pub fn new(name: &str, [a, b]: [&[f32]; 2], n: usize) -> Result<Prepared> {
        // SAFETY: it is the system's own library.
        let cl = unsafe { Library::new("libOpenCL.so.1") }.context("install Debian's pocl-opencl-icd")?;
        let (mut platform, mut device, no_status): (Handle, Handle, Handle) = (null_mut(), null_mut(), null_mut());
        call!(cl, clGetPlatformIDs(1 => u32, &mut platform => *mut Handle, null_mut() => Handle) -> i32);
        let found = call!(cl, clGetDeviceIDs(platform => Handle, CPU => u64, 1 => u32, &mut device => *mut Handle, null_mut() => Handle) -> i32);
        ensure!(found == 0, "OpenCL has no CPU device; install Debian's pocl-opencl-icd");
        let context = call!(cl, clCreateContext(null_mut() => Handle, 1 => u32, &device => *const Handle, null_mut() => Handle, null_mut() => Handle, no_status => Handle) -> Handle);
        let queue = call!(cl, clCreateCommandQueue(context => Handle, device => Handle, 0 => u64, no_status => Handle) -> Handle);

        let (source, name) = (CString::new(include_str!("pocl.cl"))?, CString::new(name)?);
        let text: Handle = source.as_ptr().cast_mut().cast();
        let program = call!(cl, clCreateProgramWithSource(context => Handle, 1 => u32, &text => *const Handle, null_mut() => Handle, no_status => Handle) -> Handle);
        let built = call!(cl, clBuildProgram(program => Handle, 1 => u32, &device => *const Handle, null_mut() => Handle, null_mut() => Handle, null_mut() => Handle) -> i32);
        ensure!(built == 0, "pocl.cl did not build: error {built}");
        let kernel = call!(cl, clCreateKernel(program => Handle, name.as_ptr().cast() => *const c_void, no_status => Handle) -> Handle);

        let mut buffers = Vec::new();
        for (index, values) in (0..).zip([a, a, b]) {
            let buffer = call!(cl, clCreateBuffer(context => Handle, COPY_HOST_POINTER => u64, size_of_val(values) => usize, values.as_ptr() => *const f32, no_status => Handle) -> Handle);
            call!(cl, clSetKernelArg(kernel => Handle, index => u32, size_of::<Handle>() => usize, &buffer => *const Handle) -> i32);
            buffers.push(buffer);
        }
        call!(cl, clSetKernelArg(kernel => Handle, 3 => u32, size_of::<i32>() => usize, &(n as i32) => *const i32) -> i32);
        Ok(Prepared { library: cl, queue, kernel, out: buffers[0], n })
    }

    pub fn run(&self) -> Result<()> {
        let (grid, block) = ([self.n; 2], [16; 2]);
        let queued = call!(self.library, clEnqueueNDRangeKernel(self.queue => Handle, self.kernel => Handle, 2 => u32, null() => *const usize, &grid => *const [usize; 2], &block => *const [usize; 2], 0 => u32, null_mut() => Handle, null_mut() => Handle) -> i32);
        let finished = call!(self.library, clFinish(self.queue => Handle) -> i32);
        ensure!(queued == 0 && finished == 0, "the kernel failed: errors {queued} and {finished}");
        Ok(())
    }

    pub fn download(&self) -> Result<Vec<f32>> {
        let mut values = vec![0.0; self.n * self.n];
        let (bytes, to) = (size_of_val(&values[..]), ptr::from_mut(&mut values[..]).cast());
        call!(self.library, clEnqueueReadBuffer(self.queue => Handle, self.out => Handle, 1 => u32, 0 => usize, bytes => usize, to => Handle, 0 => u32, null_mut() => Handle, null_mut() => Handle) -> i32);
        Ok(values)
    }
}
