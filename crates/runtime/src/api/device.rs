//! Errors, and the one device.

use hardware::Chip;

use crate::{
    entry::{LAST_ERROR, answer, answer_always, call, with},
    error::{Code, Result},
    state::Runtime,
};

functions![
    cudaGetLastError,
    cudaPeekAtLastError,
    cudaGetDeviceCount,
    cudaGetDevice,
    cudaSetDevice,
    cudaChooseDevice,
    cudaDeviceCanAccessPeer,
    cudaDeviceEnablePeerAccess,
    cudaDeviceDisablePeerAccess,
    cudaSetDeviceFlags,
    cudaGetDeviceFlags,
    cudaDeviceSetLimit,
    cudaDeviceGetLimit,
    cudaDeviceSetCacheConfig,
    cudaDeviceSetSharedMemConfig,
    cudaDeviceSynchronize,
    cudaDeviceReset,
    cudaProfilerStart,
    cudaProfilerStop,
    cuda100Figures,
    cuda100InvalidValue,
];

/// A thread's stack, the buffer behind `printf`, and the heap, by `cudaLimit`.
const DEFAULT_LIMITS: [usize; 3] = [1 << 10, 1 << 20, 8 << 20];
const KINDS_OF_LIMIT: u32 = 7;

/// What `api.cpp` makes the device's properties from.
#[repr(C)]
struct Figures {
    memory_bytes: usize,
    shared_bytes_per_sm: usize,
    most_shared_bytes: usize,
    arch: u32,
    threads_per_sm: u32,
    blocks_per_sm: u32,
    registers_per_block: u32,
    is_nano: u32,
}

pub fn check_device(device: i32) -> Result {
    match device {
        0 => Ok(()),
        _ => Err(Code::InvalidDevice.refusal(format!("there is no device {device}"), "the emulator is device 0")),
    }
}

extern "C" fn cudaGetLastError() -> Code {
    let code = cudaPeekAtLastError();
    LAST_ERROR.set(Code::Success);
    code
}

extern "C" fn cudaPeekAtLastError() -> Code {
    if LAST_ERROR.get() != Code::Success {
        with(|runtime| runtime.reporter.settle_refusals(true));
    }
    LAST_ERROR.get()
}

extern "C" fn cudaGetDeviceCount(count: Option<&mut i32>) -> Code {
    answer_always(count, |_| Ok(1))
}

extern "C" fn cudaGetDevice(device: Option<&mut i32>) -> Code {
    answer_always(device, |_| Ok(0))
}

extern "C" fn cudaChooseDevice(device: Option<&mut i32>) -> Code {
    cudaGetDevice(device)
}

extern "C" fn cudaSetDevice(device: i32) -> Code {
    call(|_| check_device(device))
}

extern "C" fn cudaDeviceCanAccessPeer(can: Option<&mut i32>, device: i32, peer: i32) -> Code {
    answer(can, |_| check_device(device).and(check_device(peer)).map(|()| 0))
}

extern "C" fn cudaDeviceEnablePeerAccess(peer: i32) -> Code {
    refuse_peer(peer, Code::PeerAccessUnsupported)
}

fn refuse_peer(peer: i32, code_for_itself: Code) -> Code {
    let code = if peer == 0 { code_for_itself } else { Code::InvalidDevice };
    call(|_| Err(code.refusal("the emulator is one device, and has no peer", "ask cudaGetDeviceCount first")))
}

extern "C" fn cudaDeviceDisablePeerAccess(peer: i32) -> Code {
    refuse_peer(peer, Code::PeerAccessNotEnabled)
}

extern "C" fn cudaSetDeviceFlags(flags: u32) -> Code {
    call(|runtime| {
        runtime.objects.device_flags = flags;
        Ok(())
    })
}

extern "C" fn cudaGetDeviceFlags(flags: Option<&mut u32>) -> Code {
    answer(flags, |runtime| Ok(runtime.objects.device_flags))
}

fn limit(runtime: &mut Runtime, which: u32) -> Result<&mut usize> {
    let code = if which < KINDS_OF_LIMIT { Code::UnsupportedLimit } else { Code::InvalidValue };
    let default = DEFAULT_LIMITS.get(which as usize).ok_or(code)?;
    Ok(runtime.objects.limits.entry(which).or_insert(*default))
}

extern "C" fn cudaDeviceSetLimit(which: u32, value: usize) -> Code {
    call(|runtime| limit(runtime, which).map(|limit| *limit = value))
}

extern "C" fn cudaDeviceGetLimit(value: Option<&mut usize>, which: u32) -> Code {
    answer(value, |runtime| limit(runtime, which).copied())
}

/// These four are hints, which change no result.
extern "C" fn cudaDeviceSetCacheConfig() -> Code {
    call(|_| Ok(()))
}

extern "C" fn cudaDeviceSetSharedMemConfig() -> Code {
    call(|_| Ok(()))
}

extern "C" fn cudaProfilerStart() -> Code {
    call(|_| Ok(()))
}

extern "C" fn cudaProfilerStop() -> Code {
    call(|_| Ok(()))
}

extern "C" fn cudaDeviceSynchronize() -> Code {
    call(Runtime::wait_for_all)
}

extern "C" fn cudaDeviceReset() -> Code {
    with(|runtime| (runtime.failing, runtime.sticky) = (None, None));
    LAST_ERROR.set(Code::Success);
    call(|runtime| {
        runtime.wait_for(&runtime.timeline.end_of_all())?;
        let live = runtime.allocations.0.values().filter(|it| it.freed.is_none() && !it.is_variable);
        live.map(|it| it.start).collect::<Vec<_>>().into_iter().for_each(|start| runtime.release(start));
        let objects = std::mem::take(&mut runtime.objects);
        objects.streams.live.values().for_each(|stream| runtime.timeline.destroy(stream.id));
        Ok(())
    })
}

extern "C" fn cuda100Figures(figures: Option<&mut Figures>, device: i32) -> Code {
    answer_always(figures, |runtime| {
        check_device(device)?;
        let chip = runtime.chip();
        Ok(Figures {
            memory_bytes: emulator::Device::MEMORY_BYTES,
            shared_bytes_per_sm: chip.shared_bytes_per_sm,
            most_shared_bytes: chip.most_shared_bytes(),
            arch: chip.arch.0,
            threads_per_sm: chip.threads_per_sm as u32,
            blocks_per_sm: chip.blocks_per_sm as u32,
            registers_per_block: chip.registers_per_block as u32,
            is_nano: (chip == Chip::NANO).into(),
        })
    })
}

extern "C" fn cuda100InvalidValue() -> Code {
    call(
        |_| Err(Code::InvalidValue.refusal("this call is given a value that it does not know", "see docs/programs.md")),
    )
}
