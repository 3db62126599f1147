//! Products of matrices: one or a batch, in one format or several.

use half::f16;

use super::{
    arguments::{View, size},
    body, named, queue,
};
use crate::{
    api::Function,
    entry,
    error::{Code, Result},
    handles::Handle,
    libraries::{
        Status,
        operand::{Element, Format, Operand},
    },
    trace::Trace,
};

pub fn functions() -> Vec<Function> {
    let others = exports![
        cublasHgemm = gemm::<f16>,
        cublasSgemmBatched = batched::<f32>,
        cublasDgemmBatched = batched::<f64>,
        cublasHgemmBatched = batched::<f16>,
        cublasSgemmStridedBatched = strided::<f32>,
        cublasDgemmStridedBatched = strided::<f64>,
        cublasHgemmStridedBatched = strided::<f16>,
        cublasGemmEx = mixed,
        cublasGemmBatchedEx = mixed_batched,
        cublasGemmStridedBatchedEx = mixed_strided,
    ];
    [in_both_precisions![gemm], others].concat()
}

/// How each product's matrices are found.
#[derive(Clone, Copy)]
enum Batch {
    /// Each is this many elements after the last.
    Strided([i64; 3], i32),
    /// The addresses are those of arrays of pointers.
    Listed(i32),
}

const ONE: Batch = Batch::Strided([0; 3], 1);

/// Of A and B, of C, and of alpha and beta.
type Formats = [Format; 3];

/// The operations of A and B; m, n and k; alpha and beta; and the address and leading dimension of A, B and C.
struct Product([u32; 2], [i32; 3], [u64; 2], [(u64, i32); 3]);

impl Product {
    fn queue_plain<T: Element>(self, handle: Handle, name: &str, batch: Batch) -> Status {
        self.queue(handle, &named::<T>(name), Ok([T::FORMAT; 3]), batch)
    }

    fn queue(self, handle: Handle, name: &str, formats: Result<Formats>, batch: Batch) -> Status {
        let Product([transa, transb], [m, n, k], scales, [a, b, c]) = self;
        queue(handle, name, |context| {
            let ([inputs, output, scale], [m, n, k]) = (formats?, [size("m", m)?, size("n", n)?, size("k", k)?]);
            let views = [
                View::new("A", a, inputs, [m, k], transa)?,
                View::new("B", b, inputs, [k, n], transb)?,
                View::new("C", c, output, [m, n], 0)?,
            ];
            let (Batch::Strided(_, count) | Batch::Listed(count)) = batch;
            let (count, [alpha, beta]) = (size("batchCount", count)?, context.alpha_and_beta(scales, scale)?);
            body(move |work| {
                let scales = [alpha.get(work)?, beta.get(work)?];
                for index in 0..count as u64 {
                    let mut member = |which: usize| -> Result<View> {
                        let Operand { address, format, .. } = views[which].operand;
                        Ok(views[which].at(match batch {
                            Batch::Strided(strides, _) => address
                                .wrapping_add((strides[which] as u64).wrapping_mul(index * format.bytes() as u64)),
                            Batch::Listed(_) => {
                                let name = ["Aarray", "Barray", "Carray"][which];
                                let list = Operand::flat(name, address, Format::Pointer, count);
                                work.admit(&list)?;
                                work.read(&Operand::flat(name, address + 8 * index, Format::Pointer, 1))?[0] as u64
                            }
                        }))
                    };
                    let (a, b, c) = (member(0)?, member(1)?, member(2)?);
                    c.add_product(work, scales, &a, &b)?;
                }
                Ok(())
            })
        })
    }
}

/// Reads the `cudaDataType` of A, B and C, and a `cublasComputeType_t`. CUDA 10.2 has a data type for that too.
fn formats([a, b, c]: [u32; 3], compute: u32) -> Result<Formats> {
    let format = |value| match value {
        0 | 68 | 69 | 74 | 75 | 77 => Format::Single,
        1 | 70 | 71 => Format::Double,
        2 | 64 | 65 => Format::Half,
        14 => Format::Bfloat,
        _ => entry::with(|runtime| {
            runtime.trace = Trace::here();
            runtime.lack("cuBLAS on integers or complex numbers")
        }),
    };
    let formats @ [inputs, output, scale] = [a, c, compute].map(format);
    let is_uniform = inputs == output && output == scale && scale != Format::Bfloat;
    let is_widened = inputs.bytes() == 2 && [inputs, Format::Single].contains(&output) && scale == Format::Single;
    if a == b && (is_uniform || is_widened) {
        return Ok(formats);
    }
    let cure = "use one type throughout, or CUBLAS_COMPUTE_32F with A and B in one 16-bit type, and C in that or float";
    Err(Code::NotSupported.misuse("cuBLAS has no product for this mixture of types", cure))
}

