//! Texture objects, which a kernel reaches only through a handle.

use hardware::texture::{AddressMode, Filter, Sampler};

use crate::abi::Lookup;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, Debug)]
pub struct TexelFormat {
    pub channel: Channel,
    /// 1, 2 or 4.
    pub channel_bytes: usize,
    /// From 1 to 4.
    pub channels: usize,
}

impl TexelFormat {
    pub fn texel_bytes(self) -> usize {
        self.channel_bytes * self.channels
    }
}

pub enum Texels {
    Owned(Vec<f32>),
    /// The address of device memory, which must outlive the texture.
    At(u64),
}

pub struct Texture {
    pub texels: Texels,
    /// The width, the height, and the depth or the number of layers. None is zero.
    pub size: [usize; 3],
    /// The bytes from one row to the next.
    pub pitch: usize,
    pub format: TexelFormat,
    /// Integers are read as floats from 0 to 1, or signed ones from -1.
    pub reads_fractions: bool,
    pub filter: Filter,
    pub address_modes: [AddressMode; 3],
    pub is_normalized: bool,
    pub border: [f32; 4],
}

/// What a kernel asks of a texture.
#[derive(Clone, Copy)]
pub(crate) struct Fetch {
    pub lookup: Lookup,
    pub at: [f32; 3],
    /// The element or the layer.
    pub index: i32,
}

impl Texture {
    /// A picture of floats: `values` holds its rows end to end, with each texel's channels together.
    pub fn plane([width, height]: [usize; 2], channels: usize, values: Vec<f32>, sampler: Sampler) -> Texture {
        let format = TexelFormat { channel: Channel::Float, channel_bytes: 4, channels };
        Texture {
            texels: Texels::Owned(values),
            size: [width, height, 1],
            pitch: width * format.texel_bytes(),
            format,
            reads_fractions: false,
            filter: sampler.filter,
            address_modes: [sampler.address_mode; 3],
            is_normalized: sampler.is_normalized,
            border: [0.0; 4],
        }
    }

    pub(crate) fn owned_bytes(&self) -> usize {
        if let Texels::Owned(values) = &self.texels { size_of_val(&values[..]) } else { 0 }
    }

    /// Each channel's bits, a float's or an integer's. Channels that the texture lacks read as zero.
    #[inline]
    pub(crate) fn sample(&self, fetch: Fetch) -> [u32; 4] {
        // Most reads want one texel of whole words, just as it is stored.
        match self.sole_texel(fetch).filter(|_| self.format.channel_bytes == 4) {
            Some(texel) => std::array::from_fn(|it| if it < self.format.channels { self.bits(texel, it) } else { 0 }),
            None => self.compute(fetch),
        }
    }

    #[inline]
    fn sole_texel(&self, Fetch { lookup, at, index }: Fetch) -> Option<[usize; 3]> {
        match lookup {
            Lookup::Element => Some([index as usize, 0, 0]).filter(|[x, ..]| *x < self.size[0]),
            Lookup::Plane => {
                let x = self.sampler(0).sole(at[0], self.size[0])?;
                Some([x, self.sampler(1).sole(at[1], self.size[1])?, self.layer(index)])
            }
            _ => None,
        }
    }

    fn layer(&self, index: i32) -> usize {
        (index.max(0) as usize).min(self.size[2] - 1)
    }

    #[inline(never)]
    fn compute(&self, fetch: Fetch) -> [u32; 4] {
        let (mut sums, mut inside) = ([0.0; 4], 0.0);
        self.blend(fetch, |texel, weight| {
            inside += weight;
            (0..self.format.channels).for_each(|channel| sums[channel] += weight * self.value(texel, channel));
        });
        if self.format.channel != Channel::Float && !self.reads_fractions {
            return sums.map(|sum| sum as i64 as u32);
        }
        let outside = if fetch.lookup == Lookup::Element { 0.0 } else { 1.0 - inside };
        std::array::from_fn(|channel| ((sums[channel] + outside * f64::from(self.border[channel])) as f32).to_bits())
    }

