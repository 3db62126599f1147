//! cublasSetMatrix and its kin, which the header makes into this one pitched copy.

use super::INVALID_VALUE;
use crate::{
    api::Function,
    error::{Code, Failure},
    handles::Handle,
    libraries::{Status, Statuses, at_least},
    transfer::{Side, Transfer},
};

const COPIES: Statuses = Statuses { known: &[INVALID_VALUE], otherwise: (11, "CUBLAS_STATUS_MAPPING_ERROR") };

/// Values of `cudaMemcpyKind`.
const TO_DEVICE: u32 = 1;
const ON_DEVICE: u32 = 3;

pub fn functions() -> Vec<Function> {
    exports![cuda100BlasCopy = copy]
}

#[rustfmt::skip]
extern "C" fn copy(
    rows: i32, columns: i32, element_bytes: i32, from: u64, from_stride: i32, to: u64, to_stride: i32, direction: u32,
    stream: Handle, is_async: bool,
) -> Status {
    COPIES.call(|runtime| {
        let check = |name, value, least| at_least(name, value, least, Code::InvalidValue);
        let (rows, columns) = (check("rows", rows, 0)?, check("cols", columns, 0)?);
        let element_bytes = check("elemSize", element_bytes, 1)?;
        let pitches = [check("the source's stride", from_stride, 1)?, check("the destination's stride", to_stride, 1)?];
        let [from_pitch, to_pitch] = pitches.map(|stride| stride * element_bytes);
        // What is meant to be on the host may be on the device too.
        let on_host = if direction == TO_DEVICE { from } else { to };
        let direction = if runtime.allocations.holding(on_host).is_some_and(|it| it.kind.is_on_device_only()) { ON_DEVICE } else { direction };
        let copy = match pitches == [rows; 2] {
            true => Transfer::flat(to, from, (rows * element_bytes).saturating_mul(columns), direction),
            false => {
                let (to, from) = (Side::pitched(to, to_pitch), Side::pitched(from, from_pitch));
                Transfer { to, from, extent: [rows * element_bytes, columns, 1], direction }
            }
        };
        runtime.submit_copy(copy, stream, is_async).map_err(|failure| Failure { code: Code::IllegalAddress, ..failure })
    })
}
