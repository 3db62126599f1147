//! Holds every kernel, and every library function that we call, to the toolchain of a Jetson Nano.
//!
//! `.ci/old-toolchain.sh` installs CUDA 10.2's libraries and g++ 7.5, and runs these with them.

mod support;

use std::{
    collections::BTreeSet,
    ffi::{CStr, CString, c_char, c_int},
    fs,
    path::{Path, PathBuf},
    process::ExitCode,
    ptr,
};

use anyhow::{Result, ensure};
use kernel_build::{Options, target_of};
use libloading::Library;
use libtest_mimic::{Arguments, Trial};
use object::Object;
use support::{
    repository,
    toolchains::{kernel_files, needing, sources},
};

const CUDA: &str = "CUDA_10_2";
const GXX: &str = "GXX_7";
const CURE: &str = "needs the Nano's toolchain; run .ci/old-toolchain.sh";
/// The driver functions that are no newer than CUDA 10.2, by the version column of HIPIFY's table of the driver API.
const DRIVER_FUNCTIONS: &str = include_str!("cuda-10.2-driver-symbols.txt");
/// These are looked up only from `sm_90` on.
const NEVER_ON_A_NANO: [&str; 2] = ["cuTensorMapEncodeTiled", "cuLaunchKernelEx"];

fn main() -> ExitCode {
    let mut trials = vec![
        Trial::test("driver_functions", || Ok(driver_functions()?)),
        needing(CUDA, CURE, "cublas_functions".into(), cublas_functions),
        needing(CUDA, CURE, "nvrtc_refuses_what_a_nano_would".into(), nvrtc_refuses_what_a_nano_would),
    ];
    for source in kernel_files() {
        let (name, copy) = (source.strip_prefix(repository()).unwrap().display().to_string(), source.clone());
        // A Nano builds a file for a newer chip only for the emulator.
        if !needs_the_toolkit(&source) && target_of(&source).is_none() {
            trials.push(needing(CUDA, CURE, format!("nvrtc/{name}"), move |cuda| nvrtc(cuda, &source)));
        }
        trials.push(needing(GXX, CURE, format!("gxx/{name}"), move |compiler| gxx(compiler, &copy)));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// NVRTC comes without these headers, which a Nano has.
fn needs_the_toolkit(source: &Path) -> bool {
    let own_header = fs::read_to_string(source.with_extension("cuh")).unwrap_or_default();
    let text = fs::read_to_string(source).unwrap() + &own_header;
    ["<cooperative_groups.h>", "<cuComplex.h>", "<curand_kernel.h>"].iter().any(|header| text.contains(header))
}

/// The names such as `cuInit` that these Rust files call or export.
fn functions(prefix: &str, files: &[PathBuf]) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for file in files {
        let text = fs::read_to_string(file)?;
        let code = text.lines().filter_map(|line| line.split("//").next());
        let words = code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
        let is_function = |word: &&str| {
            let rest = word.strip_prefix(prefix).unwrap_or_default();
            // cuBLASLt is another library, which is not loaded on a Nano.
            let is_named_so =
                rest.starts_with(char::is_uppercase) && rest.chars().nth(1).is_some_and(char::is_lowercase);
            is_named_so && !rest.starts_with("Lt") && !NEVER_ON_A_NANO.contains(word)
        };
        names.extend(words.filter(is_function).filter(|word| !word.ends_with("_t")).map(String::from));
    }
    Ok(names)
}

/// What we call must be in 10.2, and in the stand-in. What the stand-in has must be in 10.2.
fn expect_available(prefix: &str, available: &BTreeSet<&str>) -> Result<()> {
    let is_stand_in = |path: &PathBuf| path.starts_with(repository().join("crates/stand-in"));
    let (stand_in, callers): (Vec<_>, Vec<_>) = sources("rs").into_iter().partition(is_stand_in);
    let (exported, called) = (functions(prefix, &stand_in)?, functions(prefix, &callers)?);
    ensure!(called.len() > 3, "the search found only {called:?}");
    let too_new: Vec<_> = called.union(&exported).filter(|name| !available.contains(name.as_str())).collect();
    ensure!(too_new.is_empty(), "CUDA 10.2 lacks {too_new:?}");
    let missing: Vec<_> = called.difference(&exported).collect();
    ensure!(missing.is_empty(), "add {missing:?} to crates/stand-in/src/driver/lib.rs");
    Ok(())
}

fn driver_functions() -> Result<()> {
    expect_available("cu", &DRIVER_FUNCTIONS.lines().collect())
}

fn cublas_functions(cuda: &Path) -> Result<()> {
    let bytes = fs::read(cuda.join("lib/libcublas.so.10"))?;
    let library = object::File::parse(&*bytes).map_err(anyhow::Error::msg)?;
    let exports = library.dynamic_symbols().filter_map(|symbol| object::ObjectSymbol::name(&symbol).ok());
    expect_available("cublas", &exports.collect())
}

fn gxx(compiler: &Path, source: &Path) -> Result<()> {
    let options = Options { compiler: Some(compiler.to_owned()), ..Options::for_day(target_of(source)) };
    let warnings = kernel_build::for_emulator(source, tempfile::tempdir()?.path(), &options)?.warnings;
    ensure!(warnings.trim().is_empty(), "{warnings}");
    Ok(())
}

fn nvrtc_refuses_what_a_nano_would(cuda: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let too_new = ["atomicAdd(out, 1.0);", "*out = __match_any_sync(~0u, 1);", "auto [a, b] = make_int2(1, 2);"];
    for body in too_new.into_iter().chain(["*out = __hmax(half(1), half(2));", "__double2half(1.0);"]) {
        let source = folder.path().join("new.cu");
        fs::write(&source, format!("#include <cuda_fp16.h>\n__global__ void kernel(double* out) {{ {body} }}"))?;
        ensure!(nvrtc(cuda, &source).is_err_and(|error| error.to_string().contains("new.cu(2)")), "accepted {body}");
    }
    Ok(())
}

/// This NVRTC is the desktop's, which knows `compute_52` and not the Nano's 53. They differ only in half precision,
/// which a header of ours declares.
fn nvrtc(cuda: &Path, source: &Path) -> Result<()> {
    type Text = *const c_char;
    let c_string = |text: String| CString::new(text).unwrap();
    let [ours, toolkits] = ["crates/primitives/include", "xtask/tests/cuda-10.2"].map(|it| repository().join(it));
    let includes = [source.parent().unwrap().to_owned(), ours, toolkits];
    // nvcc includes <math.h> in every file, and NVRTC has its functions but not its macros.
    let infinity = "-DINFINITY=__int_as_float(0x7f800000)";
    // In a kernel, nvcc takes a generic lambda for device code, and NVRTC does only when it is told to.
    let options =
        ["--std=c++14", "--gpu-architecture=compute_52", "-default-device", infinity].map(String::from).into_iter();
    let options: Vec<_> = options.chain(includes.map(|it| format!("-I{}", it.display()))).map(c_string).collect();
    let options: Vec<Text> = options.iter().map(|option| option.as_ptr()).collect();
    let [text, name] = [fs::read_to_string(source)?, source.display().to_string()].map(c_string);
    let (mut program, mut log_len) = (0, 0);
    // SAFETY: each call follows its declaration in nvrtc.h.
    unsafe {
        let library = Library::new(cuda.join("lib/libnvrtc.so.10.2"))?;
        let create =
            library.get::<unsafe extern "C" fn(&mut usize, Text, Text, c_int, Text, Text)>("nvrtcCreateProgram")?;
        let compile = library.get::<unsafe extern "C" fn(usize, c_int, *const Text) -> c_int>("nvrtcCompileProgram")?;
        create(&mut program, text.as_ptr(), name.as_ptr(), 0, ptr::null(), ptr::null());
        let status = compile(program, options.len() as c_int, options.as_ptr());
        library.get::<unsafe extern "C" fn(usize, &mut usize)>("nvrtcGetProgramLogSize")?(program, &mut log_len);
        let mut log = vec![0; log_len + 1];
        library.get::<unsafe extern "C" fn(usize, *mut u8)>("nvrtcGetProgramLog")?(program, log.as_mut_ptr());
        // Other trials are using it.
        std::mem::forget(library);
        ensure!(status == 0, "{}", CStr::from_bytes_until_nul(&log)?.to_string_lossy());
    }
    Ok(())
}
