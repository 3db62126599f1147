//! cuBLAS, as `cublas_v2.h` declares it: handles, and what every routine does with its arguments.
#![allow(clippy::too_many_arguments, reason = "the signatures are cuBLAS's")]

/// Lists each routine for `float` and for `double`.
macro_rules! in_both_precisions {
    ($($name:ident),*) => {
        vec![$(
            (concat!("cublasS", stringify!($name)), $name::<f32> as *const ()),
            (concat!("cublasD", stringify!($name)), $name::<f64> as *const ())
        ),*]
    };
}

mod arguments;
mod copies;
mod gemm;
mod matrices;
mod matrix;
mod vectors;

use super::{
    Status, Statuses,
    operand::{Element, Format, Operand},
    routine::{Body, Work},
};
use crate::{
    api::Function,
    entry,
    error::{Code, Finding, Result},
    handles::{Handle, Object},
};

const INVALID_VALUE: (Code, Status, &str) = (Code::InvalidValue, 7, "CUBLAS_STATUS_INVALID_VALUE");
const BLAS: Statuses = Statuses {
    known: &[
        (Code::InvalidResourceHandle, 1, "CUBLAS_STATUS_NOT_INITIALIZED"),
        INVALID_VALUE,
        (Code::NotSupported, 15, "CUBLAS_STATUS_NOT_SUPPORTED"),
    ],
    otherwise: (13, "CUBLAS_STATUS_EXECUTION_FAILED"),
};

pub fn functions() -> Vec<Function> {
    let own = exports![
        cublasCreate = create,
        cublasDestroy = destroy,
        cublasSetStream = set_stream,
        cublasGetStream = get_stream,
        cublasSetPointerMode = set_pointer_mode,
        cublasGetPointerMode = get_pointer_mode,
        cublasSetMathMode = set_math_mode,
        cublasGetMathMode = get_math_mode,
    ];
    [own, copies::functions(), gemm::functions(), matrices::functions(), vectors::functions()].concat()
}

#[derive(Clone, Copy, Default)]
pub struct Context {
    stream: Handle,
    has_scalars_on_device: bool,
    /// It only allows a GPU to round more.
    math_mode: u32,
}

impl Object for Context {
    const NOUN: &'static str = "cuBLAS";
}

/// Such as `alpha`. One on the host is read during the call, and one on the device when the work runs.
enum Scalar {
    Value(f64),
    OnDevice(Operand),
}

impl Scalar {
    fn get(&self, work: &mut Work<'_>) -> Result<f64> {
        match self {
            Scalar::Value(value) => Ok(*value),
            Scalar::OnDevice(operand) => Ok(work.read(operand)?[0]),
        }
    }
}

impl Context {
    /// Holds a scalar's address to the pointer mode. None if it is on the host.
    fn locate(self, name: &'static str, address: u64, format: Format) -> Result<Option<Operand>> {
        if address == 0 {
            return Err(Code::InvalidValue.misuse(format!("`{name}` is a null pointer"), "pass a variable's address"));
        }
        if self.has_scalars_on_device {
            return Ok(Some(Operand::flat(name, address, format, 1)));
        }
        entry::with(|runtime| match runtime.allocations.holding(address).filter(|it| it.kind.is_on_device_only()) {
            Some(allocation) => {
                let message = format!("`{name}` is in device memory, and this handle expects it on the host");
                let cure =
                    "pass a host variable's address, or set CUBLAS_POINTER_MODE_DEVICE with cublasSetPointerMode";
                Err(Finding::fault("device-pointer", message, cure)
                    .notes(allocation.history())
                    .returning(Code::InvalidValue))
            }
            None => Ok(None),
        })
    }

