//! The C++ appended to a translation: an entry point per kernel, and variables whose types the compiler will describe.

use std::fmt::Write;

use super::FoundKernel;

pub const PREFIX: &str = "cuda100_export_";

pub fn kernel(index: usize) -> String {
    format!("{PREFIX}kernel_{index}")
}

pub fn constant(index: usize) -> String {
    format!("{PREFIX}constant_{index}")
}

pub fn variable(index: usize) -> String {
    format!("{PREFIX}variable_{index}")
}

pub fn write(kernels: &[FoundKernel], constants: &[String], variables: &[String]) -> String {
    const VISIBLE: &str = "__attribute__((visibility(\"default\")))";
    let mut text = "\n# 1 \"<exports>\" 3\nextern \"C\" {\n".to_owned();
    for (index, FoundKernel { name, address, .. }) in kernels.iter().enumerate() {
        let (pointer, address) = (kernel(index), address.clone().unwrap_or(format!("&{name}")));
        let _ = writeln!(text, "{VISIBLE} auto {pointer} = {address};");
        let _ =
            writeln!(text, "{VISIBLE} void cuda100_entry_{index}(void** all) {{ ::cuda100::call({pointer}, all); }}");
    }
    for (index, name) in constants.iter().enumerate() {
        let _ = writeln!(text, "{VISIBLE} auto {} = {name};", constant(index));
    }
    for (index, name) in variables.iter().enumerate() {
        let _ = writeln!(text, "{VISIBLE} auto {} = &{name};", variable(index));
    }
    text + "}\n"
}
