//! What a launch promises beyond its verdict.

use conformance::{faults, lookalikes, mistakes};
use emulator::{Device, Launch, Outcome, Program};
use gpu::Module;

/// Runs `kernel(out, in, len)` on buffers of `len` ones, and returns the outcome and `out`.
fn run(module: &Module, kernel: &str, blocks: usize, len: usize, cores: usize) -> (Outcome, Vec<u8>) {
    let mut device = Device::default();
    device.settings.cores = cores;
    // SAFETY: the module comes from the bindings.
    let program = device.add_program(unsafe { Program::load_embedded(module) }.unwrap());
    let mut bytes = 1f32.to_le_bytes().repeat(len);
    let [out, input] = [(); 2].map(|()| device.alloc(bytes.len(), 4).unwrap());
    [out, input].into_iter().for_each(|buffer| device.write(buffer, &bytes).unwrap());
    let launch = Launch { grid: blocks.into(), block: 128.into(), shared_bytes: 0 };
    let arguments: [&[u8]; 3] = [&out.to_le_bytes(), &input.to_le_bytes(), &(len as i32).to_le_bytes()];
    let outcome = device.launch(&program, kernel, launch, &arguments).unwrap();
    device.read(out, &mut bytes).unwrap();
    (outcome, bytes)
}

#[test]
fn faults_counts_and_results_are_the_same_on_any_number_of_cores() {
    let kernels = [
        (&mistakes::MODULE, "stencil_in_place"),
        (&faults::MODULE, "no_guard"),
        (&faults::MODULE, "sum_without_atomic"),
        (&lookalikes::MODULE, "global_exchange_within_a_block"),
    ];
    for (module, kernel) in kernels {
        let observe = |cores: usize| {
            let (outcome, out) = run(module, kernel, 128, 128 * 128 - usize::from(kernel == "no_guard"), cores);
            (outcome.faults.to_string(), outcome.profile.explain(), out)
        };
        let serial = observe(1);
        assert!([2, 3, 8].into_iter().all(|cores| observe(cores) == serial), "{kernel}");
    }
}

#[test]
fn a_replayed_launch_applies_each_update_once() {
    let (outcome, out) = run(&faults::MODULE, "sum_with_atomic", 128, 128 * 128, 4);
    assert!(outcome.faults.list.is_empty());
    assert_eq!(out[..4], (1.0 + 128.0 * 128.0f32).to_le_bytes());
}

#[test]
fn a_freed_buffer_is_named_and_a_vast_grid_is_refused() {
    let gpu = gpu::Gpu::open(gpu::Backend::Emulator).unwrap();
    let (dangling, mut out) = (gpu.zeros::<f32>(128).unwrap().ptr(), gpu.zeros(128).unwrap());
    // SAFETY: the emulator stops both launches before they touch anything.
    let mut launch =
        |blocks: usize| unsafe { faults::warp_exchange(&gpu, gpu::Launch::new(blocks, 128), &mut out, dangling, 128) };
    assert!(launch(1).unwrap_err().to_string().contains("element 0 of `in`, which was freed"));
    assert!(format!("{:#}", launch(1 << 30).unwrap_err()).contains("use a smaller grid"));
}

#[test]
fn an_allowed_race_is_still_listed() {
    let (outcome, _) = run(&conformance::signals::MODULE, "same_value_allowed", 4, 128, 1);
    let listed = outcome.faults.list_allowed();
    assert!(outcome.faults.list.is_empty() && listed.len() == 1, "{listed:?}");
    assert!(listed[0].contains("Both store the same value (Every block stores 1.)"), "{listed:?}");
}

#[test]
fn each_gpu_has_a_modules_variables_to_itself_and_finds_them_as_declared() {
    let open = || gpu::Gpu::open(gpu::Backend::Emulator).unwrap();
    let declared = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0];
    let (first, second) = (open(), open());
    lookalikes::WEIGHTS.write(&first, &[0.0; 8]).unwrap();
    assert_eq!(lookalikes::WEIGHTS.download(&second).unwrap(), declared);
    drop(first);
    assert_eq!(lookalikes::WEIGHTS.download(&open()).unwrap(), declared);
}

#[test]
fn a_restricted_input_may_be_the_output_only_until_a_new_value_is_read() {
    let gpu = gpu::Gpu::open(gpu::Backend::Emulator).unwrap();
    let (mut data, launch) = (gpu.zeros::<f32>(32).unwrap(), gpu::Launch::new(1, 32));
    let input = data.ptr();
    // SAFETY: there is an element for each thread.
    let stale = unsafe {
        conformance::signals::doubled_in_place(&gpu, launch, &mut data, input, 32).unwrap();
        conformance::signals::doubled_twice_in_place(&gpu, launch, &mut data, input, 32).unwrap_err()
    };
    assert!(stale.to_string().contains("as if it never changed"), "{stale}");
}
