//! Compiles a `.cu` file into the shared library that the emulator loads.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use hardware::Arch;
use module::Description;

use crate::{describe, headers, process, translate};

/// Larger than any kernel file written by hand; it keeps a wrong path from tying up the compiler.
const MOST_SOURCE_BYTES: u64 = 4 << 20;
const NO_COMPILER: &str = "the emulator needs a C++ compiler. Install one (macOS: `xcode-select --install`; Debian or \
                           Ubuntu: `sudo apt install g++`), or name one in CXX";

/// Thread sanitizer's hooks report each access; the other checks catch what would crash the host. Optimisation would
/// merge and split accesses. The frame limit is half of what the emulator keeps free on each thread's stack. g++ would
/// guard a shared array of halves, which becomes a static, with an atomic that has no hook.
const INSTRUMENTATION: &[&str] = &[
    "-O0",
    "-g",
    "-fsanitize=thread,bounds,alignment,integer-divide-by-zero,signed-integer-overflow",
    "-fno-strict-aliasing",
    "-fno-threadsafe-statics",
    "-ffp-contract=off",
    "-Wframe-larger-than=131072",
    "-Wunused-variable",
    "-Werror=return-type",
];
const CLANG_INSTRUMENTATION: &[&str] =
    &["-mllvm", "-tsan-instrument-read-before-write", "-mllvm", "-tsan-distinguish-volatile", "-fstandalone-debug"];
const EVERYWHERE: &[&str] = &[
    "-fPIC",
    "-fvisibility=hidden",
    "-fsigned-char",
    "-fno-omit-frame-pointer",
    "-fno-stack-protector",
    "-U_FORTIFY_SOURCE",
    "-D_FORTIFY_SOURCE=0",
];

pub struct Options {
    /// Sets `__CUDA_ARCH__`.
    pub arch: Arch,
    /// Such as `c++14`.
    pub standard: &'static str,
    /// Export this kernel alone. It may be an instance of a template, such as `reduce<float, 256>`.
    pub kernel: Option<String>,
    /// In place of `CXX` or the system's compiler.
    pub compiler: Option<PathBuf>,
    /// Where to look for a header that is not beside the source.
    pub include: Option<PathBuf>,
}

impl Default for Options {
    fn default() -> Self {
        Options { arch: Arch::NANO, standard: "c++14", kernel: None, compiler: None, include: None }
    }
}

pub struct Compiled {
    pub library: PathBuf,
    pub description: Description,
    /// The source and the user's headers that it includes.
    pub inputs: Vec<PathBuf>,
    pub warnings: String,
}

/// The C++ compiler for the machine that will run the emulator.
pub fn host_compiler(chosen: Option<&Path>) -> Result<cc::Tool> {
    let mut build = cc::Build::new();
    build.cpp(true).cargo_metadata(false).cargo_warnings(false).warnings(false).opt_level(0).debug(false);
    if env::var_os("OUT_DIR").is_none() || env::var_os("TARGET").is_none() {
        let system = if cfg!(target_os = "macos") { "apple-darwin" } else { "unknown-linux-gnu" };
        let triple = format!("{}-{system}", env::consts::ARCH);
        build.target(&triple).host(&triple);
    }
    if let Some(path) = chosen {
        build.compiler(path);
    }
    let tool = build.try_get_compiler().context(NO_COMPILER)?;
    ensure!(which::which(tool.path()).is_ok(), "`{}` was not found: {NO_COMPILER}", tool.path().display());
    Ok(tool)
}

/// Compiles `source`, leaving the library and every intermediate file in `scratch`.
pub fn for_emulator(source: &Path, scratch: &Path, options: &Options) -> Result<Compiled> {
    let metadata = fs::metadata(source).with_context(|| format!("could not read {}", source.display()))?;
    ensure!(metadata.is_file(), "{} is not a file; name a .cu file", source.display());
    ensure!(metadata.len() <= MOST_SOURCE_BYTES, "{} is over the limit of 4 MiB; split it", source.display());
    let is_text = !fs::read(source).with_context(|| format!("could not read {}", source.display()))?.contains(&0);
    ensure!(is_text, "{} is not source text; if it is UTF-16, save it as UTF-8", source.display());
    headers::unpack(scratch)?;
    let compiler = Compiler { tool: host_compiler(options.compiler.as_deref())?, scratch, options };

    let (runtime, kernels) = thread::scope(|scope| {
        let runtime = scope.spawn(|| compiler.runtime());
        let kernels = compiler.kernels(source);
        (runtime.join().map_err(|_| anyhow!("compiling the emulator's runtime panicked")), kernels)
    });
    let (translation, warnings) = kernels.map_err(name_missing_feature)?;
    runtime??;
    let mut objects = vec![scratch.join("kernels.o"), scratch.join("runtime.o")];
    if translation.text.contains("cuda100_half_abi.h") {
        objects.push(compiler.half_arithmetic()?);
    }
    let (library, debug_info) = compiler.link(&objects)?;
    let description = describe::describe(&library, &debug_info, &translation, source)?;
    Ok(Compiled { library, description, inputs: translation.files, warnings })
}

struct Compiler<'a> {
    tool: cc::Tool,
    scratch: &'a Path,
    options: &'a Options,
}

