//! Texture objects.

use emulator::{Channel, TexelFormat, Texels, Texture};
use hardware::texture::{AddressMode, Filter};

use super::arrays::Channels;
use crate::{
    allocations::Kind,
    entry::{answer, call},
    error::{Code, Result, null_argument},
    state::Runtime,
};

functions![cudaCreateTextureObject, cudaDestroyTextureObject];

const OF_ARRAY: u32 = 0;
const OF_LINEAR_MEMORY: u32 = 2;
const OF_PITCHED_MEMORY: u32 = 3;
const START_ALIGNMENT: u64 = 512;
const PITCH_ALIGNMENT: usize = 32;

/// `cudaResourceDesc`, whose union is read as its longest member.
#[repr(C)]
#[derive(Clone, Copy)]
struct Resource {
    kind: u32,
    /// Or the array.
    address: u64,
    channels: Channels,
    /// Or the bytes of linear memory.
    width: usize,
    height: usize,
    pitch: usize,
}

/// The start of `cudaTextureDesc`.
#[repr(C)]
#[derive(Clone, Copy)]
struct Sampling {
    address_modes: [u32; 3],
    is_linear: u32,
    reads_fractions: u32,
    is_srgb: u32,
    border: [f32; 4],
    is_normalized: u32,
}

/// The first texel's address, the size in texels, the pitch and the format.
fn layout(runtime: &mut Runtime, resource: Resource) -> Result<(u64, [usize; 3], usize, TexelFormat)> {
    let Resource { address, width, height, pitch, .. } = resource;
    match resource.kind {
        OF_ARRAY => runtime.objects.arrays.get(address).map(|it| (it.address, it.size, it.row_bytes(), it.format)),
        OF_LINEAR_MEMORY | OF_PITCHED_MEMORY if !address.is_multiple_of(START_ALIGNMENT) => {
            let cure = "start it where an allocation does";
            Err(Code::InvalidValue.misuse("a texture must start at a multiple of 512 bytes", cure))
        }
        OF_LINEAR_MEMORY => resource.channels.format().map(|it| (address, [width / it.texel_bytes(), 1, 1], width, it)),
        OF_PITCHED_MEMORY if pitch.is_multiple_of(PITCH_ALIGNMENT) => {
            Ok((address, [width, height, 1], pitch, resource.channels.format()?))
        }
        OF_PITCHED_MEMORY => {
            Err(Code::InvalidValue.misuse("a texture's pitch must be a multiple of 32 bytes", "use cudaMallocPitch"))
        }
        _ => runtime.lack("mipmaps"),
    }
}

fn create(runtime: &mut Runtime, resource: Resource, sampling: Sampling) -> Result<u64> {
    let (address, size, pitch, format) = layout(runtime, resource)?;
    let row_bytes = size[0].saturating_mul(format.texel_bytes());
    let bytes = (size[1] * size[2]).saturating_sub(1).saturating_mul(pitch).saturating_add(row_bytes);
    let allocation =
        runtime.allocations.holding(address).filter(|it| it.freed.is_none() && it.kind != Kind::Registered);
    let allocation =
        allocation.filter(|it| bytes as u64 <= it.range().end - address && row_bytes <= pitch && !size.contains(&0));
    let Some(start) = allocation.map(|it| it.start) else {
        let message = format!("the texture's {bytes} bytes do not lie inside one allocation on the device");
        return Err(Code::InvalidValue.misuse(message, "give a device pointer, a width in texels and a pitch in bytes"));
    };

    let reads_fractions = sampling.reads_fractions != 0 && format.channel != Channel::Float;
    if reads_fractions && format.channel_bytes == 4 {
        let message = "only integers of 8 or 16 bits can be read as normalized floats";
        return Err(Code::InvalidNormSetting.misuse(message, "use cudaReadModeElementType"));
    }
    let is_linear = sampling.is_linear != 0 && resource.kind != OF_LINEAR_MEMORY;
    if is_linear && format.channel != Channel::Float && !reads_fractions {
        let cure = "use cudaReadModeNormalizedFloat, or cudaFilterModePoint";
        return Err(Code::InvalidFilterSetting.misuse("only reads that return floats can be blended", cure));
    }
    let is_normalized = sampling.is_normalized != 0;
    // Without normalized coordinates, a GPU clamps where it was asked to wrap or mirror.
    let address_modes = sampling.address_modes.map(|mode| match (mode, is_normalized) {
        (0, true) => AddressMode::Wrap,
        (2, true) => AddressMode::Mirror,
        (3, _) => AddressMode::Border,
        _ => AddressMode::Clamp,
    });
    let texture = Texture {
        texels: Texels::At(address),
        size,
        pitch,
        format,
        reads_fractions,
        filter: if is_linear { Filter::Linear } else { Filter::Nearest },
        address_modes,
        is_normalized,
        border: sampling.border,
    };
    let handle = runtime.device.add_texture(texture);
    let handle = runtime.or_give_up(handle);
    runtime.objects.textures.insert(handle, start);
    Ok(handle)
}

extern "C" fn cudaCreateTextureObject(
    texture: Option<&mut u64>,
    resource: Option<&Resource>,
    sampling: Option<&Sampling>,
    view: u64,
) -> Code {
    let given = resource.copied().zip(sampling.copied());
    answer(texture, |runtime| match given.ok_or_else(null_argument)? {
        (_, sampling) if view != 0 || sampling.is_srgb != 0 => runtime.lack("views of textures, or sRGB"),
        (resource, sampling) => create(runtime, resource, sampling),
    })
}

extern "C" fn cudaDestroyTextureObject(texture: u64) -> Code {
    call(|runtime| {
        if runtime.objects.textures.remove(&texture).is_none() && texture != 0 {
            return Err(Code::InvalidValue.misuse("there is no such texture object", "destroy each once"));
        }
        runtime.device.free_texture(texture);
        Ok(())
    })
}
