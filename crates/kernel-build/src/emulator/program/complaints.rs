//! Says what to do about a complaint of the host's compiler or linker.

use anyhow::{Error, anyhow};

use crate::{emulator::missing, translate::words};

pub const NO_MAIN: &str = "the program has no `main`. Name the file that has it, or link it with -l; to run one kernel \
                           by itself, use the `probe` command";

/// How NVIDIA's libraries start their names and their headers', in lower case.
const LIBRARIES: [(&str, &str); 15] = [
    ("cublas", "this part of cuBLAS"),
    ("cudnn", "cuDNN"),
    ("cufft", "this part of cuFFT"),
    ("curand", "this part of cuRAND"),
    ("cusolver", "cuSOLVER"),
    ("cusparse", "cuSPARSE"),
    ("cutlass", "CUTLASS"),
    ("thrust", "this part of Thrust"),
    ("cub/", "CUB"),
    ("nccl", "NCCL"),
    ("npp", "NPP"),
    ("nvjpeg", "nvJPEG"),
    ("nvrtc", "NVRTC"),
    ("nvt", "NVTX"),
    ("cuda_gl", "sharing memory with OpenGL"),
];

/// How g++ and clang say that nothing declares a name.
const UNDECLARED: [&str; 7] =
    ["not declared", "not been declared", "not name a type", "no member", "undeclared", "unknown type", "no template"];
const BUILTINS: [&str; 5] = ["threadIdx", "blockIdx", "blockDim", "gridDim", "cuda100::"];

fn library_of(name: &str) -> Option<&'static str> {
    LIBRARIES.iter().find(|(start, _)| name.to_lowercase().starts_with(start)).map(|(_, library)| *library)
}

/// What `name` belongs to, if it is NVIDIA's.
fn owner_of(name: &str) -> Option<&'static str> {
    let continues =
        |start: &str, with: fn(char) -> bool| name.strip_prefix(start).is_some_and(|it| it.starts_with(with));
    library_of(name).or(match name {
        "texture" | "textureReference" => Some("texture references; use a texture object"),
        _ if continues("cuda", char::is_uppercase) => Some("this part of the runtime API"),
        _ if continues("cu", char::is_uppercase) || continues("CU", char::is_lowercase) => Some("the driver API"),
        _ => None,
    })
}

fn lacks(name: &str, owner: &str) -> String {
    format!("The emulator lacks `{name}`: it does not support {owner}. docs/programs.md lists what it has.")
}

pub fn of_compiler(error: Error) -> Error {
    let complaint = error.to_string();
    let first = complaint.lines().find_map(|line| line.split_once("error: ")).map_or("", |(_, text)| text);
    let first = first.split("did you mean").next().unwrap_or(first);
    let header = first.strip_suffix(": No such file or directory").or(first.strip_suffix(" file not found"));
    let advice = match header.map(|header| header.trim_matches('\'')) {
        Some(header) => Some(match library_of(header) {
            Some(library) => lacks(header, library),
            None if header.starts_with("cuda") => lacks(header, "this header of the toolkit"),
            None => format!("`{header}` was not found. Name its folder with -I."),
        }),
        None if UNDECLARED.iter().any(|it| first.contains(it)) => {
            words(first).find_map(|it| Some(lacks(it, owner_of(it)?)))
        }
        None => None,
    };
    match advice {
        Some(advice) => anyhow!("{complaint}\n\n{advice}"),
        None => missing::explain(error, &[]),
    }
}

pub fn of_linker(error: Error) -> Error {
    let complaint = error.to_string();
    // GNU's linker says `undefined reference to `f'`, and Apple's `"_f", referenced from:`.
    let undefined = |line: &'_ str| {
        let name =
            line.split_once("undefined reference to ").map(|it| it.1).or(line.strip_suffix(", referenced from:"));
        name.map(|name| name.trim_matches([' ', '`', '\'', '"']).trim_start_matches('_').to_owned())
    };
    let advice = match complaint.lines().find_map(undefined) {
        None if complaint.contains("-fPIC") => "Build that library or object again with -fPIC.".to_owned(),
        None => return error,
        Some(name) if name == "main" => return anyhow!(NO_MAIN),
        Some(name) if BUILTINS.iter().any(|it| name.starts_with(it)) => {
            "Host code uses what only device code has. Mark its function __global__ or __device__.".to_owned()
        }
        Some(name) if name.starts_with("omp_") => "OpenMP needs a flag: set CXXFLAGS=-fopenmp.".to_owned(),
        Some(name) => match owner_of(&name) {
            Some(owner) => lacks(&name, owner),
            None => format!("Nothing defines `{name}`. Name the source file that does, or its library with -l."),
        },
    };
    anyhow!("{complaint}\n\n{advice}")
}
