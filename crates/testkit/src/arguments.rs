//! Reads a launch's arguments by the types of the kernel's parameters.

use std::sync::Mutex;

use anyhow::{Context, Result};
use gpu::{Call, Module};
use module::{Kernel, Type};
use serde::Deserialize;

/// A parameter, or a field of one that is a struct.
pub(crate) struct Argument<'a> {
    /// Such as `n`, or `view.width`.
    pub name: String,
    pub ty: &'static Type,
    bytes: &'a [u8],
}

impl<'a> Argument<'a> {
    pub fn all_of(call: &Call<'a>) -> Result<Vec<Argument<'a>>> {
        let kernel = kernels_of(call.module)?.iter().find(|kernel| kernel.name == call.kernel);
        let parameters = kernel.into_iter().flat_map(|kernel| &kernel.parameters).zip(call.arguments);
        let fitting = parameters.filter(|(parameter, bytes)| parameter.ty.bytes() == bytes.len());
        Ok(fitting.flat_map(|(it, bytes)| Argument { name: it.name.clone(), ty: &it.ty, bytes }.fields()).collect())
    }

    /// The value of a pointer, or of an integer that is not negative.
    pub fn bits(&self) -> u64 {
        self.bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }

    /// The value of an `int`, which is what sizes are passed as.
    pub fn int(&self) -> Option<i32> {
        (*self.ty == Type::Int { bytes: 4, signed: true }).then(|| self.bits() as i32)
    }

    fn fields(self) -> Vec<Argument<'a>> {
        let Type::Struct { fields, .. } = self.ty else { return vec![self] };
        let parts = fields.iter().filter_map(|field| {
            let bytes = self.bytes.get(field.offset..field.offset + field.ty.bytes())?;
            Some(Argument { name: format!("{}.{}", self.name, field.name), ty: &field.ty, bytes })
        });
        parts.flat_map(Argument::fields).collect()
    }
}

/// Each module's description is read once.
fn kernels_of(module: &'static Module) -> Result<&'static [Kernel]> {
    #[derive(Deserialize)]
    struct Kernels {
        kernels: Vec<Kernel>,
    }
    static KNOWN: Mutex<Vec<(&Module, &[Kernel])>> = Mutex::new(Vec::new());

    let mut known = KNOWN.lock().ok().context("another trial panicked")?;
    if let Some(&(_, kernels)) = known.iter().find(|(other, _)| std::ptr::eq(*other, module)) {
        return Ok(kernels);
    }
    // A file that only a GPU can run has no description.
    let kernels = &*serde_json::from_str(module.description).map_or(Vec::new(), |it: Kernels| it.kernels).leak();
    known.push((module, kernels));
    Ok(kernels)
}
