//! Holds the emulator's `cuda_fp16.h` to an exact reference, and to the GPU, bit for bit.

mod exact;
mod families;
mod inputs;

use gpu::{Backend, Gpu, Launch, bytes_of};
use harness::{Result, bail};
use testkit::Trial;

use self::{
    families::{Family, Results},
    inputs::Words,
};

gpu::kernels!("arithmetic");

pub fn trials() -> Vec<Trial> {
    let against_reference = families::portable().into_iter().chain(families::since_cuda_12()).map(|family| {
        testkit::on_emulator(format!("arithmetic/exact/{}", family.kernel), move |emulator| {
            let inputs = (family.inputs)();
            let expected: Vec<Results> = inputs.iter().map(|&words| (family.expected)(words)).collect();
            expect_same(&inputs, &compute(emulator, &family, &inputs)?, &expected)
        })
    });
    let toolkit = kernels::MODULE.toolkit.and_then(|version| version.parse::<f32>().ok());
    let recent = if toolkit >= Some(12.0) { families::since_cuda_12() } else { Vec::new() };
    let against_gpu = testkit::on_gpu("arithmetic/as_on_the_gpu", move |gpu| {
        let emulator = Gpu::open(Backend::Emulator)?;
        let compare = |family: &Family| {
            let inputs = (family.inputs)();
            expect_same(&inputs, &compute(&emulator, family, &inputs)?, &compute(gpu, family, &inputs)?)
        };
        let all = families::portable().into_iter().chain(recent);
        let complaints: Vec<_> =
            all.filter_map(|it| Some(format!("{}: {:#}", it.kernel, compare(&it).err()?))).collect();
        if complaints.is_empty() { Ok(()) } else { bail!(complaints.join("\n")) }
    });
    against_reference.chain([against_gpu]).collect()
}

fn compute(gpu: &Gpu, family: &Family, inputs: &[Words]) -> Result<Vec<Results>> {
    let rows: Vec<u32> = (0..3).flat_map(|row| inputs.iter().map(move |words| words[row])).collect();
    let (words, results) = (gpu.upload(&rows)?, gpu.alloc::<u64>(4 * inputs.len())?);
    let (from, to, n) = (words.ptr().address(), results.ptr().address(), inputs.len() as i32);
    // SAFETY: each of these kernels takes these three arguments, and stops at n.
    unsafe {
        gpu.launch(&kernels::MODULE, family.kernel, Launch::new(1, 64), &[bytes_of(&from), bytes_of(&to), bytes_of(&n)])
    }?;
    let rows = results.download()?;
    Ok((0..inputs.len()).map(|case| std::array::from_fn(|row| rows[row * inputs.len() + case])).collect())
}

fn expect_same(inputs: &[Words], emulated: &[Results], expected: &[Results]) -> Result<()> {
    let wrong: Vec<usize> = (0..inputs.len()).filter(|&case| emulated[case] != expected[case]).collect();
    let show =
        |&case: &usize| format!("\n  {:x?} gives {:x?}, not {:x?}", inputs[case], emulated[case], expected[case]);
    let first: String = wrong.iter().take(6).map(show).collect();
    if wrong.is_empty() {
        Ok(())
    } else {
        bail!("the emulator differs in {} of {} cases:{first}", wrong.len(), inputs.len())
    }
}
