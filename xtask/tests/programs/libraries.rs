//! NVIDIA's libraries. Each `.txt` beside the programs is what the real library printed on a GPU.

use super::*;

fn with_libraries(program: &str) -> Folder {
    let folder = with_program(&fixture(&format!("programs/libraries/{program}")));
    folder.write("show.h", &fixture("programs/libraries/show.h"));
    folder
}

fn on_a_gpu(name: &str) -> String {
    // cuBLAS prints a line of its own for some refusals, where the emulator gives a report.
    let output = fixture(&format!("programs/libraries/{name}.txt"));
    output.split_inclusive('\n').filter(|line| !line.starts_with(" ** On entry")).collect()
}

#[test]
fn cublas_answers_and_refuses_as_on_a_gpu() {
    let folder = with_libraries("blas.cu");
    assert_eq!(run(&folder, &["main.cu", "-lcublas"]).gives(0, "no faults.").stdout, on_a_gpu("blas"));
    let refused = run(&folder, &["main.cu", "--", "refusals"]).gives(1, "`lda` is 2, but `A` is stored with 3 rows");
    assert_eq!(refused.gives(1, "fails with CUBLAS_STATUS_INVALID_VALUE").stdout, on_a_gpu("blas-refusals"));
}

#[test]
fn cufft_and_curand_answer_and_refuse_as_on_a_gpu() {
    let folder = with_libraries("signals.cpp");
    folder.write("main.cpp", &folder.read("main.cu"));
    assert_eq!(run(&folder, &["main.cpp", "-lcufft", "-lcurand"]).gives(0, "no faults.").stdout, on_a_gpu("signals"));
    let refused = run(&folder, &["main.cpp", "--", "refusals"]).gives(1, "is given a plan for CUFFT_R2C");
    assert_eq!(refused.stdout, on_a_gpu("signals-refusals"));
}

#[test]
fn each_mistake_with_a_library_is_reported_once_at_its_line() {
    assert_eq!(judge_mistakes(&with_libraries("mistakes.cu")), 13);
}

#[test]
fn what_the_libraries_lack_is_named() {
    let text = "#include <cublas_v2.h>\nint main() { cublasCgemm(); }";
    run(&with_program(text), &["main.cu"]).gives(2, "lacks `cublasCgemm`: it does not support this part of cuBLAS");
    let text = "#include <curand.h>\ncurandGenerator_t g;\nint main() { curandCreateGenerator(&g, CURAND_RNG_QUASI_SOBOL32); }";
    run(&with_program(text), &["main.cu"]).gives(2, "main.cu:3: the emulator does not support cuRAND's quasirandom");
}

#[test]
fn without_thrusts_headers_the_error_and_doctor_say_how_to_get_them() {
    let (folder, command) = (with_program("#include <thrust/sort.h>\nint main() {}"), "git clone --depth 1 --branch v");
    if !Path::new("/usr/include/thrust").exists() {
        run(&folder, &["main.cu"]).gives(2, command);
    }
    let doctor = folder.xtask_with(&[("XDG_CACHE_HOME", CACHE.as_str()), ("NVCC", "none")], &["doctor"]);
    assert!(doctor.stdout.contains("Thrust: for programs that use it, run `git clone"), "{}", doctor.stdout);
}

#[test]
fn thrust_shares_device_memory_with_kernels_and_not_with_the_host() {
    let Some(nvcc) = kernel_build::nvcc::Nvcc::find().unwrap() else { return eprintln!("skipped: there is no nvcc") };
    let (folder, nvcc) = (with_libraries("thrust.cu"), nvcc.path);
    let run = |arguments: &[&str]| {
        let arguments = [&["main.cu", "--backend", "emulator"], arguments].concat();
        run_with(&folder, &[("NVCC", nvcc.to_str().unwrap())], &arguments)
    };
    assert_eq!(run(&[]).gives(0, "no faults.").stdout, on_a_gpu("thrust"));
    run(&["--", "stray"]).gives(1, "error[device-pointer]").gives(1, "return raw[0];");
}

#[test]
fn probe_still_passes_over_thrusts_headers() {
    let headers = ["execution_policy", "device_malloc", "device_free"].map(|it| format!("#include <thrust/{it}.h>\n"));
    let folder = with_program(&(headers.concat() + "__global__ void k() {}"));
    folder.xtask(&["probe", "main.cu", "--kernel", "k", "--grid", "1", "--block", "1"]).gives(0, "");
}