    fn scalar(self, name: &'static str, address: u64, format: Format) -> Result<Scalar> {
        Ok(self.locate(name, address, format)?.map(Scalar::OnDevice).unwrap_or_else(|| {
            let mut value = [0.0];
            // SAFETY: the program vouches for its own memory, and a signal reports where it was wrong.
            format.decode(unsafe { std::slice::from_raw_parts(address as *const u8, format.bytes()) }, &mut value);
            Scalar::Value(value[0])
        }))
    }

    fn alpha_and_beta(self, [alpha, beta]: [u64; 2], format: Format) -> Result<[Scalar; 2]> {
        Ok([self.scalar("alpha", alpha, format)?, self.scalar("beta", beta, format)?])
    }
}

fn named<T: Element>(routine: &str) -> String {
    let letter = match T::FORMAT {
        Format::Half => 'H',
        Format::Single => 'S',
        _ => 'D',
    };
    format!("cublas{letter}{routine}")
}

/// Tells the compiler that a closure is a routine's body.
fn body(body: impl Fn(&mut Work<'_>) -> Result + Send + Sync + 'static) -> Result<impl Body> {
    Ok(body)
}

fn queue<B: Body>(handle: Handle, name: &str, prepare: impl FnOnce(Context) -> Result<B>) -> Status {
    queue_and(handle, name, false, prepare)
}

/// `prepare` runs as the program's own code, so that its reading of the host's scalars is checked like any other.
fn queue_and<B: Body>(
    handle: Handle,
    name: &str,
    has_result: bool,
    prepare: impl FnOnce(Context) -> Result<B>,
) -> Status {
    let context = entry::with(|runtime| runtime.objects.libraries.blas.get(handle).copied());
    let prepared = context.and_then(|context| Ok((context, prepare(context)?)));
    BLAS.call(|runtime| {
        let (context, body) = prepared?;
        let waits = has_result && !context.has_scalars_on_device;
        let awaited = waits.then(|| runtime.running_stream(context.stream)).transpose()?;
        runtime.submit_routine(context.stream, name, body)?;
        awaited.map_or(Ok(()), |stream| runtime.wait_for_stream(stream))
    })
}

fn with_context<T>(handle: Handle, out: Option<&mut T>, action: impl FnOnce(&mut Context) -> Result<T>) -> Status {
    BLAS.answer(out, |runtime| action(runtime.objects.libraries.blas.get(handle)?))
}

fn change(handle: Handle, change: impl FnOnce(&mut Context)) -> Status {
    BLAS.call(|runtime| runtime.objects.libraries.blas.get(handle).map(change))
}

extern "C" fn create(handle: Option<&mut Handle>) -> Status {
    BLAS.answer(handle, |runtime| Ok(runtime.objects.libraries.blas.add(Context::default())))
}

/// NVIDIA's manual says that it waits for the device.
extern "C" fn destroy(handle: Handle) -> Status {
    BLAS.call(|runtime| {
        runtime.objects.libraries.blas.destroy(handle, &runtime.trace).and_then(|_| runtime.wait_for_all())
    })
}

extern "C" fn set_stream(handle: Handle, stream: Handle) -> Status {
    change(handle, |context| context.stream = stream)
}

extern "C" fn get_stream(handle: Handle, stream: Option<&mut Handle>) -> Status {
    with_context(handle, stream, |context| Ok(context.stream))
}

extern "C" fn set_pointer_mode(handle: Handle, mode: u32) -> Status {
    with_context(handle, Some(&mut ()), |context| {
        arguments::flag("mode", mode).map(|is_on_device| context.has_scalars_on_device = is_on_device)
    })
}

extern "C" fn get_pointer_mode(handle: Handle, mode: Option<&mut u32>) -> Status {
    with_context(handle, mode, |context| Ok(context.has_scalars_on_device.into()))
}

extern "C" fn set_math_mode(handle: Handle, mode: u32) -> Status {
    change(handle, |context| context.math_mode = mode)
}

extern "C" fn get_math_mode(handle: Handle, mode: Option<&mut u32>) -> Status {
    with_context(handle, mode, |context| Ok(context.math_mode))
}
