//! What the buffers hold after a launch, as text and as JSON.

use anyhow::Result;
use emulator::Device;
use hardware::half;
use module::Type;
use serde_json::{Value, json};

use super::arguments::Buffer;

const VALUES_PER_ROW: usize = 8;

pub struct Output<'a> {
    buffer: &'a Buffer,
    /// Its first elements.
    values: Vec<Value>,
}

impl<'a> Output<'a> {
    pub fn read(device: &Device, buffer: &'a Buffer, most: usize) -> Result<Output<'a>> {
        let width = buffer.element.bytes();
        let mut bytes = vec![0; buffer.len.min(most) * width];
        device.read(buffer.address, &mut bytes)?;
        let values = bytes.chunks_exact(width.max(1)).map(|element| value(&buffer.element, element)).collect();
        Ok(Output { buffer, values })
    }

    pub fn to_json(&self) -> Value {
        let Buffer { name, element, len, .. } = self.buffer;
        json!({ "name": name, "type": element.to_string(), "length": len, "values": self.values })
    }

    pub fn to_text(&self) -> String {
        let Buffer { name, element, len, .. } = self.buffer;
        let mut text = format!("{name}: {element}[{len}]");
        let cells: Vec<String> =
            self.values.iter().map(|it| it.to_string().replace('"', "").replace(',', ", ")).collect();
        let width = cells.iter().map(String::len).max().unwrap_or_default();
        let per_row = if self.values.iter().any(Value::is_array) { 1 } else { VALUES_PER_ROW };
        for (row, cells) in cells.chunks(per_row).enumerate() {
            text += &format!("\n{:>6}:", row * per_row);
            text.extend(cells.iter().map(|cell| format!(" {cell:>width$}")));
        }
        if cells.len() < *len {
            text += &format!("\n  and {} more; --print={len} shows all", len - cells.len());
        }
        text
    }
}

/// A struct becomes the list of its fields' values, in the order in which an argument gives them.
fn value(ty: &Type, bytes: &[u8]) -> Value {
    let width = ty.bytes().clamp(1, 8);
    let bits = bytes.iter().take(width).rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let spare = 64 - 8 * width;
    // Through its shortest text, so that 0.1f is not widened to 0.10000000149. JSON has no NaN and no infinity.
    let number = |text: String| text.parse().unwrap_or_else(|_| text.to_lowercase().into());
    match ty {
        Type::Bool => (bits != 0).into(),
        Type::Int { signed: true, .. } => ((bits << spare) as i64 >> spare).into(),
        Type::Float { bytes: 2 } => number(format!("{:?}", half::value(bits as u16) as f32)),
        _ if ty.is_bfloat16() => number(format!("{:?}", f32::from_bits((bits as u32) << 16))),
        Type::Float { bytes: 4 } => number(format!("{:?}", f32::from_bits(bits as u32))),
        Type::Float { .. } => number(format!("{:?}", f64::from_bits(bits))),
        Type::Array { of, len } => (0..*len).map(|index| value(of, &bytes[index * of.bytes()..])).collect(),
        Type::Struct { fields, .. } => fields.iter().map(|field| value(&field.ty, &bytes[field.offset..])).collect(),
        Type::Pointer { .. } => if bits == 0 { "null" } else { "pointer" }.into(),
        Type::Int { .. } | Type::Void => bits.into(),
    }
}
