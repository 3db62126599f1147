//! Levels 2 and 3, apart from gemm. A vector is a matrix of one column, so the two levels share their arithmetic.

use super::{
    Scalar,
    arguments::{View, flag, is_transposed, loose_vector, size},
    body,
    matrix::Matrix,
    named, queue,
};
use crate::{
    api::Function,
    error::{Code, Result},
    handles::Handle,
    libraries::{Status, operand::Element, routine::Body},
};

/// CUBLAS_DIAG_NON_UNIT
const STORED_DIAGONAL: u32 = 0;

pub fn functions() -> Vec<Function> {
    in_both_precisions![gemv, ger, syr, symv, trmv, trsv, symm, syrk, trmm, trsm, geam, dgmm]
}

fn shape(m: i32, n: i32) -> Result<[usize; 2]> {
    Ok([size("m", m)?, size("n", n)?])
}

fn square<T: Element>(a: (u64, i32), n: usize, fill: u32, operation: u32, diagonal: u32) -> Result<View> {
    View::new("A", a, T::FORMAT, [n, n], operation)?.triangle(fill, diagonal)
}

/// `c = alpha * a * b + beta * c`, or with `b * a`. A symmetric `a` is given by its triangle.
fn square_product(
    is_right: bool,
    is_symmetric: bool,
    [alpha, beta]: [Scalar; 2],
    [a, b, c]: [View; 3],
) -> Result<impl Body> {
    body(move |work| {
        let scales = [alpha.get(work)?, beta.get(work)?];
        c.update(work, scales, |work| {
            let (mut square, other) = (a.read(work)?, b.read(work)?);
            if is_symmetric {
                work.keep_apart(&c.operand, &b.operand);
                square = square.mirrored();
            }
            Ok(if is_right { other.times(&square) } else { square.times(&other) })
        })
    })
}

/// Replaces `b` by the `x` for which `a * x`, or `x * a`, is `alpha * b`.
fn solution(is_right: bool, alpha: Scalar, a: View, b: View) -> Result<impl Body> {
    body(move |work| {
        let scales = [alpha.get(work)?, 0.0];
        b.update(work, scales, |work| {
            let (triangle, known) = (a.read(work)?, b.read(work)?);
            Ok(match is_right {
                true => triangle.transposed().solve(!a.is_upper(), known.transposed()).transposed(),
                false => triangle.solve(a.is_upper(), known),
            })
        })
    })
}

/// `c = alpha * a * bᵀ + beta * c`
fn outer_product([alpha, beta]: [Scalar; 2], [a, b, c]: [View; 3]) -> Result<impl Body> {
    body(move |work| {
        let scales = [alpha.get(work)?, beta.get(work)?];
        c.update(work, scales, |work| {
            work.keep_apart(&c.operand, &a.operand);
            Ok(a.read(work)?.times(&b.read(work)?.transposed()))
        })
    })
}

#[rustfmt::skip]
extern "C" fn gemv<T: Element>(
    handle: Handle, trans: u32, m: i32, n: i32, alpha: u64, a: u64, lda: i32, x: u64, incx: i32, beta: u64, y: u64,
    incy: i32,
) -> Status {
    queue(handle, &named::<T>("gemv"), |context| {
        let [m, n] = shape(m, n)?;
        let [rows, columns] = if is_transposed(trans)? { [n, m] } else { [m, n] };
        let a = View::new("A", (a, lda), T::FORMAT, [rows, columns], trans)?;
        let (x, y) = (View::vector::<T>("x", x, columns, incx)?, View::vector::<T>("y", y, rows, incy)?);
        let [alpha, beta] = context.alpha_and_beta([alpha, beta], T::FORMAT)?;
        body(move |work| {
            let scales = [alpha.get(work)?, beta.get(work)?];
            if columns == 0 { Ok(()) } else { y.add_product(work, scales, &a, &x) }
        })
    })
}

