//! Copies and fills.

use super::device::check_device;
use crate::{
    entry::call,
    error::{Code, Finding, Result, null_argument},
    handles::Handle,
    state::Runtime,
    transfer::{Fill, INFERRED, Side, TO_DEVICE, TO_HOST, Transfer},
    work::DEFAULT_STREAM,
};

functions![
    cuda100Memcpy,
    cudaMemcpyPeer,
    cudaMemcpy2D,
    cudaMemcpy2DAsync,
    cudaMemcpy3D,
    cudaMemcpy3DAsync,
    cudaMemcpyToSymbol,
    cudaMemcpyToSymbolAsync,
    cudaMemcpyFromSymbol,
    cudaMemcpyFromSymbolAsync,
    cudaMemset,
    cudaMemsetAsync,
    cudaMemset2D,
    cudaMemset2DAsync,
    cudaMemset3D,
];

/// `cudaExtent`
#[repr(C)]
pub struct Extent(pub [usize; 3]);

/// `cudaPitchedPtr`
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PitchedPointer {
    pub address: u64,
    pub pitch: usize,
    pub row_bytes: usize,
    pub rows: usize,
}

/// Either an array, whose positions count texels, or a pointer, whose positions count bytes.
#[repr(C)]
#[derive(Clone, Copy)]
struct Volume {
    array: Handle,
    position: [usize; 3],
    pointer: PitchedPointer,
}

/// `cudaMemcpy3DParms`
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Copy3d {
    from: Volume,
    to: Volume,
    extent: [usize; 3],
    direction: u32,
}

impl PitchedPointer {
    pub fn side_at(self, [x, y, z]: [usize; 3]) -> Side {
        let pitches = [self.pitch, self.pitch.saturating_mul(self.rows)];
        let offset = x.wrapping_add(y.wrapping_mul(pitches[0])).wrapping_add(z.wrapping_mul(pitches[1]));
        Side { pitches, ..Side::flat(self.address.wrapping_add(offset as u64)) }
    }
}

impl Runtime {
    pub(super) fn resolve_3d(&mut self, copy: Option<Copy3d>) -> Result<Transfer> {
        let Copy3d { from, to, extent: [width, rows, slices], direction } = copy.ok_or_else(null_argument)?;
        let array = [to.array, from.array].into_iter().find(|&array| array != 0);
        let unit = array.map(|array| self.objects.arrays.get(array).map(|it| it.format.texel_bytes())).transpose()?;
        let extent = [width.saturating_mul(unit.unwrap_or(1)), rows, slices];
        let mut side = |Volume { array, position: [x, y, z], pointer }| match array {
            0 if slices > 1 && pointer.rows < rows => Err(Code::InvalidValue.misuse(
                format!("a slice has {} rows, fewer than the copy's {rows}", pointer.rows),
                "the arguments of make_cudaPitchedPtr go: pointer, pitch in bytes, width, height",
            )),
            0 => Ok(pointer.side_at([x, y, z])),
            _ => self.objects.arrays.get(array)?.side_at([x.saturating_mul(unit.unwrap_or(1)), y, z], extent),
        };
        Ok(Transfer { to: side(to)?, from: side(from)?, extent, direction })
    }

    fn copy_to_variable(&mut self, symbol: u64, offset: usize, from: u64, bytes: usize, way: u32) -> Result<Transfer> {
        check_way(way, TO_DEVICE)?;
        Ok(Transfer::flat(self.inside_variable(symbol, offset, bytes)?, from, bytes, way))
    }

    fn copy_from_variable(&mut self, to: u64, symbol: u64, offset: usize, bytes: usize, way: u32) -> Result<Transfer> {
        check_way(way, TO_HOST)?;
        Ok(Transfer::flat(to, self.inside_variable(symbol, offset, bytes)?, bytes, way))
    }

    fn inside_variable(&mut self, symbol: u64, offset: usize, bytes: usize) -> Result<u64> {
        let variable = self.variable(symbol)?;
        if offset.saturating_add(bytes) > variable.len {
            let message = format!(
                "this call covers {bytes} bytes from byte {offset} on, but the variable has only {}",
                variable.len
            );
            let finding =
                Finding::fault("copy-size", message, "declare the variable large enough, and give sizes in bytes");
            return Err(finding.notes(variable.history()).returning(Code::InvalidValue));
        }
        Ok(variable.start + offset as u64)
    }
}

/// Each of the two directions is one bit, which a copy within the device has too.
fn check_way(direction: u32, wanted: u32) -> Result {
    if direction != INFERRED && direction & wanted == 0 {
        let message = "this copy's direction puts the variable on the host";
        let finding = Finding::fault("copy-direction", message, "leave the direction out, since the call implies it");
        return Err(finding.returning(Code::InvalidMemcpyDirection));
    }
    Ok(())
}

