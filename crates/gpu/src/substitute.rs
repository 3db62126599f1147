use module::Module;

/// Kernels that run in place of those that the program was built with, as a learner's do in practice.
#[derive(Clone)]
pub struct Substitute {
    /// It stands for the module with the same package and name.
    pub module: &'static Module,
    /// Every other kernel is still the program's own.
    pub kernels: Vec<String>,
}

impl Substitute {
    /// With no kernel named, this asks after the module's variables, which are always the substitute's.
    pub(crate) fn replaces(&self, module: &Module, kernel: Option<&str>) -> bool {
        (module.package, module.name) == (self.module.package, self.module.name)
            && kernel.is_none_or(|kernel| self.kernels.iter().any(|name| name == kernel))
    }
}
