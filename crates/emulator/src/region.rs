//! The ranges of memory that a launch may touch, and their names.

use std::{ptr, sync::Arc};

use module::{Kernel, Type};

use crate::{
    Device, Program,
    abi::{VARIABLE_MARGIN, VariableSpace},
    memory::{Allocation, MARGIN},
    race::Shadow,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Space {
    Global,
    Shared,
    Constant,
    Freed,
    /// The library's own data and the launch's arguments, which are neither checked nor counted.
    Private,
}

#[derive(Clone)]
pub struct Region {
    pub start: u64,
    pub len: usize,
    /// How far outside an address may be and still count as an overrun of this region.
    pub margin: usize,
    pub space: Space,
    pub name: String,
    pub element_bytes: usize,
    /// The alignment that it has wherever nvcc puts it.
    pub sure_align: usize,
    /// Set when it may have been written behind the flags' back: what an unwritten word then holds.
    pub poison: Option<u32>,
    /// A flag per byte; null when every byte is written.
    pub written: *mut u8,
    /// None for memory that the launch is not expected to write, which then cannot race.
    pub shadow: Option<Arc<Shadow>>,
    /// The worker that has this copy has written to it.
    pub is_changed: bool,
}

// SAFETY: a flag is touched only by the worker that owns its word, or read while no worker may write it.
unsafe impl Send for Region {}
// SAFETY: a worker that shares a region writes only the flags of the words that it owns.
unsafe impl Sync for Region {}

impl Region {
    pub fn of(allocation: &Allocation, space: Space, name: String) -> Region {
        let (element_bytes, written) = (allocation.element_bytes, allocation.written_flags());
        let extent = Region::private(allocation.address(), allocation.len);
        Region { margin: MARGIN, space, name, element_bytes, written, poison: allocation.telling_poison(), ..extent }
    }

    pub fn private(start: u64, len: usize) -> Region {
        let (space, name, written) = (Space::Private, String::new(), ptr::null_mut());
        Region {
            start,
            len,
            margin: 0,
            space,
            name,
            element_bytes: 1,
            sure_align: usize::MAX,
            poison: None,
            written,
            shadow: None,
            is_changed: false,
        }
    }

    pub fn watched(self) -> Region {
        Region { shadow: Some(Arc::new(Shadow::new(self.start, self.len, self.written))), ..self }
    }

    #[inline]
    pub fn holds(&self, address: u64, bytes: usize) -> bool {
        let offset = address.wrapping_sub(self.start) as usize;
        offset <= self.len && bytes <= self.len - offset
    }

    /// The word at `address`, which the region holds, is not as it was allocated.
    pub fn shows_an_unseen_write(&self, address: u64) -> bool {
        let word = address & !3;
        // SAFETY: an allocation is mapped in whole words.
        self.poison.is_some_and(|poison| !self.holds(word, 4) || unsafe { *(word as *const u32) } != poison)
    }

    pub fn is_near(&self, address: u64) -> bool {
        (address.wrapping_sub(self.start).wrapping_add(self.margin as u64) as usize) < self.len + 2 * self.margin
    }

    /// Such as ``element 7 of `tile` ``.
    pub fn element(&self, address: u64) -> String {
        let index = (address.wrapping_sub(self.start) as i64).div_euclid(self.element_bytes.max(1) as i64);
        format!("element {index} of {}", self.name)
    }

    pub fn elements(&self) -> usize {
        self.len / self.element_bytes.max(1)
    }
}

/// A pointer among a launch's arguments.
struct Passed {
    name: String,
    address: u64,
    is_const: bool,
    element_bytes: usize,
}

fn pointers_in(ty: &Type, name: String, bytes: &[u8]) -> Vec<Passed> {
    match (ty, bytes.first_chunk()) {
        (Type::Pointer { to, is_const }, Some(&address)) => {
            vec![Passed { name, address: u64::from_le_bytes(address), is_const: *is_const, element_bytes: to.bytes() }]
        }
        (Type::Struct { name: type_name, .. }, Some(&address)) if type_name.starts_with("CUtensorMap") => {
            vec![Passed { name, address: u64::from_le_bytes(address), is_const: false, element_bytes: 1 }]
        }
        (Type::Struct { fields, .. }, _) => (fields.iter())
            .flat_map(|it| {
                pointers_in(&it.ty, format!("{name}.{}", it.name), bytes.get(it.offset..).unwrap_or_default())
            })
            .collect(),
        _ => Vec::new(),
    }
}

/// Everything but shared memory, in the order in which an address is looked up.
///
/// With `trusts_const`, a buffer that is passed only through `const` pointers gets no shadow.
pub fn visible(
    device: &Device,
    program: &Program,
    kernel: &Kernel,
    values: &[&[u8]],
    trusts_const: bool,
) -> Vec<Region> {
    let pointers: Vec<Passed> = (kernel.parameters.iter().zip(values))
        .flat_map(|(parameter, bytes)| pointers_in(&parameter.ty, parameter.name.clone(), bytes))
        .collect();
    let buffer = |allocation: &Allocation, space: Space| {
        let region = Region::of(allocation, space, "a buffer that is not among the arguments".into());
        let passed: Vec<_> = pointers.iter().filter(|it| region.holds(it.address, 0)).collect();
        let name = passed.first().map_or(region.name.clone(), |it| format!("`{}`", it.name));
        // An allocation of plain bytes, as cudaMalloc makes, has the elements that the kernel takes it for.
        let typed = passed.first().filter(|_| region.element_bytes == 1);
        let element_bytes = typed.map_or(region.element_bytes, |it| it.element_bytes);
        let is_read_only = trusts_const && !passed.is_empty() && passed.iter().all(|it| it.is_const);
        let region = Region { name, element_bytes, ..region };
        if is_read_only || space == Space::Freed { region } else { region.watched() }
    };
    let variables = program.variables().iter().map(|variable| {
        let (name, element_bytes) = (format!("`{}`", variable.name), variable.element_bytes);
        let extent = Region::private(variable.address, variable.bytes);
        let region = Region { name, element_bytes, margin: VARIABLE_MARGIN, ..extent };
        match variable.space {
            VariableSpace::Constant => Region { space: Space::Constant, ..region },
            VariableSpace::Global => Region { space: Space::Global, ..region }.watched(),
        }
    });
    (device.live.values().map(|allocation| buffer(allocation, Space::Global)))
        .chain(device.freed.iter().map(|allocation| buffer(allocation, Space::Freed)))
        .chain(variables)
        .chain([Region::private(program.image.start, (program.image.end - program.image.start) as usize)])
        .collect()
}
