//! Makes a texture from a word such as `64x32:linear:wrap`.

use anyhow::{Context, Result, bail, ensure};
use emulator::{Device, Texture};
use hardware::texture::{AddressMode, Filter, Sampler};

/// Marks a texture whose parameter is not spelled `cudaTextureObject_t`.
pub const PREFIX: &str = "texture:";
/// Enough for `tex2D<float4>`. `tex2D<float>` reads the first.
const CHANNELS: usize = 4;
const FORM: &str =
    "a texture takes WIDTH or WIDTHxHEIGHT, then any of :linear, :normalized, :border, :wrap and :mirror";

pub fn make(word: &str, texel: impl FnMut() -> f32) -> Result<Texture> {
    let mut parts = word.trim_start_matches(PREFIX).split(':');
    let size = parts.next().unwrap_or_default();
    let (width, height) = size.split_once('x').unwrap_or((size, "1"));
    let extent = |text: &str| text.parse::<usize>().ok().filter(|&it| it > 0).context(FORM);
    let size = [extent(width)?, extent(height)?];
    let len = size[0].saturating_mul(size[1]).saturating_mul(CHANNELS);
    ensure!(len <= Device::MEMORY_BYTES / size_of::<f32>(), "out of memory: the texture is larger than the emulator's");

    let mut sampler = Sampler { filter: Filter::Nearest, address_mode: AddressMode::Clamp, is_normalized: false };
    for part in parts {
        match part {
            "linear" => sampler.filter = Filter::Linear,
            "normalized" => sampler.is_normalized = true,
            "border" => sampler.address_mode = AddressMode::Border,
            "wrap" => (sampler.address_mode, sampler.is_normalized) = (AddressMode::Wrap, true),
            "mirror" => (sampler.address_mode, sampler.is_normalized) = (AddressMode::Mirror, true),
            _ => bail!(FORM),
        }
    }
    Ok(Texture::plane(size, CHANNELS, std::iter::repeat_with(texel).take(len).collect(), sampler))
}