#[rustfmt::skip]
extern "C" fn gemm<T: Element>(
    handle: Handle, transa: u32, transb: u32, m: i32, n: i32, k: i32, alpha: u64, a: u64, lda: i32, b: u64, ldb: i32,
    beta: u64, c: u64, ldc: i32,
) -> Status {
    let product = Product([transa, transb], [m, n, k], [alpha, beta], [(a, lda), (b, ldb), (c, ldc)]);
    product.queue_plain::<T>(handle, "gemm", ONE)
}

#[rustfmt::skip]
extern "C" fn batched<T: Element>(
    handle: Handle, transa: u32, transb: u32, m: i32, n: i32, k: i32, alpha: u64, a: u64, lda: i32, b: u64, ldb: i32,
    beta: u64, c: u64, ldc: i32, count: i32,
) -> Status {
    let product = Product([transa, transb], [m, n, k], [alpha, beta], [(a, lda), (b, ldb), (c, ldc)]);
    product.queue_plain::<T>(handle, "gemmBatched", Batch::Listed(count))
}

#[rustfmt::skip]
extern "C" fn strided<T: Element>(
    handle: Handle, transa: u32, transb: u32, m: i32, n: i32, k: i32, alpha: u64, a: u64, lda: i32, stride_a: i64,
    b: u64, ldb: i32, stride_b: i64, beta: u64, c: u64, ldc: i32, stride_c: i64, count: i32,
) -> Status {
    let product = Product([transa, transb], [m, n, k], [alpha, beta], [(a, lda), (b, ldb), (c, ldc)]);
    product.queue_plain::<T>(handle, "gemmStridedBatched", Batch::Strided([stride_a, stride_b, stride_c], count))
}

#[rustfmt::skip]
extern "C" fn mixed(
    handle: Handle, transa: u32, transb: u32, m: i32, n: i32, k: i32, alpha: u64, a: u64, a_type: u32, lda: i32, b: u64,
    b_type: u32, ldb: i32, beta: u64, c: u64, c_type: u32, ldc: i32, compute: u32,
) -> Status {
    let product = Product([transa, transb], [m, n, k], [alpha, beta], [(a, lda), (b, ldb), (c, ldc)]);
    product.queue(handle, "cublasGemmEx", formats([a_type, b_type, c_type], compute), ONE)
}

#[rustfmt::skip]
extern "C" fn mixed_batched(
    handle: Handle, transa: u32, transb: u32, m: i32, n: i32, k: i32, alpha: u64, a: u64, a_type: u32, lda: i32, b: u64,
    b_type: u32, ldb: i32, beta: u64, c: u64, c_type: u32, ldc: i32, count: i32, compute: u32,
) -> Status {
    let product = Product([transa, transb], [m, n, k], [alpha, beta], [(a, lda), (b, ldb), (c, ldc)]);
    product.queue(handle, "cublasGemmBatchedEx", formats([a_type, b_type, c_type], compute), Batch::Listed(count))
}

#[rustfmt::skip]
extern "C" fn mixed_strided(
    handle: Handle, transa: u32, transb: u32, m: i32, n: i32, k: i32, alpha: u64, a: u64, a_type: u32, lda: i32,
    stride_a: i64, b: u64, b_type: u32, ldb: i32, stride_b: i64, beta: u64, c: u64, c_type: u32, ldc: i32,
    stride_c: i64, count: i32, compute: u32,
) -> Status {
    let product = Product([transa, transb], [m, n, k], [alpha, beta], [(a, lda), (b, ldb), (c, ldc)]);
    let batch = Batch::Strided([stride_a, stride_b, stride_c], count);
    product.queue(handle, "cublasGemmStridedBatchedEx", formats([a_type, b_type, c_type], compute), batch)
}
