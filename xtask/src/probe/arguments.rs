//! Turns the words after `--` into a kernel's arguments.

use anyhow::{Context, Result, bail, ensure};
use emulator::Device;
use hardware::half;
use module::{Kernel, Parameter, Type};
use rand::{Rng, SeedableRng, rngs::Xoshiro256PlusPlus};

use super::texture;

const MOST_INNER_BUFFERS: usize = 4096;

enum Contents {
    /// With the length of the buffer that each pointer among its elements gets, if any.
    Seeded(Option<usize>),
    Zeros,
    Unwritten,
    Listed(Vec<String>),
}

/// A buffer that an argument points to.
pub struct Buffer {
    /// Such as `data`, or `span.at` for a field.
    pub name: String,
    pub element: Type,
    pub len: usize,
    pub address: u64,
    /// Its elements hold pointers, and nothing was given for them to point to.
    pub has_null_pointers: bool,
}

/// A number or a pointer, within a larger value.
struct Scalar<'a> {
    /// Such as `.at` or `[2].x`.
    path: String,
    offset: usize,
    ty: &'a Type,
}

struct Maker<'a> {
    device: &'a mut Device,
    random: Xoshiro256PlusPlus,
    /// Seeded integers stay below this, so that they are valid as indices into any of the buffers.
    shortest: usize,
    buffers: Vec<Buffer>,
}

/// The bytes of each argument, and the buffers allocated on `device`. `textures` are indices of parameters.
pub fn make(
    device: &mut Device,
    kernel: &Kernel,
    textures: &[usize],
    words: &[String],
) -> Result<(Vec<Vec<u8>>, Vec<Buffer>)> {
    ensure!(
        words.len() == kernel.parameters.len(),
        "`{}` takes {} arguments, and {} were given. After `--`, give each scalar's value and each pointer's element count",
        kernel.signature(),
        kernel.parameters.len(),
        words.len()
    );
    let pairs = || kernel.parameters.iter().zip(words);
    let fields = pairs().flat_map(|(parameter, word)| scalars(&parameter.ty, "", 0).into_iter().zip(parts(word)));
    let lengths =
        fields.filter(|(it, _)| matches!(it.ty, Type::Pointer { .. })).filter_map(|(_, part)| buffer(part).ok());
    let shortest = lengths.map(|(_, len)| len).filter(|&len| len > 1).min().unwrap_or(1);
    let mut maker = Maker { device, random: Xoshiro256PlusPlus::seed_from_u64(100), shortest, buffers: Vec::new() };

    let mut values = Vec::new();
    for (index, (parameter, word)) in pairs().enumerate() {
        let value = maker.argument(parameter, &word.to_lowercase(), textures.contains(&index));
        values.push(value.with_context(|| format!("`{word}` does not suit `{} {}`", parameter.ty, parameter.name))?);
    }
    Ok((values, maker.buffers))
}

impl Maker<'_> {
    /// A struct is given as its fields' values, separated by commas.
    fn argument(&mut self, parameter: &Parameter, word: &str, is_texture: bool) -> Result<Vec<u8>> {
        let (mut bytes, scalars) = (vec![0; parameter.ty.bytes()], scalars(&parameter.ty, &parameter.name, 0));
        let parts: Vec<&str> = parts(word).map(str::trim).collect();
        let paths: Vec<&str> = scalars.iter().map(|it| it.path.as_str()).collect();
        ensure!(
            scalars.is_empty() || parts.len() == scalars.len(),
            "it takes {} values, separated by commas: {}",
            scalars.len(),
            paths.join(", ")
        );
        for (scalar, part) in scalars.iter().zip(parts) {
            let bits = match scalar.ty {
                Type::Pointer { .. } if part == "null" => 0,
                Type::Pointer { to, .. } => self.allocate(&scalar.path, to, part)?,
                Type::Int { bytes: 8, .. } if is_texture || part.starts_with(texture::PREFIX) => {
                    self.device.add_texture(texture::make(part, || unit(self.random.next_u64()))?)?
                }
                ty => parse(ty, part)?,
            };
            scalar.store(bits, &mut bytes);
        }
        Ok(bytes)
    }

    fn allocate(&mut self, name: &str, element: &Type, word: &str) -> Result<u64> {
        let (contents, len) = buffer(word)?;
        let bytes = len.saturating_mul(element.bytes());
        let address = self.device.alloc(bytes, element.bytes())?;
        let has_pointers = scalars(element, "", 0).iter().any(|it| matches!(it.ty, Type::Pointer { .. }));
        let has_null_pointers = has_pointers && matches!(contents, Contents::Seeded(None));
        match contents {
            Contents::Unwritten => {}
            Contents::Zeros => self.device.fill(address, 0, bytes)?,
            Contents::Listed(values) => {
                let mut data = vec![0; bytes];
                for (text, bytes) in values.iter().zip(data.chunks_exact_mut(element.bytes().max(1))) {
                    let bits = parse(element, text.trim())?.to_le_bytes();
                    bytes.iter_mut().zip(bits).for_each(|(byte, value)| *byte = value);
                }
                self.device.write(address, &data)?;
            }
            Contents::Seeded(inner_len) => {
                ensure!(inner_len.is_none() || has_pointers, "its elements hold no pointers; give their number alone");
                ensure!(
                    inner_len.is_none() || len <= MOST_INNER_BUFFERS,
                    "at most {MOST_INNER_BUFFERS} elements may have buffers of their own"
                );
                let (mut data, scalars) = (vec![0; bytes], scalars(element, "", 0));
                for (index, element) in data.chunks_exact_mut(element.bytes().max(1)).enumerate() {
                    for scalar in &scalars {
                        let bits = match (scalar.ty, inner_len) {
                            (Type::Pointer { to, .. }, Some(inner)) => {
                                self.allocate(&format!("{name}[{index}]{}", scalar.path), to, &inner.to_string())?
                            }
                            (ty, _) => {
                                seeded(ty, self.shortest.min(inner_len.unwrap_or(len)) as u64, self.random.next_u64())
                            }
                        };
                        scalar.store(bits, element);
                    }
                }
                self.device.write(address, &data)?;
            }
        }
        self.buffers.push(Buffer { name: name.to_owned(), element: element.clone(), len, address, has_null_pointers });
        Ok(address)
    }
}

