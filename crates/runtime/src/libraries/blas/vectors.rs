//! Level 1: the routines of vectors.

use std::{
    cmp::Ordering,
    ptr,
    sync::{Arc, OnceLock},
};

use super::{arguments::loose_vector, body, named, queue, queue_and};
use crate::{
    api::Function,
    error::Result,
    handles::Handle,
    libraries::{
        Status,
        operand::{Element, Format, Operand},
        routine::Work,
    },
};

pub fn functions() -> Vec<Function> {
    let searches = exports![
        cublasIsamax = amax::<f32>,
        cublasIdamax = amax::<f64>,
        cublasIsamin = amin::<f32>,
        cublasIdamin = amin::<f64>
    ];
    [in_both_precisions![axpy, scal, copy, swap, rot, dot, nrm2, asum], searches].concat()
}

fn pair<T: Element>(n: i32, x: u64, incx: i32, y: u64, incy: i32) -> [Operand; 2] {
    [loose_vector::<T>("x", x, n, incx), loose_vector::<T>("y", y, n, incy)]
}

/// A routine of one vector does nothing unless its increment is positive.
fn single<T: Element>(n: i32, x: u64, incx: i32) -> Operand {
    loose_vector::<T>("x", x, if incx > 0 { n } else { 0 }, incx)
}

fn combine(a: f64, x: &[f64], b: f64, y: &[f64]) -> Vec<f64> {
    x.iter().zip(y).map(|(x, y)| a * x + b * y).collect()
}

extern "C" fn axpy<T: Element>(handle: Handle, n: i32, alpha: u64, x: u64, incx: i32, y: u64, incy: i32) -> Status {
    queue(handle, &named::<T>("axpy"), |context| {
        let (alpha, [x, y]) = (context.scalar("alpha", alpha, T::FORMAT)?, pair::<T>(n, x, incx, y, incy));
        body(move |work| match alpha.get(work)? {
            0.0 => Ok(()),
            alpha => {
                let sum = combine(alpha, &work.read(&x)?, 1.0, &work.read(&y)?);
                work.write(&y, sum)
            }
        })
    })
}

extern "C" fn scal<T: Element>(handle: Handle, n: i32, alpha: u64, x: u64, incx: i32) -> Status {
    queue(handle, &named::<T>("scal"), |context| {
        let (alpha, x) = (context.scalar("alpha", alpha, T::FORMAT)?, single::<T>(n, x, incx));
        body(move |work| {
            let (alpha, values) = (alpha.get(work)?, work.read(&x)?);
            work.write(&x, values.into_iter().map(|value| alpha * value).collect())
        })
    })
}

extern "C" fn copy<T: Element>(handle: Handle, n: i32, x: u64, incx: i32, y: u64, incy: i32) -> Status {
    let [x, y] = pair::<T>(n, x, incx, y, incy);
    queue(handle, &named::<T>("copy"), |_| body(move |work| work.read(&x).and_then(|values| work.write(&y, values))))
}

extern "C" fn swap<T: Element>(handle: Handle, n: i32, x: u64, incx: i32, y: u64, incy: i32) -> Status {
    let [x, y] = pair::<T>(n, x, incx, y, incy);
    queue(handle, &named::<T>("swap"), |_| {
        body(move |work| {
            let (old_x, old_y) = (work.read(&x)?, work.read(&y)?);
            work.write(&x, old_y)?;
            work.write(&y, old_x)
        })
    })
}

extern "C" fn rot<T: Element>(handle: Handle, n: i32, x: u64, incx: i32, y: u64, incy: i32, c: u64, s: u64) -> Status {
    let [x, y] = pair::<T>(n, x, incx, y, incy);
    queue(handle, &named::<T>("rot"), |context| {
        let (cosine, sine) = (context.scalar("c", c, T::FORMAT)?, context.scalar("s", s, T::FORMAT)?);
        body(move |work| {
            let (cosine, sine, old_x, old_y) = (cosine.get(work)?, sine.get(work)?, work.read(&x)?, work.read(&y)?);
            work.write(&x, combine(cosine, &old_x, sine, &old_y))?;
            work.write(&y, combine(-sine, &old_x, cosine, &old_y))
        })
    })
}

/// A routine that gives one number. The call waits for it if it goes to the host.
fn reduce(
    handle: Handle,
    name: &str,
    (result, format): (u64, Format),
    compute: impl Fn(&mut Work<'_>) -> Result<f64> + Send + Sync + 'static,
) -> Status {
    let for_host = Arc::new(OnceLock::new());
    let status = queue_and(handle, name, true, |context| {
        let (on_device, for_host) = (context.locate("result", result, format)?, for_host.clone());
        body(move |work| {
            let value = compute(work)?;
            for_host.get_or_init(|| on_device.is_none().then(|| format.encode(&[value])));
            on_device.as_ref().map_or(Ok(()), |result| work.write(result, vec![value]))
        })
    });
    if let Some(Some(bytes)) = for_host.get() {
        // SAFETY: the program vouches for its own memory, and a signal reports where it was wrong.
        unsafe { ptr::copy(bytes.as_ptr(), result as *mut u8, bytes.len()) };
    }
    status
}

/// `Iterator::sum` would make nothing add up to -0.
fn total(terms: impl Iterator<Item = f64>) -> f64 {
    terms.fold(0.0, |sum, term| sum + term)
}

extern "C" fn dot<T: Element>(handle: Handle, n: i32, x: u64, incx: i32, y: u64, incy: i32, result: u64) -> Status {
    let [x, y] = pair::<T>(n, x, incx, y, incy);
    reduce(handle, &named::<T>("dot"), (result, T::FORMAT), move |work| {
        Ok(total(work.read(&x)?.into_iter().zip(work.read(&y)?).map(|(x, y)| x * y)))
    })
}

extern "C" fn nrm2<T: Element>(handle: Handle, n: i32, x: u64, incx: i32, result: u64) -> Status {
    let x = single::<T>(n, x, incx);
    reduce(handle, &named::<T>("nrm2"), (result, T::FORMAT), move |work| {
        Ok(work.read(&x)?.into_iter().fold(0.0, f64::hypot))
    })
}

extern "C" fn asum<T: Element>(handle: Handle, n: i32, x: u64, incx: i32, result: u64) -> Status {
    let x = single::<T>(n, x, incx);
    reduce(handle, &named::<T>("asum"), (result, T::FORMAT), move |work| {
        Ok(total(work.read(&x)?.into_iter().map(f64::abs)))
    })
}

/// The place, counted from 1, of the first number that comes first by `order` of magnitudes.
fn search<T: Element>(
    handle: Handle,
    name: &str,
    x: Operand,
    result: u64,
    order: fn(&f64, &f64) -> Ordering,
) -> Status {
    let name = format!("cublasI{}{name}", if T::FORMAT == Format::Single { 's' } else { 'd' });
    reduce(handle, &name, (result, Format::Unsigned), move |work| {
        let magnitudes = work.read(&x)?.into_iter().map(f64::abs).zip(1u32..);
        Ok(magnitudes.min_by(|a, b| order(&a.0, &b.0)).map_or(0.0, |(_, place)| place.into()))
    })
}

extern "C" fn amax<T: Element>(handle: Handle, n: i32, x: u64, incx: i32, result: u64) -> Status {
    search::<T>(handle, "amax", single::<T>(n, x, incx), result, |a, b| b.total_cmp(a))
}

extern "C" fn amin<T: Element>(handle: Handle, n: i32, x: u64, incx: i32, result: u64) -> Status {
    search::<T>(handle, "amin", single::<T>(n, x, incx), result, f64::total_cmp)
}
