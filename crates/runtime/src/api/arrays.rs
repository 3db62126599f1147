//! CUDA arrays. Here each is an allocation with its rows end to end.

use emulator::{Channel, TexelFormat};

use super::copies::{Extent, PitchedPointer, copy_on};
use crate::{
    allocations::Kind,
    entry::{answer, call},
    error::{Code, Finding, Result, null_argument},
    handles::{Handle, Object},
    transfer::{Side, Transfer},
};

functions![
    cudaMallocArray,
    cudaMalloc3DArray,
    cudaFreeArray,
    cudaGetChannelDesc,
    cudaMemcpyToArray,
    cudaMemcpyFromArray,
    cudaMemcpy2DToArray,
    cudaMemcpy2DFromArray,
];

const LONGEST_SIDE: usize = 1 << 17;

/// `cudaChannelFormatDesc`
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Channels {
    bits: [u32; 4],
    kind: u32,
}

pub struct Array {
    pub address: u64,
    /// In texels. None is zero.
    pub size: [usize; 3],
    pub format: TexelFormat,
    channels: Channels,
}

impl Object for Array {
    const NOUN: &'static str = "CUDA array";
}

impl Channels {
    pub fn format(self) -> Result<TexelFormat> {
        let channels = self.bits.iter().take_while(|&&bits| bits == self.bits[0]).count();
        let channel = match (self.kind, self.bits[0]) {
            _ if channels == 3 || self.bits[channels..].iter().any(|&bits| bits != 0) => None,
            (0, 8 | 16 | 32) => Some(Channel::Signed),
            (1, 8 | 16 | 32) => Some(Channel::Unsigned),
            (2, 16 | 32) => Some(Channel::Float),
            _ => None,
        };
        let channel = channel.ok_or_else(|| {
            let cure =
                "a texel has 1, 2 or 4 equal channels of at most 32 bits, as cudaCreateChannelDesc<float4>() gives";
            Code::InvalidChannelDescriptor.misuse(format!("no texel has channels of {:?} bits", self.bits), cure)
        })?;
        Ok(TexelFormat { channel, channel_bytes: self.bits[0] as usize / 8, channels })
    }
}

impl Array {
    pub fn row_bytes(&self) -> usize {
        self.size[0] * self.format.texel_bytes()
    }

    /// Widths are in bytes.
    pub fn side_at(&self, position: [usize; 3], extent: [usize; 3]) -> Result<Side> {
        let size = [self.row_bytes(), self.size[1], self.size[2]];
        if (0..3).any(|axis| position[axis].saturating_add(extent[axis]) > size[axis]) {
            let message = format!(
                "a copy of {extent:?} bytes, rows and slices at {position:?} does not fit an array of {size:?}"
            );
            let cure = "an array's width is in texels, as is a cudaMemcpy3D's; a two-dimensional copy's is in bytes";
            return Err(Finding::fault("copy-size", message, cure).returning(Code::InvalidValue));
        }
        Ok(PitchedPointer { address: self.address, pitch: size[0], row_bytes: size[0], rows: size[1] }
            .side_at(position))
    }

    fn address_at(&self, x_bytes: usize, y: usize) -> Result<u64> {
        Ok(self.side_at([x_bytes, y, 0], [0; 3])?.address)
    }
}

extern "C" fn cudaMallocArray(
    array: Option<&mut Handle>,
    channels: Option<&Channels>,
    width: usize,
    height: usize,
) -> Code {
    cudaMalloc3DArray(array, channels, Extent([width, height, 0]))
}

/// Layers and a cube's faces are slices, so the flags change nothing.
extern "C" fn cudaMalloc3DArray(array: Option<&mut Handle>, channels: Option<&Channels>, extent: Extent) -> Code {
    let channels = channels.copied();
    answer(array, |runtime| {
        let channels = channels.ok_or_else(null_argument)?;
        if extent.0[0] == 0 {
            return Err(Code::InvalidValue.misuse("an array's width cannot be zero", "give it at least one texel"));
        }
        if extent.0.iter().any(|&texels| texels > LONGEST_SIDE) {
            let message = format!("no chip has an array of {:?} texels", extent.0);
            return Err(Code::InvalidValue.misuse(message, "an array's width is in texels, and not in bytes"));
        }
        let (format, size) = (channels.format()?, extent.0.map(|texels| texels.max(1)));
        let address =
            runtime.allocate_now(size.into_iter().fold(format.texel_bytes(), usize::saturating_mul), Kind::Array)?;
        Ok(runtime.objects.arrays.add(Array { address, size, format, channels }))
    })
}

extern "C" fn cudaFreeArray(array: Handle) -> Code {
    call(|runtime| {
        if array == 0 {
            return Ok(());
        }
        let array = runtime.objects.arrays.destroy(array, &runtime.trace)?;
        runtime.free(array.address, "cudaFreeArray")
    })
}

extern "C" fn cudaGetChannelDesc(channels: Option<&mut Channels>, array: Handle) -> Code {
    answer(channels, |runtime| Ok(runtime.objects.arrays.get(array)?.channels))
}

extern "C" fn cudaMemcpyToArray(to: Handle, x_bytes: usize, y: usize, from: u64, bytes: usize, direction: u32) -> Code {
    copy_on(None, |runtime| {
        Ok(Transfer::flat(runtime.objects.arrays.get(to)?.address_at(x_bytes, y)?, from, bytes, direction))
    })
}

extern "C" fn cudaMemcpyFromArray(
    to: u64,
    from: Handle,
    x_bytes: usize,
    y: usize,
    bytes: usize,
    direction: u32,
) -> Code {
    copy_on(None, |runtime| {
        Ok(Transfer::flat(to, runtime.objects.arrays.get(from)?.address_at(x_bytes, y)?, bytes, direction))
    })
}

extern "C" fn cudaMemcpy2DToArray(
    to: Handle,
    x_bytes: usize,
    y: usize,
    from: u64,
    from_pitch: usize,
    row_bytes: usize,
    rows: usize,
    direction: u32,
) -> Code {
    let (from, extent) = (Side::pitched(from, from_pitch), [row_bytes, rows, 1]);
    copy_on(None, |runtime| {
        Ok(Transfer { to: runtime.objects.arrays.get(to)?.side_at([x_bytes, y, 0], extent)?, from, extent, direction })
    })
}

extern "C" fn cudaMemcpy2DFromArray(
    to: u64,
    to_pitch: usize,
    from: Handle,
    x_bytes: usize,
    y: usize,
    row_bytes: usize,
    rows: usize,
    direction: u32,
) -> Code {
    let (to, extent) = (Side::pitched(to, to_pitch), [row_bytes, rows, 1]);
    copy_on(None, |runtime| {
        Ok(Transfer {
            to,
            from: runtime.objects.arrays.get(from)?.side_at([x_bytes, y, 0], extent)?,
            extent,
            direction,
        })
    })
}
