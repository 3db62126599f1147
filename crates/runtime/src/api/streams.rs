//! Streams and callbacks.

use std::sync::Arc;

use crate::{
    entry::{answer, call},
    error::{Code, Result, null_argument},
    handles::Handle,
    work::Task,
};

functions![
    cudaStreamCreate,
    cudaStreamCreateWithFlags,
    cudaStreamCreateWithPriority,
    cudaDeviceGetStreamPriorityRange,
    cudaStreamDestroy,
    cudaStreamSynchronize,
    cudaStreamQuery,
    cudaStreamAddCallback,
    cudaLaunchHostFunc,
];

const NON_BLOCKING: u32 = 1;

pub type HostFunction = Option<extern "C" fn(data: u64)>;

pub fn host_task(function: HostFunction, data: u64) -> Result<Task> {
    let function = function.ok_or_else(null_argument)?;
    Ok(Task::Callback(Arc::new(move || function(data))))
}

extern "C" fn cudaStreamCreate(stream: Option<&mut Handle>) -> Code {
    cudaStreamCreateWithFlags(stream, 0)
}

extern "C" fn cudaStreamCreateWithFlags(stream: Option<&mut Handle>, flags: u32) -> Code {
    answer(stream, |runtime| Ok(runtime.create_stream(flags & NON_BLOCKING == 0)))
}

/// A priority promises no order.
extern "C" fn cudaStreamCreateWithPriority(stream: Option<&mut Handle>, flags: u32) -> Code {
    cudaStreamCreateWithFlags(stream, flags)
}

extern "C" fn cudaDeviceGetStreamPriorityRange(least: Option<&mut i32>, greatest: Option<&mut i32>) -> Code {
    least.into_iter().for_each(|least| *least = 0);
    answer(greatest.or(Some(&mut 0)), |_| Ok(-1))
}

extern "C" fn cudaStreamDestroy(stream: Handle) -> Code {
    call(|runtime| runtime.objects.streams.destroy(stream, &runtime.trace).map(|it| runtime.timeline.destroy(it.id)))
}

extern "C" fn cudaStreamSynchronize(stream: Handle) -> Code {
    call(|runtime| runtime.running_stream(stream).and_then(|stream| runtime.wait_for_stream(stream)))
}

/// The work is always done, and a program that has been told so may rely on it.
extern "C" fn cudaStreamQuery(stream: Handle) -> Code {
    cudaStreamSynchronize(stream)
}

extern "C" fn cudaStreamAddCallback(
    stream: Handle,
    callback: Option<extern "C" fn(Handle, Code, u64)>,
    data: u64,
) -> Code {
    call(|runtime| {
        let (callback, id) = (callback.ok_or_else(null_argument)?, runtime.running_stream(stream)?);
        // Unlike other work, it runs after a kernel has failed, and is told so.
        let failing = runtime.failing.take();
        let task = Task::Callback(Arc::new(move || callback(stream, failing.unwrap_or(Code::Success), data)));
        let result = runtime.perform(id, &task);
        runtime.failing = failing;
        result
    })
}

extern "C" fn cudaLaunchHostFunc(stream: Handle, function: HostFunction, data: u64) -> Code {
    call(|runtime| runtime.submit(stream, host_task(function, data)?).map(drop))
}
