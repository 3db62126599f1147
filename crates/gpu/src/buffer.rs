use std::marker::PhantomData;

use anyhow::{Context, Result, ensure};
use module::Module;

use crate::{CouldNotRun, DeviceMut, DevicePtr, Gpu, Pod};

/// An array in device memory, freed when dropped. It starts at a multiple of 256 bytes.
pub struct Buffer<T> {
    gpu: Gpu,
    address: u64,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    pub(crate) fn new(gpu: &Gpu, len: usize) -> Result<Buffer<T>> {
        let address = gpu.device().alloc(len.saturating_mul(size_of::<T>()), size_of::<T>());
        let address =
            address.with_context(|| CouldNotRun(format!("could not allocate {len} elements; use a smaller size")))?;
        gpu.inspection().buffers.borrow_mut().insert(address, len * size_of::<T>());
        Ok(Buffer { gpu: gpu.clone(), address, len, element: PhantomData })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn ptr(&self) -> DevicePtr<T> {
        DevicePtr::at(self.address)
    }

    pub fn ptr_mut(&mut self) -> DeviceMut<T> {
        DeviceMut::at(self.address)
    }

    /// Copies `values` from the host, over the whole buffer.
    pub fn write(&mut self, values: &[T]) -> Result<()> {
        ensure!(values.len() == self.len, "cannot copy {} elements into a buffer of {}", values.len(), self.len);
        self.gpu.transfer(|device| device.write(self.address, bytemuck::cast_slice(values)))
    }

    /// Waits for queued work, then copies the buffer to the host.
    pub fn download(&self) -> Result<Vec<T>> {
        // Writing each page first keeps page faults out of the transfer's time.
        let mut values = vec![T::zeroed(); self.len];
        bytemuck::cast_slice_mut::<T, u8>(&mut values).iter_mut().step_by(4096).for_each(|byte| *byte = 1);
        self.read_into(&mut values)?;
        Ok(values)
    }

    /// As [`download`](Self::download), into memory that the caller has.
    pub fn read_into(&self, values: &mut [T]) -> Result<()> {
        ensure!(values.len() == self.len, "cannot copy a buffer of {} elements into {}", self.len, values.len());
        self.gpu.synchronize()?;
        self.gpu.transfer(|device| device.read(self.address, bytemuck::cast_slice_mut(values)))
    }

    /// Queues setting every byte, as cudaMemset does.
    pub fn fill_bytes(&mut self, byte: u8) -> Result<()> {
        self.gpu.device().fill(self.address, byte, self.len * size_of::<T>())
    }

    /// Queues a copy from another buffer of the same length.
    pub fn copy_from(&mut self, source: &Buffer<T>) -> Result<()> {
        ensure!(source.len == self.len, "cannot copy {} elements into a buffer of {}", source.len, self.len);
        self.gpu.device().copy(self.address, source.address, self.len * size_of::<T>())
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        self.gpu.inspection().buffers.borrow_mut().remove(&self.address);
        self.gpu.device().free(self.address);
    }
}

/// A `__constant__` or `__device__` variable, seen as a flat array. The bindings declare one for each.
pub struct Variable<T> {
    module: &'static Module,
    name: &'static str,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Variable<T> {
    #[doc(hidden)]
    pub const fn new(module: &'static Module, name: &'static str, len: usize) -> Variable<T> {
        Variable { module, name, len, element: PhantomData }
    }

    /// Sets the first `values.len()` elements, as cudaMemcpyToSymbol does.
    pub fn write(&self, gpu: &Gpu, values: &[T]) -> Result<()> {
        ensure!(values.len() <= self.len, "`{}` holds {} elements, not {}", self.name, self.len, values.len());
        let address = gpu.device().variable(gpu.module_for(self.module, None), self.name)?;
        gpu.transfer(|device| device.write(address, bytemuck::cast_slice(values)))
    }

    pub fn download(&self, gpu: &Gpu) -> Result<Vec<T>> {
        let (address, mut values) =
            (gpu.device().variable(gpu.module_for(self.module, None), self.name)?, vec![T::zeroed(); self.len]);
        gpu.synchronize()?;
        gpu.transfer(|device| device.read(address, bytemuck::cast_slice_mut(&mut values)))?;
        Ok(values)
    }
}
