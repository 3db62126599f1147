//! Allocating and freeing.

use emulator::{Device, Footprint, Ranges, StreamId};
use hardware::Chip;

use super::{
    copies::{Extent, PitchedPointer},
    device::check_device,
};
use crate::{
    allocations::{Allocation, Attachment, Kind},
    entry::{answer, call},
    error::{Code, Result, needs_arch},
    handles::Handle,
    state::Runtime,
    work::Stream,
};

functions![
    cudaMalloc,
    cudaMallocPitch,
    cudaMalloc3D,
    cudaMallocAsync,
    cudaMallocManaged,
    cudaMallocHost,
    cudaHostAlloc,
    cudaHostRegister,
    cudaHostUnregister,
    cudaHostGetDevicePointer,
    cudaFree,
    cudaFreeAsync,
    cudaFreeHost,
    cudaDeviceGetDefaultMemPool,
    cudaMemPoolSetAttribute,
    cudaMemPoolTrimTo,
    cudaMemGetInfo,
    cudaPointerGetAttributes,
    cudaMemPrefetchAsync,
    cudaMemAdvise,
    cudaStreamAttachMemAsync,
];

const PITCH_BYTES: usize = 512;
const ATTACH_GLOBAL: u32 = 1;
const ATTACH_HOST: u32 = 2;
const CPU: i32 = -1;
const DEFAULT_POOL: Handle = 1;

#[repr(C)]
struct PointerAttributes {
    kind: u32,
    device: i32,
    on_device: u64,
    on_host: u64,
}

impl Runtime {
    /// As [`Runtime::allocate`], for the calls that a capture does not allow.
    pub(super) fn allocate_now(&mut self, bytes: usize, kind: Kind) -> Result<u64> {
        let is_strict = |stream: &Stream| stream.capture.as_ref().is_some_and(|it| !it.is_relaxed);
        self.refuse_in_capture(Code::StreamCaptureUnsupported, is_strict)?;
        self.allocate(bytes, kind)
    }

    /// Freeing waits for all queued work.
    pub(super) fn free(&mut self, address: u64, function: &str) -> Result {
        if address != 0 {
            self.check_free(address, function)?;
            self.wait_for_all()?;
            self.release(address);
        }
        Ok(())
    }

    fn allocate_rows(&mut self, row_bytes: usize, rows: usize) -> Result<u64> {
        let address = self.allocate_now(pitch_for(row_bytes).saturating_mul(rows), Kind::Device)?;
        self.allocations.holding_mut(address).into_iter().for_each(|it| it.pitch = Some(pitch_for(row_bytes)));
        Ok(address)
    }

    fn uncaptured_stream(&mut self, stream: Handle, function: &str) -> Result<StreamId> {
        if self.capture_of(stream)?.is_some() {
            self.lack(&format!("{function} in a graph"));
        }
        self.running_stream(stream)
    }

    pub(super) fn need_pascal(&self, code: Code, feature: &str) -> Result {
        match self.is_before_pascal() {
            true => Err(code.refusal(format!("{} has no {feature}", self.chip().arch), needs_arch(60))),
            false => Ok(()),
        }
    }

    fn managed(&mut self, address: u64) -> Result<&mut Allocation> {
        let found = self
            .allocations
            .holding_mut(address)
            .filter(|it| matches!(it.kind, Kind::Managed(_)) && it.freed.is_none());
        found.ok_or_else(|| Code::InvalidValue.misuse("this call takes only managed memory", "use cudaMallocManaged"))
    }
}

fn pitch_for(row_bytes: usize) -> usize {
    row_bytes.checked_next_multiple_of(PITCH_BYTES).unwrap_or(usize::MAX)
}

/// Running out of memory leaves a null pointer, which some programs test in place of the code.
fn allocate_into(mut address: Option<&mut u64>, bytes: usize, kind: Kind) -> Code {
    let code = answer(address.as_deref_mut(), |runtime| runtime.allocate_now(bytes, kind));
    address.filter(|_| code == Code::MemoryAllocation).into_iter().for_each(|address| *address = 0);
    code
}

