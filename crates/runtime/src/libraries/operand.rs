//! Where a library's vector, matrix or signal lies in memory, and how its numbers are stored.

use std::ops::Range;

use half::{bf16, f16};

/// The libraries compute in `f64` whatever the format, and round once, as they store a result.
#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Half,
    Bfloat,
    Single,
    Double,
    Unsigned,
    /// An address in the host's own range, which an `f64` holds exactly.
    Pointer,
}

pub trait Element {
    const FORMAT: Format;
}

impl Element for f16 {
    const FORMAT: Format = Format::Half;
}

impl Element for f32 {
    const FORMAT: Format = Format::Single;
}

impl Element for f64 {
    const FORMAT: Format = Format::Double;
}

impl Format {
    pub fn bytes(self) -> usize {
        match self {
            Format::Half | Format::Bfloat => 2,
            Format::Single | Format::Unsigned => 4,
            Format::Double | Format::Pointer => 8,
        }
    }

    pub fn decode(self, bytes: &[u8], into: &mut [f64]) {
        fn each<const N: usize>(bytes: &[u8], into: &mut [f64], decode: impl Fn([u8; N]) -> f64) {
            into.iter_mut().zip(bytes.as_chunks().0).for_each(|(value, &bytes)| *value = decode(bytes));
        }
        match self {
            Format::Half => each(bytes, into, |it| f16::from_le_bytes(it).into()),
            Format::Bfloat => each(bytes, into, |it| bf16::from_le_bytes(it).into()),
            Format::Single => each(bytes, into, |it| f32::from_le_bytes(it).into()),
            Format::Double => each(bytes, into, f64::from_le_bytes),
            Format::Unsigned => each(bytes, into, |it| u32::from_le_bytes(it).into()),
            Format::Pointer => each(bytes, into, |it| u64::from_le_bytes(it) as f64),
        }
    }

    pub fn encode(self, values: &[f64]) -> Vec<u8> {
        fn each<const N: usize>(values: &[f64], encode: impl Fn(f64) -> [u8; N]) -> Vec<u8> {
            values.iter().map(|&value| encode(value)).collect::<Vec<_>>().into_flattened()
        }
        match self {
            Format::Half => each(values, |it| f16::from_f64(it).to_le_bytes()),
            Format::Bfloat => each(values, |it| bf16::from_f64(it).to_le_bytes()),
            Format::Single => each(values, |it| (it as f32).to_le_bytes()),
            Format::Double => each(values, f64::to_le_bytes),
            Format::Unsigned => each(values, |it| (it as u32).to_le_bytes()),
            Format::Pointer => each(values, |it| (it as u64).to_le_bytes()),
        }
    }
}

/// `count` numbers, each `stride` numbers after the one before.
#[derive(Clone, Copy)]
pub struct Axis {
    pub count: usize,
    pub stride: usize,
}

/// The part of a square matrix that a routine uses. The rest may hold anything.
#[derive(Clone, Copy)]
pub struct Triangle {
    pub is_upper: bool,
    pub has_diagonal: bool,
}

#[derive(Clone)]
pub struct Operand {
    /// As NVIDIA's manual calls the parameter.
    pub name: &'static str,
    pub address: u64,
    pub format: Format,
    /// The fastest first.
    pub axes: Vec<Axis>,
    pub triangle: Option<Triangle>,
    /// A vector with a negative increment starts at its far end.
    pub is_reversed: bool,
    /// What to check when it is larger than its memory.
    pub cure: &'static str,
}

/// Numbers that are neighbours in memory, and their places once the operand's gaps are closed.
pub struct Run {
    pub bytes: Range<u64>,
    pub places: Range<usize>,
}

impl Operand {
    pub fn new(name: &'static str, address: u64, format: Format, axes: Vec<Axis>) -> Operand {
        let cure = "give this call a number of elements, and cudaMalloc that number times sizeof";
        Operand { name, address, format, axes, triangle: None, is_reversed: false, cure }
    }

    pub fn flat(name: &'static str, address: u64, format: Format, count: usize) -> Operand {
        Operand::new(name, address, format, vec![Axis { count, stride: 1 }])
    }

    pub fn at(&self, address: u64) -> Operand {
        Operand { address, ..self.clone() }
    }

    pub fn len(&self) -> usize {
        self.axes.iter().map(|axis| axis.count).fold(1, usize::saturating_mul)
    }

    /// The bytes from its first number through its last. It must not be empty.
    pub fn span(&self) -> usize {
        let reaches = self.axes.iter().map(|axis| (axis.count - 1).saturating_mul(axis.stride));
        reaches.fold(1, usize::saturating_add).saturating_mul(self.format.bytes())
    }

    pub fn runs(&self) -> impl Iterator<Item = Run> {
        let (mut len, mut outer) = (1, &self.axes[..]);
        while let [axis, rest @ ..] = outer
            && (axis.stride == len || axis.count == 1)
            && (self.triangle.is_none() || !rest.is_empty())
        {
            (len, outer) = (len * axis.count, rest);
        }
        (0..self.len() / len.max(1)).map(move |index| {
            let step = |(offset, index), axis: &Axis| (offset + index % axis.count * axis.stride, index / axis.count);
            let (offset, _) = outer.iter().fold((0, index), step);
            let part = match self.triangle {
                Some(Triangle { is_upper: true, has_diagonal }) => 0..index + usize::from(has_diagonal),
                Some(Triangle { has_diagonal, .. }) => index + usize::from(!has_diagonal)..len,
                None => 0..len,
            };
            let address = |place: usize| self.address + ((offset + place) * self.format.bytes()) as u64;
            let places = index * len + part.start..index * len + part.end;
            Run { bytes: address(part.start)..address(part.end), places }
        })
    }
}
