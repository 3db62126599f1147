//! Turns DWARF's types into ours.

use anyhow::{Context, Result, bail};
use gimli::AttributeValue;
use module::{Field, Type};

use super::{Entry, Unit};

/// Enough for a buffer of structs that point to buffers.
const POINTER_DEPTH: u32 = 2;

pub fn name<'a>(unit: Unit<'a>, entry: &Entry<'a>) -> Result<String> {
    let name = entry.attr_value(gimli::DW_AT_name).map(|name| unit.attr_string(name)).transpose()?;
    Ok(name.map(|name| name.to_string_lossy().into_owned()).unwrap_or_default())
}

/// The type of a variable or a parameter.
pub fn of<'a>(unit: Unit<'a>, entry: &Entry<'a>) -> Result<Type> {
    convert(unit, entry, POINTER_DEPTH)
}

/// The parameter types of the function that `variable` points to.
pub fn parameters<'a>(unit: Unit<'a>, variable: &Entry<'a>) -> Result<Vec<Type>> {
    let pointer = target(unit, variable)?.entry.context("a kernel has no type")?;
    let function = target(unit, &pointer)?.entry.context("a kernel has no parameter list")?;
    children(unit, &function, &[gimli::DW_TAG_formal_parameter])?.iter().map(|each| of(unit, each)).collect()
}

/// The type that `entry` defines or gives another name, if that is a struct, class or union.
pub fn structure<'a>(unit: Unit<'a>, entry: &Entry<'a>) -> Result<Option<Type>> {
    structure_within(unit, entry, 0)
}

fn structure_within<'a>(unit: Unit<'a>, entry: &Entry<'a>, depth: u32) -> Result<Option<Type>> {
    if entry.tag() == gimli::DW_TAG_typedef {
        let Type::Struct { bytes, align, fields, .. } = convert(unit, entry, 0)? else { return Ok(None) };
        return Ok(Some(Type::Struct { name: name(unit, entry)?, bytes, align, fields }));
    }
    let tags = [gimli::DW_TAG_structure_type, gimli::DW_TAG_class_type, gimli::DW_TAG_union_type];
    let Some(bytes) = number(entry, gimli::DW_AT_byte_size).filter(|_| tags.contains(&entry.tag())) else {
        return Ok(None);
    };
    let (mut fields, mut align) = (Vec::new(), number(entry, gimli::DW_AT_alignment).unwrap_or(1));
    for member in children(unit, entry, &[gimli::DW_TAG_member, gimli::DW_TAG_inheritance])? {
        // Static members take no room, and bit fields have no type of their own in Rust.
        if [gimli::DW_AT_declaration, gimli::DW_AT_bit_size].iter().any(|&it| member.attr(it).is_some()) {
            continue;
        }
        // A union's members have no offset. A virtual base has an expression for one, and no fixed place.
        let Some(offset) = member.attr(gimli::DW_AT_data_member_location).map_or(Some(0), |it| it.udata_value()) else {
            continue;
        };
        let offset = offset as usize;
        let name = Some(name(unit, &member)?).filter(|name| !name.is_empty()).unwrap_or(format!("at_{offset}"));
        let ty = convert(unit, &member, depth)?;
        align = align.max(ty.align()).max(number(&member, gimli::DW_AT_alignment).unwrap_or(1));
        fields.push(Field { name, offset, ty });
    }
    Ok(Some(Type::Struct { name: name(unit, entry)?, bytes, align, fields }))
}

