//! What pinned, mapped and managed memory and queued copies promise.

use conformance::faults;
use gpu::{Backend, Event, Gpu, HostVisible, Launch, Pinned, Result, Stream};

fn emulator() -> Gpu {
    Gpu::open(Backend::Emulator).unwrap()
}

#[test]
fn queued_copies_move_parts_of_a_buffer_and_refuse_to_overrun_it() {
    let gpu = &emulator();
    let (stream, mut buffer) = (&Stream::new(gpu).unwrap(), gpu.zeros::<i32>(6).unwrap());
    let (input, mut output) = (Pinned::from_slice(gpu, &[1, 2, 3]).unwrap(), Pinned::new(gpu, 4).unwrap());
    let queued = gpu.queue_copies(|copies| {
        copies.upload(stream, &input, &mut buffer, 2)?;
        copies.download(stream, &buffer, 1, &mut output)
    });
    queued.unwrap();
    assert_eq!(output[..], [0, 1, 2, 3]);
    for at in [4, usize::MAX] {
        let overrun = gpu.queue_copies(|copies| copies.upload(stream, &input, &mut buffer, at));
        assert!(overrun.unwrap_err().to_string().contains("do not fit a buffer of 6"));
    }
}

#[test]
fn the_host_and_kernels_take_turns() {
    let gpu = &emulator();
    for make in [HostVisible::<f32>::mapped, HostVisible::managed] {
        let (mut input, mut sum) = (make(gpu, 128).unwrap(), make(gpu, 1).unwrap());
        input.on_host(|values| values.fill(2.0)).unwrap();
        sum.on_host(|values| values.fill(0.0)).unwrap();
        // SAFETY: each thread reads one element and adds it to the sum.
        let mut launch = || unsafe { faults::sum_with_atomic(gpu, Launch::new(1, 128), &mut sum, &input, 128) };
        launch().unwrap();
        let out_of_turn = make(gpu, 1).unwrap().on_host(|_| launch()).unwrap();
        assert!(out_of_turn.unwrap_err().to_string().contains("inside `on_host`"));
        launch().unwrap();
        assert_eq!(sum.on_host(|values| values[0]).unwrap(), 512.0);
    }
}

#[test]
fn managed_memory_is_never_overcommitted() {
    let gpu = &emulator();
    let too_much = HostVisible::<u8>::managed(gpu, gpu.free_bytes().unwrap() + 1);
    assert!(too_much.is_err_and(|error| error.to_string().contains("bytes of managed memory are more than")));
}

/// Uploads on one stream and sums on another, with `between` to order the two.
fn sum_after_upload(at: usize, between: impl Fn(&Gpu, &Stream, &Stream) -> Result<()>) -> Result<()> {
    let gpu = &emulator();
    let (uploads, kernels, ones) = (&Stream::new(gpu)?, &Stream::new(gpu)?, [1.0; 128]);
    let (mut input, mut sum) = (gpu.zeros::<f32>(256)?, gpu.zeros::<f32>(1)?);
    gpu.queue_copies(|copies| {
        copies.upload(uploads, &ones, &mut input, at)?;
        between(gpu, uploads, kernels)?;
        // SAFETY: each thread reads one element and adds it to the sum.
        unsafe { faults::sum_with_atomic(gpu, Launch::new(1, 128).on(kernels), &mut sum, &input, 128) }
    })
}

#[test]
fn streams_race_where_they_share_bytes_and_nothing_orders_them() {
    let race = sum_after_upload(127, |_, _, _| Ok(())).unwrap_err().to_string();
    assert!(race.contains("`sum_with_atomic` reads bytes 508 to 511 of a buffer, which an upload"), "{race}");
    sum_after_upload(128, |_, _, _| Ok(())).unwrap();

    let hand_on = |gpu: &Gpu, from: &Stream, to: &Stream| {
        let event = Event::new(gpu)?;
        event.record_on(from).and_then(|()| to.wait_for(&event))
    };
    sum_after_upload(0, hand_on).unwrap();
    sum_after_upload(0, |gpu, uploads, kernels| hand_on(gpu, kernels, uploads)).unwrap_err();
    sum_after_upload(0, |_, uploads, _| uploads.synchronize()).unwrap();
    sum_after_upload(0, |_, _, kernels| kernels.synchronize()).unwrap_err();
    sum_after_upload(0, |gpu, _, _| gpu.zeros::<f32>(1).map(drop)).unwrap();
}