/// A stream makes it asynchronous.
pub fn copy_on(stream: Option<Handle>, copy: impl FnOnce(&mut Runtime) -> Result<Transfer>) -> Code {
    call(|runtime| {
        let copy = copy(runtime)?;
        runtime.submit_copy(copy, stream.unwrap_or(DEFAULT_STREAM), stream.is_some())
    })
}

fn fill_on(stream: Option<Handle>, to: Side, byte: u32, extent: [usize; 3]) -> Code {
    let fill = Fill { to, extent, value: byte, element_bytes: 1 };
    call(|runtime| runtime.submit_fill(fill, stream.unwrap_or(DEFAULT_STREAM), stream.is_some()))
}

extern "C" fn cuda100Memcpy(
    to: u64,
    from: u64,
    bytes: usize,
    direction: u32,
    stream: Handle,
    is_async: bool,
    to_room: usize,
    from_room: usize,
) -> Code {
    let mut copy = Transfer::flat(to, from, bytes, direction);
    (copy.to.room, copy.from.room) = (to_room, from_room);
    copy_on(is_async.then_some(stream), |_| Ok(copy))
}

extern "C" fn cudaMemcpyPeer(to: u64, to_device: i32, from: u64, from_device: i32, bytes: usize) -> Code {
    copy_on(None, |_| {
        check_device(to_device).and(check_device(from_device)).map(|()| Transfer::flat(to, from, bytes, INFERRED))
    })
}

extern "C" fn cudaMemcpy2D(
    to: u64,
    to_pitch: usize,
    from: u64,
    from_pitch: usize,
    row_bytes: usize,
    rows: usize,
    direction: u32,
) -> Code {
    let (to, from) = (Side::pitched(to, to_pitch), Side::pitched(from, from_pitch));
    copy_on(None, |_| Ok(Transfer { to, from, extent: [row_bytes, rows, 1], direction }))
}

extern "C" fn cudaMemcpy2DAsync(
    to: u64,
    to_pitch: usize,
    from: u64,
    from_pitch: usize,
    row_bytes: usize,
    rows: usize,
    direction: u32,
    stream: Handle,
) -> Code {
    let (to, from) = (Side::pitched(to, to_pitch), Side::pitched(from, from_pitch));
    copy_on(Some(stream), |_| Ok(Transfer { to, from, extent: [row_bytes, rows, 1], direction }))
}

extern "C" fn cudaMemcpy3D(copy: Option<&Copy3d>) -> Code {
    let copy = copy.copied();
    copy_on(None, |runtime| runtime.resolve_3d(copy))
}

extern "C" fn cudaMemcpy3DAsync(copy: Option<&Copy3d>, stream: Handle) -> Code {
    let copy = copy.copied();
    copy_on(Some(stream), |runtime| runtime.resolve_3d(copy))
}

extern "C" fn cudaMemcpyToSymbol(symbol: u64, from: u64, bytes: usize, offset: usize, direction: u32) -> Code {
    copy_on(None, |runtime| runtime.copy_to_variable(symbol, offset, from, bytes, direction))
}

extern "C" fn cudaMemcpyToSymbolAsync(
    symbol: u64,
    from: u64,
    bytes: usize,
    offset: usize,
    direction: u32,
    stream: Handle,
) -> Code {
    copy_on(Some(stream), |runtime| runtime.copy_to_variable(symbol, offset, from, bytes, direction))
}

extern "C" fn cudaMemcpyFromSymbol(to: u64, symbol: u64, bytes: usize, offset: usize, direction: u32) -> Code {
    copy_on(None, |runtime| runtime.copy_from_variable(to, symbol, offset, bytes, direction))
}

extern "C" fn cudaMemcpyFromSymbolAsync(
    to: u64,
    symbol: u64,
    bytes: usize,
    offset: usize,
    direction: u32,
    stream: Handle,
) -> Code {
    copy_on(Some(stream), |runtime| runtime.copy_from_variable(to, symbol, offset, bytes, direction))
}

extern "C" fn cudaMemset(to: u64, byte: u32, bytes: usize) -> Code {
    fill_on(None, Side::flat(to), byte, [bytes, 1, 1])
}

extern "C" fn cudaMemsetAsync(to: u64, byte: u32, bytes: usize, stream: Handle) -> Code {
    fill_on(Some(stream), Side::flat(to), byte, [bytes, 1, 1])
}

extern "C" fn cudaMemset2D(to: u64, pitch: usize, byte: u32, row_bytes: usize, rows: usize) -> Code {
    fill_on(None, Side::pitched(to, pitch), byte, [row_bytes, rows, 1])
}

extern "C" fn cudaMemset2DAsync(
    to: u64,
    pitch: usize,
    byte: u32,
    row_bytes: usize,
    rows: usize,
    stream: Handle,
) -> Code {
    fill_on(Some(stream), Side::pitched(to, pitch), byte, [row_bytes, rows, 1])
}

extern "C" fn cudaMemset3D(to: PitchedPointer, byte: u32, extent: Extent) -> Code {
    fill_on(None, to.side_at([0; 3]), byte, extent.0)
}