#[rustfmt::skip]
extern "C" fn ger<T: Element>(
    handle: Handle, m: i32, n: i32, alpha: u64, x: u64, incx: i32, y: u64, incy: i32, a: u64, lda: i32,
) -> Status {
    queue(handle, &named::<T>("ger"), |context| {
        let [m, n] = shape(m, n)?;
        let (x, y) = (View::vector::<T>("x", x, m, incx)?, View::vector::<T>("y", y, n, incy)?);
        let a = View::plain::<T>("A", (a, lda), [m, n])?;
        outer_product([context.scalar("alpha", alpha, T::FORMAT)?, Scalar::Value(1.0)], [x, y, a])
    })
}

#[rustfmt::skip]
extern "C" fn syr<T: Element>(
    handle: Handle, uplo: u32, n: i32, alpha: u64, x: u64, incx: i32, a: u64, lda: i32,
) -> Status {
    queue(handle, &named::<T>("syr"), |context| {
        let n = size("n", n)?;
        let (x, a) = (View::vector::<T>("x", x, n, incx)?, square::<T>((a, lda), n, uplo, 0, STORED_DIAGONAL)?);
        outer_product([context.scalar("alpha", alpha, T::FORMAT)?, Scalar::Value(1.0)], [x.clone(), x, a])
    })
}

#[rustfmt::skip]
extern "C" fn symv<T: Element>(
    handle: Handle, uplo: u32, n: i32, alpha: u64, a: u64, lda: i32, x: u64, incx: i32, beta: u64, y: u64, incy: i32,
) -> Status {
    queue(handle, &named::<T>("symv"), |context| {
        let n = size("n", n)?;
        let a = square::<T>((a, lda), n, uplo, 0, STORED_DIAGONAL)?;
        let (x, y) = (View::vector::<T>("x", x, n, incx)?, View::vector::<T>("y", y, n, incy)?);
        square_product(false, true, context.alpha_and_beta([alpha, beta], T::FORMAT)?, [a, x, y])
    })
}

#[rustfmt::skip]
extern "C" fn trmv<T: Element>(
    handle: Handle, uplo: u32, trans: u32, diag: u32, n: i32, a: u64, lda: i32, x: u64, incx: i32,
) -> Status {
    queue(handle, &named::<T>("trmv"), |_| {
        let n = size("n", n)?;
        let (a, x) = (square::<T>((a, lda), n, uplo, trans, diag)?, View::vector::<T>("x", x, n, incx)?);
        square_product(false, false, [1.0, 0.0].map(Scalar::Value), [a, x.clone(), x])
    })
}

#[rustfmt::skip]
extern "C" fn trsv<T: Element>(
    handle: Handle, uplo: u32, trans: u32, diag: u32, n: i32, a: u64, lda: i32, x: u64, incx: i32,
) -> Status {
    queue(handle, &named::<T>("trsv"), |_| {
        let n = size("n", n)?;
        let (a, x) = (square::<T>((a, lda), n, uplo, trans, diag)?, View::vector::<T>("x", x, n, incx)?);
        solution(false, Scalar::Value(1.0), a, x)
    })
}

#[rustfmt::skip]
extern "C" fn symm<T: Element>(
    handle: Handle, side: u32, uplo: u32, m: i32, n: i32, alpha: u64, a: u64, lda: i32, b: u64, ldb: i32, beta: u64,
    c: u64, ldc: i32,
) -> Status {
    queue(handle, &named::<T>("symm"), |context| {
        let (is_right, shape) = (flag("side", side)?, shape(m, n)?);
        let a = square::<T>((a, lda), shape[usize::from(is_right)], uplo, 0, STORED_DIAGONAL)?;
        let (b, c) = (View::plain::<T>("B", (b, ldb), shape)?, View::plain::<T>("C", (c, ldc), shape)?);
        square_product(is_right, true, context.alpha_and_beta([alpha, beta], T::FORMAT)?, [a, b, c])
    })
}

#[rustfmt::skip]
extern "C" fn syrk<T: Element>(
    handle: Handle, uplo: u32, trans: u32, n: i32, k: i32, alpha: u64, a: u64, lda: i32, beta: u64, c: u64, ldc: i32,
) -> Status {
    queue(handle, &named::<T>("syrk"), |context| {
        let (n, k) = (size("n", n)?, size("k", k)?);
        let a = View::new("A", (a, lda), T::FORMAT, [n, k], trans)?;
        let c = View::plain::<T>("C", (c, ldc), [n, n])?.triangle(uplo, STORED_DIAGONAL)?;
        outer_product(context.alpha_and_beta([alpha, beta], T::FORMAT)?, [a.clone(), a, c])
    })
}

