//! A driver function that is newer than CUDA 10.2. It is sought only on a chip that has a copy engine.

use anyhow::Result;
use cudarc::driver::sys::{self, CUresult};

use super::error;
use crate::Swizzle;

#[repr(C, align(128))]
struct Encoded([u64; 16]);

type Encode = unsafe extern "C" fn(
    *mut Encoded,
    u32,
    u32,
    u64,
    *const u64,
    *const u64,
    *const u32,
    *const u32,
    u32,
    u32,
    u32,
    u32,
) -> CUresult;

/// `CU_TENSOR_MAP_L2_PROMOTION_L2_128B`: a miss in the L2 cache fetches a whole line.
const WHOLE_LINES: u32 = 2;

pub fn encode_tensor_map(
    address: u64,
    element_bytes: usize,
    [extents, strides, box_extents]: [&[u64]; 3],
    swizzle: Swizzle,
) -> Result<[u64; 16]> {
    // `CU_TENSOR_MAP_DATA_TYPE_UINT8`, `UINT16`, `UINT32` or `UINT64`. A copy cares only for the size.
    let data_type = [0, 1, 2, 4][element_bytes.ilog2() as usize];
    let swizzle = (swizzle as u32).checked_ilog2().map_or(0, |bits| bits - 4);
    let (box_extents, steps): (Vec<u32>, Vec<u32>) = box_extents.iter().map(|&extent| (extent as u32, 1)).unzip();
    let (mut map, axes) = (Encoded([0; 16]), extents.len() as u32);
    // SAFETY: the type is that of CUDA 12's `cuda.h`, and each array has as many elements as that asks for.
    let code = unsafe {
        let encode = sys::culib().get::<Encode>(b"cuTensorMapEncodeTiled\0")?;
        let (extents, strides) = (extents.as_ptr(), strides.as_ptr());
        encode(
            &mut map,
            data_type,
            axes,
            address,
            extents,
            strides,
            box_extents.as_ptr(),
            steps.as_ptr(),
            0,
            swizzle,
            WHOLE_LINES,
            0,
        )
    };
    error::check(code, || "encoding a tensor map".into())?;
    Ok(map.0)
}
