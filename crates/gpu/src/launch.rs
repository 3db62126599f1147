use std::{any::type_name, fmt::Display};

use anyhow::{Result, anyhow};
use hardware::Dim3;

use crate::Stream;

/// What CUDA C++ writes between `<<<` and `>>>`.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub grid: Dim3,
    pub block: Dim3,
    pub shared_bytes: usize,
    pub stream: Option<&'a Stream>,
    pub is_cooperative: bool,
    pub is_overlapping: bool,
}

impl<'a> Launch<'a> {
    /// `grid` counts blocks, and `block` counts threads. Each is a number, `[x, y]` or `[x, y, z]`.
    pub fn new(grid: impl Into<Dim3>, block: impl Into<Dim3>) -> Launch<'a> {
        let (grid, block) = (grid.into(), block.into());
        Launch { grid, block, shared_bytes: 0, stream: None, is_cooperative: false, is_overlapping: false }
    }

    /// The size of the kernel's `extern __shared__` array.
    pub fn shared_bytes(self, shared_bytes: usize) -> Launch<'a> {
        Launch { shared_bytes, ..self }
    }

    /// Has all the blocks resident at once, so that they may wait for each other. There can be no more of them than
    /// [`Gpu::cooperative_blocks`](crate::Gpu::cooperative_blocks). A chip before `sm_60` skips the step.
    pub fn cooperative(self) -> Launch<'a> {
        Launch { is_cooperative: true, ..self }
    }

    /// Lets it start before the kernel ahead of it has ended, as `overlap.cuh` in the primitives describes. That takes a
    /// build for `sm_90` or later and a driver for CUDA 12.3. Without those, or if it is cooperative, this does nothing.
    pub fn overlapping(self) -> Launch<'a> {
        Launch { is_overlapping: true, ..self }
    }

    pub fn on(self, stream: &'a Stream) -> Launch<'a> {
        self.in_stream(Some(stream))
    }

    pub(crate) fn in_stream(self, stream: Option<&Stream>) -> Launch<'_> {
        let Launch { grid, block, shared_bytes, is_cooperative, is_overlapping, .. } = self;
        Launch { grid, block, shared_bytes, stream, is_cooperative, is_overlapping }
    }
}

/// An integer that a binding passes as a `T`. One that does not fit is an error, never a truncation.
pub trait Integer<T> {
    fn narrow(self, what: &str) -> Result<T>;
}

impl<T, From: TryInto<T> + Display + Copy> Integer<T> for From {
    fn narrow(self, what: &str) -> Result<T> {
        self.try_into().map_err(|_| anyhow!("{what} is an {}, which cannot hold {self}", type_name::<T>()))
    }
}
