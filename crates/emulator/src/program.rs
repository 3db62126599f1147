//! A loaded emulator library.

use std::{ffi::CStr, ops::Range, sync::Arc};

use anyhow::{Context, Result};
use libloading::Library;
use module::{Description, Kernel, Location};

use crate::{
    abi::{self, Caller, Entry, Hooks, VariableSpace},
    hooks::HOOKS,
    library::load_library,
};

/// A `__constant__` or `__device__` variable.
pub(crate) struct Variable {
    pub name: String,
    pub address: u64,
    pub bytes: usize,
    pub element_bytes: usize,
    pub space: VariableSpace,
}

/// The kernels of one `.cu` file. Each load has its own copy of the file's variables.
pub struct Program {
    pub description: Arc<Description>,
    pub(crate) variables: Vec<Variable>,
    pub(crate) image: Range<u64>,
    library: Library,
}

impl Program {
    /// # Safety
    /// `library` and `description` are what `kernel-build` made of one file. Loading runs that file's initialisers.
    pub unsafe fn load(library: &[u8], description: Description) -> Result<Program> {
        // SAFETY: as the caller promises.
        let library = unsafe { load_library(library, "the kernels") }?;

        type Attach = unsafe extern "C" fn(*const Hooks) -> *const abi::Variable;
        // SAFETY: runtime.cpp defines it with this signature.
        let attach = *unsafe { library.get::<Attach>("cuda100_attach") }?;
        // SAFETY: it returns a list that lives as long as the library, with literals for names.
        let variables = unsafe {
            let list = std::iter::successors(attach(&HOOKS).as_ref(), |variable| variable.next.as_ref());
            let convert = |&abi::Variable { name, address, bytes, element_bytes, space, .. }| {
                let name = CStr::from_ptr(name).to_string_lossy().into_owned();
                Variable { name, address, bytes, element_bytes, space }
            };
            list.map(convert).collect()
        };
        let base = attach as usize as u64 - description.attach_offset;
        let image = base..base + description.image_bytes;
        Ok(Program { description: Arc::new(description), variables, image, library })
    }

    /// [`Program::load`], for a module that a build script embedded.
    ///
    /// # Safety
    /// As for `load`.
    pub unsafe fn load_embedded(module: &module::Module) -> Result<Program> {
        // SAFETY: as the caller promises.
        unsafe { Program::load(module.library, serde_json::from_str(module.description)?) }
    }

    /// The device address of a `__constant__` or `__device__` variable.
    pub fn variable_address(&self, name: &str) -> Result<u64> {
        let variable = self.variables.iter().find(|variable| variable.name == name);
        Ok(variable.with_context(|| format!("the module has no variable `{name}`"))?.address)
    }

    pub(crate) fn kernel(&self, name: &str) -> Result<(&Kernel, Entry)> {
        let index = self.description.kernels.iter().position(|kernel| kernel.name == name);
        let index = index.with_context(|| format!("the module has no kernel `{name}`"))?;
        // SAFETY: the translation defines one entry of this signature per described kernel.
        let entry = *unsafe { self.library.get::<Entry>(format!("cuda100_entry_{index}").as_str()) }?;
        Ok((&self.description.kernels[index], entry))
    }

    /// The line of the call that returns to `caller`.
    pub(crate) fn locate(&self, caller: Caller) -> Option<Location> {
        self.image.contains(&caller).then(|| self.description.locate(caller - 1 - self.image.start))?
    }
}
