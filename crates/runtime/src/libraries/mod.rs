//! NVIDIA's libraries, computed on the CPU. A call is queued and checked as a launch is. See `docs/libraries.md`.

/// Lists C functions under the names that their headers declare.
macro_rules! exports {
    ($($name:ident = $function:expr),* $(,)?) => { vec![$((stringify!($name), $function as *const ())),*] };
}

mod blas;
mod fft;
mod operand;
mod random;
mod routine;
mod thrust;

pub use self::routine::Routine;
use crate::{
    api::Function,
    entry::{self, LAST_ERROR},
    error::{Code, Failure, Result, null_argument},
    handles::Handles,
    state::Runtime,
};

/// A `cublasStatus_t`, `cufftResult` or `curandStatus_t`. Each library's 0 is success.
type Status = u32;

/// Two kinds of bad argument that only the libraries tell apart, as the runtime's nearest codes.
const BAD_SIZE: Code = Code::InvalidConfiguration;
const BAD_TYPE: Code = Code::InvalidChannelDescriptor;

#[derive(Default)]
pub struct Libraries {
    blas: Handles<blas::Context>,
    plans: Handles<fft::Plan>,
    generators: Handles<random::Generator>,
}

pub fn functions() -> Vec<Function> {
    [blas::functions(), fft::functions(), random::functions(), thrust::functions()].concat()
}

/// How a library words the runtime's codes.
struct Statuses {
    known: &'static [(Code, Status, &'static str)],
    otherwise: (Status, &'static str),
}

impl Statuses {
    fn of(&self, code: Code) -> (Status, &'static str) {
        self.known.iter().find(|it| it.0 == code).map_or(self.otherwise, |it| (it.1, it.2))
    }

    fn call(&self, action: impl FnOnce(&mut Runtime) -> Result) -> Status {
        self.answer(Some(&mut ()), action)
    }

    /// As [`entry::answer`], except that cudaGetLastError does not learn of a failure.
    fn answer<T>(&self, out: Option<&mut T>, action: impl FnOnce(&mut Runtime) -> Result<T>) -> Status {
        let relabel = |mut failure: Failure| {
            let name = self.of(failure.code).1;
            failure.finding.iter_mut().for_each(|finding| finding.label = format!("fails with {name}"));
            failure
        };
        let last_error = LAST_ERROR.get();
        let code = match out {
            Some(out) => entry::answer(Some(out), |runtime| action(runtime).map_err(relabel)),
            None => entry::call(|_| Err(relabel(null_argument()))),
        };
        LAST_ERROR.set(last_error);
        if code == Code::Success { 0 } else { self.of(code).0 }
    }
}

/// `value` as a size, which must be at least `least`.
fn at_least(name: &str, value: i32, least: usize, code: Code) -> Result<usize> {
    usize::try_from(value).ok().filter(|&size| size >= least).ok_or_else(|| {
        code.misuse(format!("`{name}` is {value}, and must be at least {least}"), "check the order of the arguments")
    })
}