extern "C" fn cudaMalloc(address: Option<&mut u64>, bytes: usize) -> Code {
    allocate_into(address, bytes, Kind::Device)
}

extern "C" fn cudaMallocPitch(
    address: Option<&mut u64>,
    pitch: Option<&mut usize>,
    row_bytes: usize,
    rows: usize,
) -> Code {
    match answer(pitch, |_| Ok(pitch_for(row_bytes))) {
        Code::Success => answer(address, |runtime| runtime.allocate_rows(row_bytes, rows)),
        code => code,
    }
}

extern "C" fn cudaMalloc3D(volume: Option<&mut PitchedPointer>, Extent([row_bytes, rows, slices]): Extent) -> Code {
    answer(volume, |runtime| {
        let address = runtime.allocate_rows(row_bytes, rows.saturating_mul(slices))?;
        Ok(PitchedPointer { address, pitch: pitch_for(row_bytes), row_bytes, rows })
    })
}

extern "C" fn cudaMallocAsync(address: Option<&mut u64>, bytes: usize, stream: Handle) -> Code {
    answer(address, |runtime| {
        runtime.need_pascal(Code::NotSupported, "memory pools")?;
        let stream = runtime.uncaptured_stream(stream, "cudaMallocAsync")?;
        let address = runtime.allocate(bytes, Kind::Device)?;
        runtime.enqueue(stream, "cudaMallocAsync", claim(address, bytes), false);
        Ok(address)
    })
}

extern "C" fn cudaFreeAsync(address: u64, stream: Handle) -> Code {
    call(|runtime| {
        runtime.need_pascal(Code::NotSupported, "memory pools")?;
        let stream = runtime.uncaptured_stream(stream, "cudaFreeAsync")?;
        if address != 0 {
            runtime.check_free(address, "cudaFree")?;
            let bytes = runtime.allocations.0[&address].len;
            runtime.enqueue(stream, "cudaFreeAsync", claim(address, bytes), false);
            runtime.timeline.forget(address..address + bytes as u64);
            runtime.release(address);
        }
        Ok(())
    })
}

/// The one pool keeps no spare memory, so what a program asks of it changes nothing.
extern "C" fn cudaDeviceGetDefaultMemPool(pool: Option<&mut Handle>, device: i32) -> Code {
    answer(pool, |runtime| {
        runtime.need_pascal(Code::NotSupported, "memory pools")?;
        check_device(device).map(|()| DEFAULT_POOL)
    })
}

extern "C" fn cudaMemPoolSetAttribute(pool: Handle) -> Code {
    cudaMemPoolTrimTo(pool)
}

extern "C" fn cudaMemPoolTrimTo(pool: Handle) -> Code {
    call(|_| match pool {
        DEFAULT_POOL => Ok(()),
        _ => Err(Code::InvalidValue.misuse("there is no such memory pool", "ask cudaDeviceGetDefaultMemPool for it")),
    })
}

/// Other streams must keep off memory until it has been allocated, and before it is freed, as if it were being written.
fn claim(address: u64, bytes: usize) -> Footprint {
    Footprint { writes: Ranges::at(address, bytes), ..Footprint::default() }
}

extern "C" fn cudaMallocManaged(address: Option<&mut u64>, bytes: usize, flags: u32) -> Code {
    let attachment = if flags == ATTACH_HOST { Attachment::Host } else { Attachment::Global };
    allocate_into(address, bytes, Kind::Managed(attachment))
}

extern "C" fn cudaMallocHost(address: Option<&mut u64>, bytes: usize) -> Code {
    allocate_into(address, bytes, Kind::Pinned)
}

/// With one address space, all pinned memory is mapped, whatever the flags.
extern "C" fn cudaHostAlloc(address: Option<&mut u64>, bytes: usize) -> Code {
    cudaMallocHost(address, bytes)
}

