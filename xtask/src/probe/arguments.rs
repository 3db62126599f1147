//! Turns the words after `--` into a kernel's arguments.

use anyhow::{Context, Result, bail, ensure};
use emulator::Device;
use hardware::half;
use module::{Kernel, Type};
use rand::{Rng, SeedableRng, rngs::Xoshiro256PlusPlus};

enum Contents {
    Seeded,
    Zeros,
    Unwritten,
}

/// The bytes of each argument. Buffers are allocated on `device`.
pub fn make(device: &mut Device, kernel: &Kernel, words: &[String]) -> Result<Vec<Vec<u8>>> {
    ensure!(
        words.len() == kernel.parameters.len(),
        "`{}` takes {} arguments, and {} were given. After `--`, give each scalar's value and each pointer's element count",
        kernel.signature(),
        kernel.parameters.len(),
        words.len()
    );
    let pairs = || kernel.parameters.iter().zip(words);
    // Seeded integers stay below this, so that they are valid as indices into any of the buffers.
    let lengths =
        pairs().filter(|(it, _)| matches!(it.ty, Type::Pointer { .. })).filter_map(|(_, word)| buffer(word).ok());
    let shortest = lengths.map(|(_, len)| len).filter(|&len| len > 1).min().unwrap_or(1);
    let mut random = Xoshiro256PlusPlus::seed_from_u64(100);

    let mut values = Vec::new();
    for (parameter, word) in pairs() {
        let value = match &parameter.ty {
            Type::Pointer { .. } if word.eq_ignore_ascii_case("null") => Ok(0u64.to_le_bytes().to_vec()),
            Type::Pointer { to, .. } => {
                allocate(device, to, word, shortest, &mut random).map(|it| it.to_le_bytes().to_vec())
            }
            ty => by_value(ty, word),
        };
        values.push(value.with_context(|| format!("`{word}` does not suit `{} {}`", parameter.ty, parameter.name))?);
    }
    Ok(values)
}

fn buffer(word: &str) -> Result<(Contents, usize)> {
    let (contents, count) = match word.split_once(':') {
        None => (Contents::Seeded, word),
        Some((kind, count)) if kind.eq_ignore_ascii_case("zeros") => (Contents::Zeros, count),
        Some((kind, count)) if kind.eq_ignore_ascii_case("unwritten") => (Contents::Unwritten, count),
        Some(_) => bail!("a pointer takes N, zeros:N, unwritten:N or null"),
    };
    Ok((contents, count.trim().parse().ok().context("a pointer takes its number of elements")?))
}

fn allocate(device: &mut Device, element: &Type, word: &str, shortest: usize, random: &mut impl Rng) -> Result<u64> {
    let (contents, len) = buffer(word)?;
    let bytes = len.saturating_mul(element.bytes());
    let address = device.alloc(bytes, element.bytes())?;
    match contents {
        Contents::Unwritten => {}
        Contents::Zeros => device.fill(address, 0, bytes)?,
        Contents::Seeded => {
            let (mut data, scalars) = (vec![0; bytes], scalars(element, 0));
            for element in data.chunks_exact_mut(element.bytes().max(1)) {
                for &(offset, ty) in &scalars {
                    let bits = seeded(ty, shortest.min(len) as u64, random.next_u64());
                    element[offset..][..ty.bytes().min(8)].copy_from_slice(&bits.to_le_bytes()[..ty.bytes().min(8)]);
                }
            }
            device.write(address, &data)?;
        }
    }
    Ok(address)
}

/// Floats lie in [0, 1), bytes take any value that is not negative, and pointers are null.
fn seeded(ty: &Type, integer_bound: u64, random: u64) -> u64 {
    let unit = (random >> 40) as f32 / (1 << 24) as f32;
    match *ty {
        // Only 11 bits, so that none rounds up to 1.
        Type::Float { bytes: 2 } => half::nearest((random >> 53) as f64 / 2048.0).into(),
        Type::Float { bytes: 4 } => unit.to_bits().into(),
        Type::Float { .. } => f64::from(unit).to_bits(),
        Type::Int { bytes: 1, signed } => random % if signed { 128 } else { 256 },
        Type::Int { bytes: 2, .. } => random % integer_bound.min(1 << 15),
        Type::Int { .. } => random % integer_bound,
        Type::Bool => random % 2,
        Type::Void => random,
        _ => 0,
    }
}

/// A struct is given as its fields' values, separated by commas.
fn by_value(ty: &Type, word: &str) -> Result<Vec<u8>> {
    let (mut bytes, scalars) = (vec![0; ty.bytes()], scalars(ty, 0));
    let parts: Vec<&str> = word.split(',').map(str::trim).collect();
    ensure!(
        scalars.is_empty() || parts.len() == scalars.len(),
        "it takes {} values, separated by commas",
        scalars.len()
    );
    for (&(offset, ty), part) in scalars.iter().zip(parts) {
        let width = ty.bytes().min(8);
        bytes[offset..][..width].copy_from_slice(&parse(ty, &part.to_lowercase())?.to_le_bytes()[..width]);
    }
    Ok(bytes)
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
        _ if text == "null" => Ok(0),
        _ => bail!("a pointer inside a struct can only be null; pass the buffer as a parameter of its own"),
    }
}

/// Each scalar inside `ty`, with its offset.
fn scalars(ty: &Type, offset: usize) -> Vec<(usize, &Type)> {
    match ty {
        Type::Array { of, len } => (0..*len).flat_map(|index| scalars(of, offset + index * of.bytes())).collect(),
        Type::Struct { fields, .. } => {
            fields.iter().flat_map(|field| scalars(&field.ty, offset + field.offset)).collect()
        }
        scalar => vec![(offset, scalar)],
    }
}