#[rustfmt::skip]
extern "C" fn trmm<T: Element>(
    handle: Handle, side: u32, uplo: u32, trans: u32, diag: u32, m: i32, n: i32, alpha: u64, a: u64, lda: i32, b: u64,
    ldb: i32, c: u64, ldc: i32,
) -> Status {
    queue(handle, &named::<T>("trmm"), |context| {
        let (is_right, shape) = (flag("side", side)?, shape(m, n)?);
        let a = square::<T>((a, lda), shape[usize::from(is_right)], uplo, trans, diag)?;
        let (b, c) = (View::plain::<T>("B", (b, ldb), shape)?, View::plain::<T>("C", (c, ldc), shape)?);
        square_product(is_right, false, [context.scalar("alpha", alpha, T::FORMAT)?, Scalar::Value(0.0)], [a, b, c])
    })
}

#[rustfmt::skip]
extern "C" fn trsm<T: Element>(
    handle: Handle, side: u32, uplo: u32, trans: u32, diag: u32, m: i32, n: i32, alpha: u64, a: u64, lda: i32, b: u64,
    ldb: i32,
) -> Status {
    queue(handle, &named::<T>("trsm"), |context| {
        let (is_right, shape) = (flag("side", side)?, shape(m, n)?);
        let a = square::<T>((a, lda), shape[usize::from(is_right)], uplo, trans, diag)?;
        solution(is_right, context.scalar("alpha", alpha, T::FORMAT)?, a, View::plain::<T>("B", (b, ldb), shape)?)
    })
}

#[rustfmt::skip]
extern "C" fn geam<T: Element>(
    handle: Handle, transa: u32, transb: u32, m: i32, n: i32, alpha: u64, a: u64, lda: i32, beta: u64, b: u64, ldb: i32,
    c: u64, ldc: i32,
) -> Status {
    queue(handle, &named::<T>("geam"), |context| {
        let shape = shape(m, n)?;
        let input = |name, place: (u64, i32), operation| match place.0 == c && (operation != 0 || place.1 != ldc) {
            true => Err(Code::InvalidValue.misuse(
                format!("`C` is also `{name}`, which is transposed or has another leading dimension"),
                "give the result a buffer of its own",
            )),
            false => View::new(name, place, T::FORMAT, shape, operation),
        };
        let (a, b) = (input("A", (a, lda), transa)?, input("B", (b, ldb), transb)?);
        let (c, scales) = (View::plain::<T>("C", (c, ldc), shape)?, context.alpha_and_beta([alpha, beta], T::FORMAT)?);
        body(move |work| {
            c.update(work, [1.0, 0.0], |work| {
                let mut sum = Matrix::from_fn(shape, |_, _| 0.0);
                for (scale, term) in scales.iter().zip([&a, &b]) {
                    let scale = scale.get(work)?;
                    if scale != 0.0 {
                        sum.values.iter_mut().zip(term.read(work)?.values).for_each(|(sum, it)| *sum += scale * it);
                    }
                }
                Ok(sum)
            })
        })
    })
}

#[rustfmt::skip]
extern "C" fn dgmm<T: Element>(
    handle: Handle, side: u32, m: i32, n: i32, a: u64, lda: i32, x: u64, incx: i32, c: u64, ldc: i32,
) -> Status {
    queue(handle, &named::<T>("dgmm"), |_| {
        let x = loose_vector::<T>("x", x, if flag("mode", side)? { n } else { m }, incx);
        let shape = shape(m, n)?;
        let (a, c) = (View::plain::<T>("A", (a, lda), shape)?, View::plain::<T>("C", (c, ldc), shape)?);
        body(move |work| {
            c.update(work, [1.0, 0.0], |work| {
                let (a, x) = (a.read(work)?, work.read(&x)?);
                Ok(Matrix::from_fn(shape, |row, column| a.at(row, column) * x[[row, column][side as usize]]))
            })
        })
    })
}