    /// Gives `add` the position and the weight of each texel that the read blends.
    fn blend(&self, Fetch { lookup, at, index }: Fetch, mut add: impl FnMut([usize; 3], f64)) {
        let layer = self.layer(index);
        match lookup {
            Lookup::Element if (index as usize) < self.size[0] => add([index as usize, 0, 0], 1.0),
            Lookup::Element => {}
            Lookup::Line => self.along(0, at[0]).for_each(|(x, weight)| add([x, 0, layer], weight)),
            Lookup::Plane => self.across([at[0], at[1]], |x, y, weight| add([x, y, layer], weight)),
            Lookup::Volume => {
                for (z, depth) in self.along(2, at[2]) {
                    self.across([at[0], at[1]], |x, y, weight| add([x, y, z], weight * depth));
                }
            }
            Lookup::Cube => {
                let (face, on_face) = cube_face(at);
                let sampler = Sampler { filter: self.filter, address_mode: AddressMode::Clamp, is_normalized: true };
                for (texel, weight) in sampler.footprint([self.size[0], self.size[1]], on_face) {
                    add([texel % self.size[0], texel / self.size[0], face.min(self.size[2] - 1)], weight);
                }
            }
        }
    }

    fn sampler(&self, axis: usize) -> Sampler {
        Sampler { filter: self.filter, address_mode: self.address_modes[axis], is_normalized: self.is_normalized }
    }

    /// A line is the middle of a picture of one row.
    fn along(&self, axis: usize, coordinate: f32) -> impl Iterator<Item = (usize, f64)> {
        self.sampler(axis).footprint([self.size[axis], 1], [coordinate, 0.5])
    }

    fn across(&self, at: [f32; 2], mut add: impl FnMut(usize, usize, f64)) {
        let ([width, height, _], sampler) = (self.size, self.sampler(0));
        if self.filter == Filter::Nearest {
            let texel = sampler.nearest(at[0], width).zip(self.sampler(1).nearest(at[1], height));
            return texel.into_iter().for_each(|(x, y)| add(x, y, 1.0));
        }
        if sampler == self.sampler(1) {
            return sampler.footprint([width, height], at).for_each(|(it, weight)| add(it % width, it / width, weight));
        }
        for (y, down) in self.along(1, at[1]) {
            self.along(0, at[0]).for_each(|(x, weight)| add(x, y, weight * down));
        }
    }

    #[inline]
    fn bits(&self, [x, y, z]: [usize; 3], channel: usize) -> u32 {
        let channel_bytes = self.format.channel_bytes;
        let start = match &self.texels {
            Texels::Owned(values) => values.as_ptr().cast::<u8>(),
            Texels::At(address) => *address as *const u8,
        };
        let offset = (z * self.size[1] + y) * self.pitch + x * self.format.texel_bytes() + channel * channel_bytes;
        // SAFETY: the position is inside `size`, which whoever made the texture checked against its memory.
        unsafe {
            match channel_bytes {
                1 => u32::from(start.add(offset).read()),
                2 => u32::from(start.add(offset).cast::<u16>().read_unaligned()),
                _ => start.add(offset).cast::<u32>().read_unaligned(),
            }
        }
    }

    fn value(&self, texel: [usize; 3], channel: usize) -> f64 {
        let (TexelFormat { channel: kind, channel_bytes, .. }, bits) = (self.format, self.bits(texel, channel));
        let spare_bits = 32 - 8 * channel_bytes;
        let (whole, greatest) = match kind {
            Channel::Float if channel_bytes == 2 => return hardware::half::value(bits as u16),
            Channel::Float => return f32::from_bits(bits).into(),
            Channel::Unsigned => (f64::from(bits), u32::MAX >> spare_bits),
            Channel::Signed => (f64::from((bits << spare_bits) as i32 >> spare_bits), u32::MAX >> (spare_bits + 1)),
        };
        if self.reads_fractions { (whole as f32 / greatest as f32).max(-1.0).into() } else { whole }
    }
}

/// The face that a direction points at, and the place on it, as the CUDA C++ Programming Guide tabulates them.
fn cube_face([x, y, z]: [f32; 3]) -> (usize, [f32; 2]) {
    let (face, longest, s, t) = if x.abs() > y.abs() && x.abs() > z.abs() {
        if x >= 0.0 { (0, x, -z, -y) } else { (1, -x, z, -y) }
    } else if y.abs() > z.abs() {
        if y >= 0.0 { (2, y, x, z) } else { (3, -y, x, -z) }
    } else if z >= 0.0 {
        (4, z, x, -y)
    } else {
        (5, -z, -x, -y)
    };
    (face, [s, t].map(|it| (it / longest + 1.0) / 2.0))
}