extern "C" fn cudaHostRegister(address: u64, bytes: usize) -> Code {
    call(|runtime| {
        if runtime.chip() == Chip::NANO {
            return Err(
                Code::NotSupported.refusal("a Nano cannot pin memory that is already allocated", needs_arch(60))
            );
        }
        let last = runtime.allocations.0.range(..address.saturating_add(bytes as u64)).next_back();
        if let Some((_, known)) = last.filter(|(_, it)| it.range().end > address) {
            let is_registered = known.kind == Kind::Registered;
            let code = if is_registered { Code::HostMemoryAlreadyRegistered } else { Code::InvalidValue };
            return Err(code.refusal("this memory is CUDA's already", "register it once"));
        }
        runtime.adopt(address, bytes, Kind::Registered);
        Ok(())
    })
}

extern "C" fn cudaHostUnregister(address: u64) -> Code {
    call(|runtime| match runtime.allocations.0.contains_key(&address) {
        true => runtime.free(address, "cudaHostUnregister"),
        false => Err(Code::HostMemoryNotRegistered.misuse("this memory is not registered", "unregister it once")),
    })
}

extern "C" fn cudaHostGetDevicePointer(on_device: Option<&mut u64>, on_host: u64) -> Code {
    answer(on_device, |runtime| match runtime.allocations.holding(on_host).map(|it| it.kind) {
        Some(Kind::Pinned | Kind::Managed(_)) => Ok(on_host),
        Some(Kind::Registered) => runtime.lack("kernels that use memory from cudaHostRegister"),
        _ => Err(Code::InvalidValue.misuse("this call takes only pinned memory", "allocate it with cudaHostAlloc")),
    })
}

extern "C" fn cudaFree(address: u64) -> Code {
    call(|runtime| runtime.free(address, "cudaFree"))
}

extern "C" fn cudaFreeHost(address: u64) -> Code {
    call(|runtime| runtime.free(address, "cudaFreeHost"))
}

extern "C" fn cudaMemGetInfo(free: Option<&mut usize>, total: Option<&mut usize>) -> Code {
    total.into_iter().for_each(|total| *total = Device::MEMORY_BYTES);
    answer(free.or(Some(&mut 0)), |runtime| Ok(runtime.device.free_bytes()))
}

extern "C" fn cudaPointerGetAttributes(attributes: Option<&mut PointerAttributes>, address: u64) -> Code {
    answer(attributes, |runtime| {
        let (kind, device, on_device, on_host) =
            match runtime.allocations.holding(address).filter(|it| it.freed.is_none()).map(|it| it.kind) {
                None => (0, -2, 0, address),
                Some(Kind::Pinned | Kind::Registered) => (1, 0, address, address),
                Some(Kind::Device | Kind::Array) => (2, 0, address, 0),
                Some(Kind::Managed(_)) => (3, 0, address, address),
            };
        Ok(PointerAttributes { kind, device, on_device, on_host })
    })
}

/// The emulator's managed memory never moves, so this and cudaMemAdvise only check their arguments.
extern "C" fn cudaMemPrefetchAsync(address: u64, _bytes: usize, device: i32, stream: Handle) -> Code {
    call(|runtime| {
        runtime.need_pascal(Code::InvalidDevice, "prefetching of managed memory")?;
        runtime.stream(stream)?;
        runtime.managed(address)?;
        if device == CPU { Ok(()) } else { check_device(device) }
    })
}

extern "C" fn cudaMemAdvise(address: u64) -> Code {
    call(|runtime| runtime.managed(address).map(drop))
}

extern "C" fn cudaStreamAttachMemAsync(stream: Handle, address: u64, _bytes: usize, flags: u32) -> Code {
    call(|runtime| {
        let attachment = match flags {
            ATTACH_GLOBAL => Attachment::Global,
            ATTACH_HOST => Attachment::Host,
            _ if runtime.stream(stream)?.is_none() => {
                let message = "memory cannot be attached to the default stream alone";
                return Err(Code::InvalidValue.misuse(message, "pass a stream from cudaStreamCreate"));
            }
            _ => Attachment::Single(runtime.running_stream(stream)?),
        };
        runtime.managed(address).map(|allocation| allocation.kind = Kind::Managed(attachment))
    })
}
