use std::fmt;

/// The context of an error that says nothing about a kernel: memory ran out, or the emulator lacks a feature.
#[derive(Debug)]
pub struct CouldNotRun(pub String);

impl fmt::Display for CouldNotRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
