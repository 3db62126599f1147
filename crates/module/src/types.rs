use std::fmt;

use serde::{Deserialize, Serialize};

/// A C++ type, reduced to its layout.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Type {
    Void,
    Bool,
    Int { bytes: usize, signed: bool },
    Float { bytes: usize },
    Pointer { to: Box<Type>, is_const: bool },
    Array { of: Box<Type>, len: usize },
    Struct { name: String, bytes: usize, align: usize, fields: Vec<Field> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub offset: usize,
    pub ty: Type,
}

impl Type {
    /// `void` counts as one byte, so that a `void*` is a buffer of bytes.
    pub fn bytes(&self) -> usize {
        match self {
            Type::Void | Type::Bool => 1,
            Type::Int { bytes, .. } | Type::Float { bytes } | Type::Struct { bytes, .. } => *bytes,
            Type::Pointer { .. } => size_of::<u64>(),
            Type::Array { of, len } => of.bytes() * len,
        }
    }

    /// To a compiler it is a struct that holds an integer: the top half of a float's bits.
    pub fn is_bfloat16(&self) -> bool {
        matches!(self, Type::Struct { name, .. } if name == "__nv_bfloat16")
    }

    pub fn align(&self) -> usize {
        match self {
            Type::Array { of, .. } => of.align(),
            Type::Struct { align, .. } => *align,
            scalar => scalar.bytes(),
        }
    }

    /// The bytes that belong to some field.
    pub fn bytes_without_padding(&self) -> usize {
        match self {
            Type::Array { of, len } => of.bytes_without_padding() * len,
            Type::Struct { fields, .. } => fields.iter().map(|field| field.ty.bytes_without_padding()).sum(),
            scalar => scalar.bytes(),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Void => f.write_str("void"),
            Type::Bool => f.write_str("bool"),
            Type::Int { bytes, signed } => {
                let name = match bytes {
                    1 => "char",
                    2 => "short",
                    4 => "int",
                    _ => "long long",
                };
                write!(f, "{}{name}", if *signed { "" } else { "unsigned " })
            }
            Type::Float { bytes: 2 } => f.write_str("half"),
            Type::Float { bytes } => f.write_str(if *bytes == 4 { "float" } else { "double" }),
            Type::Pointer { to, is_const } => write!(f, "{}{to}*", if *is_const { "const " } else { "" }),
            Type::Array { of, len } => write!(f, "{of}[{len}]"),
            Type::Struct { name, .. } => f.write_str(name),
        }
    }
}