impl Compiler<'_> {
    fn command(&self) -> Command {
        let configured = self.tool.to_command();
        let mut command = Command::new(configured.get_program());
        // cc silences every warning when told to add none of its own.
        command.args(configured.get_args().filter(|argument| *argument != "-w"));
        command.args(EVERYWHERE).arg(format!("-std={}", self.options.standard));
        command
    }

    fn with_headers(&self) -> Command {
        let mut command = self.command();
        command.arg("-isystem").arg(self.scratch.join(headers::EMULATOR_INCLUDE));
        command.arg("-I").arg(self.scratch.join(headers::SHARED_INCLUDE));
        command
    }

    fn runtime(&self) -> Result<()> {
        let mut command = self.with_headers();
        command.args(["-O1", "-fno-builtin", "-c"]).arg(self.scratch.join(headers::RUNTIME));
        process::run(command.arg("-o").arg(self.scratch.join("runtime.o"))).map(drop)
    }

    fn half_arithmetic(&self) -> Result<PathBuf> {
        let (mut command, object) = (self.with_headers(), self.scratch.join("half.o"));
        command.args(["-O2", "-c"]).arg(self.scratch.join(headers::HALF_ARITHMETIC));
        process::run(command.arg("-o").arg(&object)).map(|_| object)
    }

    fn kernels(&self, source: &Path) -> Result<(translate::Translation, String)> {
        let source = std::path::absolute(source)?;
        let mut preprocess = self.with_headers();
        preprocess.arg(format!("-D__CUDA_ARCH__={}0", self.options.arch.0));
        if let Some(folder) = &self.options.include {
            preprocess.arg("-iquote").arg(folder);
        }
        preprocess.args(["-E", "-include", "cuda100_prelude.h", "-x", "c++"]).arg(&source);
        let preprocessed = process::run(&mut preprocess)?;

        let translation = translate::translate(&preprocessed.stdout, &source, self.options.kernel.as_deref())?;
        let translated = self.scratch.join("kernels.ii");
        fs::write(&translated, &translation.text)?;

        let mut compile = self.command();
        compile.args(INSTRUMENTATION);
        if self.tool.is_like_clang() {
            compile.args(CLANG_INSTRUMENTATION).args(["-Qunused-arguments", "-Wno-c++11-narrowing"]);
            compile.args(["-Wno-parentheses-equality", "-Wno-dangling-else", "-Werror=frame-larger-than="]);
        } else {
            compile.args([
                "-fno-elide-constructors",
                "-fstack-reuse=none",
                "-Wno-narrowing",
                "-Werror=frame-larger-than=131072",
            ]);
            if self.gcc_major()? >= 11 {
                compile.args(["--param", "tsan-distinguish-volatile=1"]);
            }
        }
        let compiled = process::run(compile.arg("-c").arg(translated).arg("-o").arg(self.scratch.join("kernels.o")))?;
        Ok((translation, preprocessed.stderr + &compiled.stderr))
    }

    fn gcc_major(&self) -> Result<u32> {
        let version = process::run(self.command().arg("-dumpversion"))?.stdout;
        match version.trim().split('.').next().map(str::parse) {
            Some(Ok(major)) => Ok(major),
            _ => bail!("`{}` is neither g++ nor clang; name one of them in CXX", self.tool.path().display()),
        }
    }

    /// Returns the library and the file that holds its debug information.
    fn link(&self, objects: &[PathBuf]) -> Result<(PathBuf, PathBuf)> {
        let library = self.scratch.join("kernels.so");
        let is_apple = env::var("CARGO_CFG_TARGET_VENDOR").map_or(cfg!(target_vendor = "apple"), |it| it == "apple");
        let mut command = self.command();
        command.arg("-shared").args(objects).arg("-o").arg(&library);
        if !is_apple {
            process::run(command.arg("-Wl,--no-undefined"))?;
            return Ok((library.clone(), library));
        }
        // Apple's linker leaves debug information in the objects.
        let debug_info = self.scratch.join("kernels.dwarf");
        process::run(&mut command)?;
        process::run(Command::new("dsymutil").arg("--flat").arg(&library).arg("-o").arg(&debug_info))?;
        Ok((library, debug_info))
    }
}

/// Words in a compiler's complaint, and the part of CUDA that they belong to.
const MISSING_FEATURES: &[(&[&str], &str)] = &[
    (&["cooperative_groups", "this_thread_block", "tiled_partition", "this_grid"], "cooperative groups"),
    (&["cub/", "thrust/", "cuda/std", "cuda/atomic", "cuda/barrier", "cuda/pipeline"], "CUB, Thrust or libcu++"),
    (&["cublas", "curand", "cufft", "cudnn", "cusparse"], "NVIDIA's libraries"),
    (&["mma.h", "wmma"], "tensor cores"),
    (&["bfloat16", "cuda_bf16", "cuda_fp8", "__nv_fp8"], "bfloat16 or 8-bit floating point"),
    (&["tex1D", "tex2DL", "tex2Dg", "tex3D", "surf2D", "cudaSurfaceObject_t"], "surfaces, or textures beyond tex2D"),
    (&["__match_a", "__reduce_", "__nanosleep", "__dp4a", "__dp2a", "__pipeline"], "intrinsics newer than sm_53"),
    (&["atomicAdd(double"], "atomicAdd on double below sm_60"),
    (&["atomicAdd(half", "atomicAdd(__half"], "atomicAdd on half2 below sm_60, or on half below sm_70"),
    (&["__shfl(", "__shfl_down(", "__shfl_up(", "__shfl_xor(", "__ballot("], "warp functions without `_sync`"),
    (&["clock64"], "the GPU's clock"),
    (&["frame size"], "more than 128 KiB of local variables in one function (a stack overflow)"),
];

fn name_missing_feature(error: anyhow::Error) -> anyhow::Error {
    let complaint = error.to_string();
    match MISSING_FEATURES.iter().find(|(words, _)| words.iter().any(|word| complaint.contains(word))) {
        Some((_, feature)) => anyhow!("{complaint}\n\nThe emulator does not support {feature}: see docs/emulator.md."),
        None => error,
    }
}
