//! Holds a kernel to leaving its inputs as it found them.

use anyhow::{Result, bail};
use gpu::{Call, Gpu};
use module::Type;

use crate::arguments::Argument;

/// Makes the launch, and fails if it changed a buffer that the day's own kernel takes only through `const` pointers.
///
/// # Safety
/// As for [`Gpu::launch`].
pub(crate) unsafe fn launch_and_compare(gpu: &Gpu, call: &Call<'_>) -> Result<()> {
    let arguments = Argument::all_of(call)?;
    let pointers = arguments.iter().filter_map(|argument| match argument.ty {
        Type::Pointer { to, is_const } => {
            Some((*is_const, argument, to.bytes(), gpu.start_of_buffer(argument.bits())?))
        }
        _ => None,
    });
    let (mut inputs, outputs): (Vec<_>, Vec<_>) = pointers.partition(|&(is_const, ..)| is_const);
    inputs.retain(|&(.., start)| outputs.iter().all(|&(.., other)| other != start));
    let before = inputs.iter().map(|&(.., start)| gpu.bytes_of_buffer(start)).collect::<Result<Vec<_>>>()?;

    // SAFETY: as the caller promises.
    unsafe { gpu.launch_uninspected(call) }?;

    for ((_, argument, element_bytes, start), before) in inputs.into_iter().zip(before) {
        if let Some(byte) = before.iter().zip(gpu.bytes_of_buffer(start)?).position(|(&old, new)| old != new) {
            let index = (byte as i64 - (argument.bits() - start) as i64).div_euclid(element_bytes.max(1) as i64);
            bail!(
                "`{}` changed its input `{}`, first at index {index}. The caller still needs its inputs, so work in a \
                 local variable or in shared memory, and write only to the outputs.",
                call.kernel,
                argument.name
            );
        }
    }
    Ok(())
}
