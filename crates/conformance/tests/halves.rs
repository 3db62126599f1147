//! Accesses to halves have their true width and the user's line. Day 47's tests hold the arithmetic to a GPU's.

use conformance::halves;
use gpu::{Backend, Buffer, FaultKind, Faults, Gpu, Half, Launch};
use module::Description;

fn counting(gpu: &Gpu, len: u16) -> Buffer<Half> {
    gpu.upload(&(0..len).map(Half::nearest).collect::<Vec<_>>()).unwrap()
}

fn description() -> Description {
    serde_json::from_str(halves::MODULE.description).unwrap()
}

#[test]
fn each_access_is_one_request_of_its_own_width_on_its_own_line() {
    let gpu = Gpu::open(Backend::Emulator).unwrap();
    let (input, mut out) = (counting(&gpu, 256), gpu.zeros::<Half>(512).unwrap());
    halves::OFFSET.write(&gpu, &[[0.5, 0.25].map(Half::nearest)]).unwrap();
    // SAFETY: the emulator checks every access.
    unsafe { halves::every_width(&gpu, Launch::new(1, 32), &mut out, &input, Half::nearest(3)) }.unwrap();
    let out = out.download().unwrap();
    assert_eq!([out[5], out[64], out[67], out[511]].map(f32::from), [15.0, 0.5, 9.25, 255.0]);

    let (profile, description) = (gpu.take_profile().unwrap(), description());
    let counted = profile.lines.iter().map(|line| {
        let (name, it) = (description.line_text(line.location).rsplit("// ").next().unwrap(), &line.counts);
        (name, [it.global_load_requests, it.global_load_sectors, it.global_store_requests, it.global_store_sectors])
    });
    let halves = ["by assignment", "by value", "by conversion", "in place"].map(|name| (name, [1, 2, 1, 2]));
    let wider = [("a pair", [1, 4, 0, 0]), ("from shared", [0, 0, 1, 4]), ("eight", [1, 16, 1, 16])];
    assert_eq!(counted.collect::<Vec<_>>(), [&halves[..], &wider].concat());
    assert_eq!((profile.totals().shared_store_wavefronts, profile.totals().shared_load_wavefronts), (1, 1));
}

#[test]
fn each_fault_is_found_on_the_users_line() {
    let kernels = [
        halves::pair_past_the_end,
        halves::pair_at_an_odd_half,
        halves::two_threads_on_one_half,
        halves::half_of_a_pair_unwritten,
    ];
    let kinds = [FaultKind::OutOfBounds, FaultKind::Misaligned, FaultKind::Race, FaultKind::Uninitialized];
    let gpu = Gpu::open(Backend::Emulator).unwrap();
    let (input, mut out) = (counting(&gpu, 63), counting(&gpu, 32));
    for (kernel, kind) in kernels.into_iter().zip(kinds) {
        // SAFETY: the emulator stops a thread that strays.
        let launched = unsafe { kernel(&gpu, Launch::new(1, 32), out.ptr_mut(), input.ptr()) };
        let faults: Faults = launched.unwrap_err().downcast().unwrap();
        let [fault] = &faults.list[..] else { panic!("{faults}") };
        assert!(fault.kind == kind && description().line_text(fault.location).ends_with("// fault"), "{faults}");
    }
}

#[test]
fn halves_pass_through_volatile_memory() {
    let gpu = Gpu::open(Backend::Emulator).unwrap();
    let (input, mut out) = (counting(&gpu, 32), counting(&gpu, 32));
    // SAFETY: the emulator checks every access.
    unsafe { halves::through_volatile(&gpu, Launch::new(1, 32), &mut out, &input) }.unwrap();
    assert_eq!(out.download().unwrap()[..4], [2, 1, 4, 3].map(Half::nearest));
}