impl Scalar<'_> {
    fn store(&self, bits: u64, whole: &mut [u8]) {
        let width = self.ty.bytes().min(8);
        whole[self.offset..][..width].copy_from_slice(&bits.to_le_bytes()[..width]);
    }
}

/// Commas separate a struct's fields, unless they are those of one buffer's list.
fn parts(word: &str) -> impl Iterator<Item = &str> {
    word.splitn(if word.to_lowercase().starts_with("values:") { 1 } else { usize::MAX }, ',')
}

fn buffer(word: &str) -> Result<(Contents, usize)> {
    let (contents, count) = match word.split_once(':') {
        None => match word.split_once(['x', 'X']) {
            Some((count, inner)) => {
                (Contents::Seeded(Some(inner.trim().parse().context("NxM takes two numbers")?)), count)
            }
            None => (Contents::Seeded(None), word),
        },
        Some((kind, count)) if kind.trim().eq_ignore_ascii_case("zeros") => (Contents::Zeros, count),
        Some((kind, count)) if kind.trim().eq_ignore_ascii_case("unwritten") => (Contents::Unwritten, count),
        Some((kind, list)) if kind.trim().eq_ignore_ascii_case("values") => {
            let values: Vec<String> = list.split(',').map(str::to_owned).collect();
            let len = values.len();
            return Ok((Contents::Listed(values), len));
        }
        Some(_) => bail!("a pointer takes N, NxM, zeros:N, unwritten:N, values:A,B,C or null"),
    };
    Ok((contents, count.trim().parse().ok().context("a pointer takes its number of elements")?))
}

fn unit(random: u64) -> f32 {
    (random >> 40) as f32 / (1 << 24) as f32
}

/// Floats lie in [0, 1), bytes take any value that is not negative, and pointers are null.
fn seeded(ty: &Type, integer_bound: u64, random: u64) -> u64 {
    match *ty {
        // Only 11 bits, so that none rounds up to 1.
        Type::Float { bytes: 2 } => half::nearest((random >> 53) as f64 / 2048.0).into(),
        _ if ty.is_bfloat16() => (unit(random).to_bits() >> 16).into(),
        Type::Float { bytes: 4 } => unit(random).to_bits().into(),
        Type::Float { .. } => f64::from(unit(random)).to_bits(),
        Type::Int { bytes: 1, signed } => random % if signed { 128 } else { 256 },
        Type::Int { bytes: 2, .. } => random % integer_bound.min(1 << 15),
        Type::Int { .. } => random % integer_bound,
        Type::Bool => random % 2,
        Type::Void => random,
        _ => 0,
    }
}

fn parse(ty: &Type, text: &str) -> Result<u64> {
    match *ty {
        Type::Float { bytes } => {
            let value: f64 = text.parse().or(text.trim_end_matches('f').parse()).ok().context("it takes a number")?;
            Ok(match bytes {
                2 => half::nearest(value).into(),
                4 => (value as f32).to_bits().into(),
                _ => value.to_bits(),
            })
        }
        _ if ty.is_bfloat16() => {
            parse(&Type::Float { bytes: 4 }, text).map(|bits| (bits + 0x7fff + (bits >> 16 & 1)) >> 16)
        }
        Type::Bool => ["false", "true", "0", "1"]
            .iter()
            .position(|it| *it == text)
            .map(|it| it as u64 % 2)
            .context("it takes true or false"),
        Type::Int { bytes, signed } => {
            let (digits, radix) = text.strip_prefix("0x").map_or((text, 10), |digits| (digits, 16));
            let span = 1i128 << (8 * bytes.min(8));
            let range = if signed { -span / 2..span / 2 } else { 0..span };
            let value =
                i128::from_str_radix(digits.trim_end_matches(['u', 'l']), radix).ok().filter(|it| range.contains(it));
            Ok(value.with_context(|| format!("it takes a whole number from {} to {}", range.start, range.end - 1))?
                as u64)
        }
        _ => bail!("probe cannot make a value of this type"),
    }
}

/// Each scalar inside a `ty` that goes by `path` and lies at `offset`.
fn scalars<'a>(ty: &'a Type, path: &str, offset: usize) -> Vec<Scalar<'a>> {
    match ty {
        Type::Array { of, len } => {
            (0..*len).flat_map(|index| scalars(of, &format!("{path}[{index}]"), offset + index * of.bytes())).collect()
        }
        Type::Struct { fields, .. } if !ty.is_bfloat16() => {
            fields.iter().flat_map(|it| scalars(&it.ty, &format!("{path}.{}", it.name), offset + it.offset)).collect()
        }
        ty => vec![Scalar { path: path.to_owned(), offset, ty }],
    }
}