/// Pointers are followed only `depth` deep, since one may lead back to the struct that holds it.
fn convert<'a>(unit: Unit<'a>, holder: &Entry<'a>, depth: u32) -> Result<Type> {
    let Target { entry: Some(entry), alias, .. } = target(unit, holder)? else { return Ok(Type::Void) };
    let bytes = number(&entry, gimli::DW_AT_byte_size).unwrap_or(1);
    Ok(match entry.tag() {
        gimli::DW_TAG_base_type => match entry.attr_value(gimli::DW_AT_encoding) {
            Some(AttributeValue::Encoding(gimli::DW_ATE_boolean)) => Type::Bool,
            Some(AttributeValue::Encoding(gimli::DW_ATE_float)) => Type::Float { bytes },
            Some(AttributeValue::Encoding(gimli::DW_ATE_signed | gimli::DW_ATE_signed_char)) => {
                Type::Int { bytes, signed: true }
            }
            Some(AttributeValue::Encoding(
                gimli::DW_ATE_unsigned | gimli::DW_ATE_unsigned_char | gimli::DW_ATE_UTF,
            )) => Type::Int { bytes, signed: false },
            _ => opaque(name(unit, &entry)?, bytes),
        },
        // Compilers differ on the sign of a plain enumeration, whose values fit an `int` either way.
        gimli::DW_TAG_enumeration_type => match convert(unit, &entry, 0)? {
            Type::Int { signed, .. } if bytes != size_of::<i32>() => Type::Int { bytes, signed },
            _ => Type::Int { bytes, signed: true },
        },
        // This is `decltype(nullptr)`.
        gimli::DW_TAG_unspecified_type => Type::Pointer { to: Box::new(Type::Void), is_const: true },
        gimli::DW_TAG_ptr_to_member_type => {
            let is_method = target(unit, &entry)?.entry.is_some_and(|to| to.tag() == gimli::DW_TAG_subroutine_type);
            opaque("member_pointer".to_owned(), size_of::<u64>() * (1 + usize::from(is_method)))
        }
        gimli::DW_TAG_subroutine_type => Type::Void,
        gimli::DW_TAG_pointer_type | gimli::DW_TAG_reference_type | gimli::DW_TAG_rvalue_reference_type => {
            let to = if depth > 0 { convert(unit, &entry, depth - 1)? } else { Type::Void };
            Type::Pointer { to: Box::new(to), is_const: target(unit, &entry)?.is_const }
        }
        gimli::DW_TAG_array_type => {
            let mut array = convert(unit, &entry, depth)?;
            for range in children(unit, &entry, &[gimli::DW_TAG_subrange_type])?.iter().rev() {
                let len = number(range, gimli::DW_AT_upper_bound).map(|last| last.wrapping_add(1));
                array =
                    Type::Array { of: Box::new(array), len: len.or(number(range, gimli::DW_AT_count)).unwrap_or(0) };
            }
            array
        }
        tag => match structure_within(unit, &entry, depth)? {
            Some(Type::Struct { name, bytes, align, fields }) if name.is_empty() => {
                Type::Struct { name: alias.unwrap_or(format!("Unnamed{}", entry.offset().0)), bytes, align, fields }
            }
            Some(Type::Struct { name, bytes, .. }) if name == "__half" => Type::Float { bytes },
            Some(other) => other,
            // A struct that is declared and never defined can only be pointed to.
            None if entry.attr(gimli::DW_AT_declaration).is_some() => Type::Void,
            None => bail!("a type is of an unknown kind, {tag}"),
        },
    })
}

/// A type of which only the size is of use, such as a complex number.
fn opaque(name: String, bytes: usize) -> Type {
    Type::Struct { name, bytes, align: 1, fields: Vec::new() }
}

/// What an entry's type comes to, past its aliases and qualifiers. No entry means `void`.
#[derive(Default)]
struct Target<'a> {
    entry: Option<Entry<'a>>,
    is_const: bool,
    alias: Option<String>,
}

fn target<'a>(unit: Unit<'a>, holder: &Entry<'a>) -> Result<Target<'a>> {
    let entry = match holder.attr_value(gimli::DW_AT_type) {
        None => return Ok(Target::default()),
        Some(AttributeValue::UnitRef(offset)) => unit.entry(offset)?,
        Some(other) => bail!("a type is referred to in an unknown form, {other:?}"),
    };
    Ok(match entry.tag() {
        gimli::DW_TAG_const_type => Target { is_const: true, ..target(unit, &entry)? },
        gimli::DW_TAG_typedef => Target { alias: Some(name(unit, &entry)?), ..target(unit, &entry)? },
        gimli::DW_TAG_volatile_type | gimli::DW_TAG_restrict_type | gimli::DW_TAG_atomic_type => target(unit, &entry)?,
        _ => Target { entry: Some(entry), ..Target::default() },
    })
}

fn children<'a>(unit: Unit<'a>, parent: &Entry<'a>, tags: &[gimli::DwTag]) -> Result<Vec<Entry<'a>>> {
    let mut tree = unit.entries_tree(Some(parent.offset()))?;
    let (mut children, mut found) = (tree.root()?.children(), Vec::new());
    while let Some(child) = children.next()? {
        if tags.contains(&child.entry().tag()) {
            found.push(child.entry().clone());
        }
    }
    Ok(found)
}

fn number(entry: &Entry<'_>, attribute: gimli::DwAt) -> Option<usize> {
    Some(entry.attr(attribute)?.udata_value()? as usize)
}
