//! `__constant__`, `__device__` and `__managed__` variables.

use std::ffi::{CStr, c_char};

use crate::{
    allocations::{Allocation, Attachment, Kind},
    entry::answer,
    error::{Code, Finding, Result},
    state::Runtime,
};

functions![cudaGetSymbolAddress, cudaGetSymbolSize, cuda100Variable];

const UNREACHABLE: &str = "the host's use of a device variable that is `const` or is declared with parentheses";

impl Runtime {
    /// The variable whose copy on the host is at `symbol`.
    pub(super) fn variable(&mut self, symbol: u64) -> Result<&Allocation> {
        if self.symbols.get(&symbol) == Some(&0) {
            self.lack(UNREACHABLE);
        }
        self.symbols.get(&symbol).and_then(|&address| self.allocations.holding(address)).ok_or_else(|| {
            let cure = "pass the name of a __constant__ or __device__ variable, with no `&` and no quotes";
            Finding::fault("bad-call", "this call is given no variable of the device", cure)
                .returning(Code::InvalidSymbol)
        })
    }
}

extern "C" fn cudaGetSymbolAddress(address: Option<&mut u64>, symbol: u64) -> Code {
    answer(address, |runtime| runtime.variable(symbol).map(|variable| variable.start))
}

extern "C" fn cudaGetSymbolSize(bytes: Option<&mut usize>, symbol: u64) -> Code {
    answer(bytes, |runtime| runtime.variable(symbol).map(|variable| variable.len))
}

/// Returns the variable's address on the device, or zero if the device pass gave it none.
///
/// # Safety
/// The names are C strings.
unsafe extern "C" fn cuda100Variable(
    module: *const c_char,
    name: *const c_char,
    namesakes: usize,
    symbol: u64,
    bytes: usize,
    is_managed: bool,
) -> u64 {
    // SAFETY: as the caller promises.
    let [module, name] = [module, name].map(|text| unsafe { CStr::from_ptr(text) }.to_string_lossy());
    let mut address = 0;
    answer(Some(&mut address), |runtime| {
        let program = runtime.modules.iter().find(|it| it.name == module).map(|it| &it.program);
        let Some(address) = program.and_then(|it| it.addresses_of(&name).nth(namesakes)) else {
            if is_managed {
                runtime.lack(UNREACHABLE);
            }
            runtime.symbols.insert(symbol, 0);
            return Ok(0);
        };
        let kind = if is_managed { Kind::Managed(Attachment::Global) } else { Kind::Device };
        runtime.adopt(address, bytes, kind).is_variable = true;
        runtime.symbols.insert(if is_managed { address } else { symbol }, address);
        Ok(address)
    });
    address
}
